
// The timeline. Times are nanoseconds. A frame costs a search for each pixel, however many spans there are.
function drawTimeline(section) {
  const ROW = 22, AXIS = 22, NARROWEST = 200;
  const [START, END, LABEL, COUNT, BUSY] = [0, 1, 2, 3, 4];
  const canvas = section.querySelector("canvas"), pen = canvas.getContext("2d");
  const { lanes, labels } = timeline;
  const laneName = (lane) => (profile.processes.length > 1 ? `${profile.processes[lane.process].label}: ` : "") + lane.name;
  const extent = (chosen) => [
    chosen.reduce((least, lane) => Math.min(least, lane.spans[0][START]), Infinity),
    chosen.reduce((most, lane) => Math.max(most, lane.spans.at(-1)[END]), 0),
  ];
  const whole = Math.max(extent(lanes)[1], 1e9 * profile.seconds, NARROWEST);
  let from = 0, to = whole, left = 0, width = 1, pressed = null;

  // The first span that ends after `moment`.
  function search(spans, moment) {
    let low = 0, high = spans.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (spans[middle][END] > moment) high = middle;
      else low = middle + 1;
    }
    return low;
  }
  const xOf = (moment) => left + ((moment - from) / (to - from)) * width;
  const momentOf = (x) => from + ((x - left) / width) * (to - from);
  const title = (label) =>
    label.kind == "kernel" ? `${label.function || label.name}${label.file ? ":" + label.line : ""}` :
    label.kind == "start" ? `starting ${label.name}` : label.name || label.kind;

  function drawAxis(colour, height) {
    const rough = (to - from) / Math.max(1, width / 120), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const [size, unit] = TIME_UNITS.find(([size]) => to >= 1e9 * size) ?? TIME_UNITS.at(-1);
    const decimals = Math.max(0, -Math.floor(Math.log10(step / 1e9 / size) + 1e-9));
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
      pen.fillStyle = colour("rule");
      pen.fillRect(Math.round(xOf(tick)), 4, 1, height);
      pen.fillStyle = colour("faint");
      pen.fillText(`${(tick / 1e9 / size).toFixed(decimals)} ${unit}`, xOf(tick) + 4, AXIS / 2);
    }
  }

  function drawLane({ spans }, top, colour) {
    for (let index = search(spans, from); index < spans.length && spans[index][START] < to; ) {
      const span = spans[index], label = labels[span[LABEL]];
      const x = Math.max(left, xOf(span[START])), length = Math.min(xOf(span[END]), left + width) - x;
      // Many events in one span are as pale as their queue was idle.
      pen.globalAlpha = span[COUNT] > 1 ? 0.3 + 0.7 * Math.min(1, span[BUSY] / (span[END] - span[START] + 1)) : 1;
      pen.fillStyle = colour(label.kind);
      pen.fillRect(x, top + 3, length > 3 ? length - 1 : Math.max(1, length), ROW - 6);
      pen.globalAlpha = 1;
      const text = span[COUNT] > 1 ? counted(span[COUNT], "event") : title(label);
      if (length > 24 && pen.measureText(text).width < length - 8) {
        pen.fillStyle = "#fff";
        pen.fillText(text, x + 4, top + ROW / 2);
      }
      index = Math.max(index + 1, search(spans, momentOf(x + 1)));
    }
  }

  function draw() {
    const style = getComputedStyle(section), colours = {};
    const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    // A canvas may be about 32000 pixels tall.
    const height = AXIS + ROW * lanes.length, scale = Math.min(devicePixelRatio, 32000 / height);
    [canvas.width, canvas.height, canvas.style.height] = [canvas.clientWidth * scale, height * scale, `${height}px`];
    pen.scale(scale, scale);
    [pen.font, pen.textBaseline] = ["12px system-ui, sans-serif", "middle"];
    left = 16 + lanes.reduce((most, lane) => Math.max(most, pen.measureText(laneName(lane)).width), 0);
    width = Math.max(1, canvas.clientWidth - left);
    lanes.forEach((lane, row) => {
      pen.fillStyle = colour(row % 2 ? "paper" : "band");
      pen.fillRect(0, AXIS + ROW * row, left + width, ROW);
      pen.fillStyle = colour("ink");
      pen.fillText(laneName(lane), 6, AXIS + ROW * (row + 0.5));
    });
    drawAxis(colour, height);
    lanes.forEach((lane, row) => drawLane(lane, AXIS + ROW * row, colour));
    byId("view").textContent = `${time((to - from) / 1e9)} from ${time(from / 1e9)}`;
  }

  function show(start, length) {
    length = Math.min(whole, Math.max(NARROWEST, length));
    from = Math.min(Math.max(0, start), whole - length);
    to = from + length;
    draw();
  }
  function zoom(factor, around = (from + to) / 2) {
    factor = Math.max(factor, NARROWEST / (to - from));
    show(around - (around - from) * factor, (to - from) * factor);
  }
  function spanAt(event) {
    const box = canvas.getBoundingClientRect(), x = event.clientX - box.left;
    const lane = lanes[Math.floor((event.clientY - box.top - AXIS) / ROW)];
    const span = x >= left && lane?.spans[search(lane.spans, momentOf(x - 1))];
    return span && span[START] <= momentOf(x + 1) ? span : null;
  }
  function describe(span) {
    const label = labels[span[LABEL]], what = `${label.kind} ${label.name}`;
    const when = `${time((span[END] - span[START]) / 1e9)} from ${time(span[START] / 1e9)}`;
    if (span[COUNT] == 1) return [what, placeText(label), when];
    return [`${counted(span[COUNT], "event")}, busy for ${time(span[BUSY] / 1e9)}`, `mostly ${what}`, placeText(label), when];
  }

  canvas.addEventListener("wheel", (event) => {
    // Over the names, the wheel still scrolls the page.
    const x = event.clientX - canvas.getBoundingClientRect().left;
    if (x < left) return;
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(momentOf(left + event.deltaX), to - from);
    else zoom(2 ** ((event.deltaY * (event.deltaMode ? 30 : 1)) / 200), momentOf(x));
  }, { passive: false });
  canvas.onpointerdown = (event) => (pressed = { x: event.clientX, from, hasMoved: false });
  canvas.onpointermove = (event) => {
    if (!pressed) return showTip(event, spanAt(event) && describe(spanAt(event)));
    pressed.hasMoved ||= Math.abs(event.clientX - pressed.x) > 3;
    show(pressed.from - ((event.clientX - pressed.x) / width) * (to - from), to - from);
  };
  canvas.onpointerup = (event) => {
    const label = pressed && !pressed.hasMoved && labels[spanAt(event)?.[LABEL]];
    if (label?.file) location.hash = lineId(label);
    pressed = null;
  };
  canvas.onpointerleave = (event) => showTip(event, (pressed = null));
  canvas.onkeydown = (event) => {
    const move = (part) => () => show(from + part * (to - from), to - from);
    const keys = { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), ArrowLeft: move(-0.2), ArrowRight: move(0.2) };
    if (event.ctrlKey || event.metaKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = () => show(0, whole);
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;

  // It opens on the devices' work, without the program's start and end.
  const work = lanes.filter((lane) => !["wait", "start"].includes(labels[lane.spans[0][LABEL]].kind));
  const [first, last] = extent(work.length ? work : lanes);
  show(first - 0.01 * (last - first), 1.02 * (last - first));
}
