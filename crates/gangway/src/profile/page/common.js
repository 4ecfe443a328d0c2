// What all parts of the page share. Text enters the document only through `append`.
const byId = (id) => document.getElementById(id);
const { profile, timeline, summary, shapes, sources } = JSON.parse(byId("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

// To three digits, in the largest unit that it reaches.
function scaled(value, units) {
  if (value == null) return "–";
  const [size, unit] = units.find(([size]) => value >= size * 0.9995) ?? units.at(-1);
  const amount = value / size;
  return `${amount >= 100 ? Math.round(amount) : Number(amount.toPrecision(3))} ${unit}`;
}
const TIME_UNITS = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
const time = (seconds) => scaled(seconds, TIME_UNITS);
const bytes = (count) => scaled(count, [[1e12, "TB"], [1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);
const bandwidth = (rate) => scaled(rate, [[1e9, "GB/s"]]);
const flops = (rate) => scaled(rate, [[1e12, "TFLOP/s"], [1e9, "GFLOP/s"], [1e6, "MFLOP/s"]]);
const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count == 1 ? "" : noun.endsWith("h") ? "es" : "s"}`;

const placeText = (place) => (place.file ? `${place.file}:${place.line}` : place.function);
const lineId = (place) => `line-${sources.findIndex((it) => it.file == place.file)}-${place.line}`;
const placeLink = (place) => (place.file ? html("a", { href: `#${lineId(place)}` }, placeText(place)) : placeText(place));

function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => html("p", {}, line)));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
}
