// Uses a profile's page as a reader would, and leaves what it saw in the element `seen`.
{
  const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  const view = () => texts("#view")[0], picture = () => canvas.toDataURL();
  const row = timeline.lanes.findIndex((lane) => lane.name.endsWith("kernels"));
  const at = (part) => ({ clientX: box.left + box.width * part, clientY: box.top + 22 * (row + 1.5), cancelable: true });
  const point = (type, part) => canvas.dispatchEvent(new PointerEvent(type, at(part)));
  const seen = { views: [view()], pictures: [picture()] };
  const step = (act) => (act(), seen.views.push(view()), seen.pictures.push(picture()));

  for (let part = 0.3; part < 1 && !seen.tip; part += 0.002) {
    point("pointermove", part);
    if (document.getElementById("tip").hidden) continue;
    seen.tip = texts("#tip p");
    point("pointerdown", part);
    point("pointerup", part);
    seen.clicked = document.getElementById(location.hash.slice(1)).textContent;
    scrollTo(0, 0);
  }
  step(() => canvas.dispatchEvent(new WheelEvent("wheel", { ...at(0.6), deltaY: -600 })));
  step(() => (point("pointerdown", 0.6), point("pointermove", 0.4), point("pointerup", 0.4)));
  step(() => canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "+" })));
  step(() => document.getElementById("zoom-all").click());
  seen.pictures = new Set(seen.pictures).size;
  Object.assign(seen, {
    spans: timeline.lanes.reduce((sum, lane) => sum + lane.spans.length, 0),
    events: timeline.lanes[row].spans.reduce((sum, span) => sum + span[3], 0),
    points: texts("#roofline circle").length,
    roofs: texts("#roofline .roof").length,
    cells: texts("#regions td, #variables td"),
    advice: texts("#advice li"),
    code: texts(".source .code"),
    notes: texts(".source .note"),
    injected: texts("body img, body b").length,
  });
  document.body.append(html("pre", { id: "seen" }, encodeURIComponent(JSON.stringify(seen))));
}
