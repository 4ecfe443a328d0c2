
// The first `names` columns are text, and the others numbers.
function drawTable(section, names, heading, rows) {
  const cells = (tag, row) => row.map((cell, at) => html(tag, at < names ? { class: "text" } : {}, cell));
  section.append(html("table", {}, html("tr", {}, cells("th", heading)), rows.map((row) => html("tr", {}, cells("td", row)))));
}

function drawSource(section, { file, lines }) {
  section.append(html("h3", {}, file));
  if (!lines) return section.append(html("p", { class: "hint" }, "This file was not found; name its folder with --source."));
  const own = (all) => all.filter((it) => it.file == file);
  const [regions, transfers, advice] = [profile.regions, profile.transfers, profile.advice].map(own);
  const rows = lines.flatMap(([line, text], index) => {
    const here = (all) => all.filter((it) => it.line == line);
    const costs = [...here(regions), ...here(transfers)];
    const sum = (all, key) => all.reduce((total, it) => total + it[key], 0);
    const around = regions.filter((it) => it.line < line && line <= it.last_line);
    const heat = Math.min(1, sum([...costs, ...around], "share"));
    const row = html("tr", { id: lineId({ file, line }), style: `background: rgb(var(--heat) / ${0.35 * Math.sqrt(heat)})` },
      html("td", {}, costs.length ? time(sum(costs, "seconds")) : ""),
      html("td", {}, costs.length ? percent(sum(costs, "share")) : ""),
      html("td", {}, `${line}`),
      html("td", { class: "code" }, text));
    const facts = [
      ...here(regions).map((it) => `${counted(it.launches, "launch")}, ${time(it.seconds)}`),
      ...here(transfers).map((it) => `${it.variable}: ${counted(it.count, it.direction)}, ${bytes(it.bytes)}`),
    ];
    const notes = [facts.join(" · "), ...here(advice).map((it) => `Advice ${profile.advice.indexOf(it) + 1}: ${it.problem}`)];
    const below = (cell) => html("tr", {}, html("td", { colspan: 3 }), cell);
    const isAfterGap = index > 0 && lines[index - 1][0] < line - 1;
    return [isAfterGap ? below(html("td", { class: "code" }, "⋮")) : null, row,
            ...notes.filter(Boolean).map((note) => below(html("td", { class: "note" }, note)))];
  });
  section.append(html("table", { class: "source" }, rows));
}

// A section with nothing to show is left out.
function part(id, isShown, draw) {
  if (isShown) draw(byId(id));
  else byId(id).remove();
}

document.title = byId("title").textContent = `Profile of ${profile.processes[0].program.split("/").at(-1)}`;
byId("summary").append(...summary.map((line) => html("p", {}, line)));
part("advice", profile.advice.length, (section) =>
  section.append(html("ol", {}, profile.advice.map((it) =>
    html("li", {}, html("p", {}, placeLink(it), `: ${it.problem}`), html("p", {}, it.fix), it.write && html("code", {}, it.write))))));
part("regions", profile.regions.length, (section) =>
  drawTable(section, 2, ["Region", "Function", "Launches", "Time", "Share", "Each", "Shape", "Registers", "Bandwidth", "Of peak"],
    profile.regions.map((it, index) => [
      placeLink(it), it.function, it.launches.toLocaleString("en"), time(it.seconds), percent(it.share),
      time(it.timed_launches ? it.seconds / it.timed_launches : null), shapes[index], `${it.registers ?? "–"}`,
      bandwidth(it.bytes_per_second), percent(it.share_of_peak_bandwidth)])));
part("variables", profile.variables.length, (section) =>
  drawTable(section, 1, ["Variable", "Uploads", "To device", "Downloads", "To host", "Time", "Share"],
    profile.variables.map((it) => [
      it.name, it.uploads.toLocaleString("en"), bytes(it.uploaded_bytes), it.downloads.toLocaleString("en"),
      bytes(it.downloaded_bytes), time(it.seconds), percent(it.share)])));
part("processes", profile.processes.length > 1, (section) =>
  drawTable(section, 3, ["Process", "Machine", "Device", "Time", "Kernels", "Transfers", "Waiting"],
    profile.processes.map((it) => [
      it.label, it.machine, it.devices.map((device) => `${device.type}:${device.number}`).join(" "),
      time(it.seconds), time(it.kernel_seconds), time(it.transfer_seconds), time(it.waiting_seconds)])));
part("roofline", profile.regions.length, drawRoofline);
part("sources", sources.length, (section) => sources.forEach((source) => drawSource(section, source)));
// Last, when the page's width is settled.
part("timeline", timeline.lanes.length, drawTimeline);
