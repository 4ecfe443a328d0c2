
// Each kernel's speed against its operations for each byte, under the limits of its card.
function drawRoofline(section) {
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const points = profile.regions.filter((it) => it.flops > 0 && it.bytes_per_second > 0).slice(0, 40);
  const note = (text) => section.append(html("p", { class: "hint" }, text));
  if (!points.length) return note("No kernel has an estimate of both its bytes and its floating-point operations.");

  const intensity = (region) => region.flops / region.bytes_per_second;
  const { device } = points[0], memory = device.peak_bytes_per_second;
  const roofs = [["double", device.peak_double_flops], ["single", device.peak_single_flops]].filter(([, peak]) => peak && memory);
  const decades = (values) => [Math.floor(Math.log10(Math.min(...values)) - 0.1), Math.ceil(Math.log10(Math.max(...values)) + 0.1)];
  const across = decades([...points.map(intensity), ...roofs.map(([, peak]) => (2 * peak) / memory)]);
  const up = decades([...points.map((it) => it.flops), ...roofs.map(([, peak]) => peak)]);
  const [LEFT, RIGHT, TOP, BOTTOM] = [86, 550, 10, 270];
  const part = (value, [low, high]) => (Math.log10(value) - low) / (high - low);
  const x = (value) => LEFT + part(value, across) * (RIGHT - LEFT);
  const y = (value) => BOTTOM - part(value, up) * (BOTTOM - TOP);

  const chart = svg("svg", { viewBox: "0 0 570 310", role: "img", "aria-label": "Roofline" });
  const label = (atX, atY, anchor, text) => svg("text", { x: atX, y: atY, "text-anchor": anchor }, text);
  for (let power = across[0]; power <= across[1]; power++) {
    const at = x(10 ** power);
    chart.append(svg("line", { class: "grid", x1: at, x2: at, y1: TOP, y2: BOTTOM }), label(at, BOTTOM + 15, "middle", `${Number(`1e${power}`)}`));
  }
  for (let power = up[0]; power <= up[1]; power++) {
    const at = y(10 ** power);
    chart.append(svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: at, y2: at }), label(LEFT - 6, at + 4, "end", flops(10 ** power)));
  }
  chart.append(label((LEFT + RIGHT) / 2, BOTTOM + 34, "middle", "operations for each byte"));
  for (const [name, peak] of roofs) {
    const start = Math.max(10 ** across[0], 10 ** up[0] / memory);
    const corners = [[start, start * memory], [peak / memory, peak], [10 ** across[1], peak]];
    chart.append(
      svg("polyline", { class: `roof ${name}`, points: corners.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      label(RIGHT - 4, y(peak) + (name == "single" ? -5 : 14), "end", `${name}, ${flops(peak)}`));
  }
  const named = [];
  for (const region of points) {
    const [cx, cy, r] = [x(intensity(region)), y(region.flops), 4 + 8 * Math.sqrt(region.share)];
    const link = svg("a", { href: `#${lineId(region)}` }, svg("circle", { cx, cy, r }));
    if (named.every(([otherX, otherY]) => Math.abs(cx - otherX) > 110 || Math.abs(cy - otherY) > 13)) {
      named.push([cx, cy]);
      const side = cx > RIGHT - 130 ? -1 : 1;
      link.append(label(cx + side * (r + 4), cy + 4, side > 0 ? "start" : "end", placeText(region).split("/").at(-1)));
    }
    const lines = [placeText(region), flops(region.flops), bandwidth(region.bytes_per_second), `${percent(region.share)} of the time`];
    link.onpointermove = (event) => showTip(event, lines);
    link.onpointerleave = (event) => showTip(event, null);
    chart.append(link);
  }
  section.append(chart);
  note(roofs.length ? `The slope is the memory's peak, ${bandwidth(memory)}. A kernel near it can gain only by moving fewer bytes.`
                    : "Only a GPU's peaks are known, so there is no roof.");
  if (points.length < profile.regions.length) note("Kernels with no floating-point operations, or no estimate, are left out.");
}
