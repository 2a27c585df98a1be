// Line charts of one episode's series. Text only ever enters the page as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const rounded = (value) => Number(value.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 6 });

/** About `count` round numbers that span low to high. */
function ticks(low, high, count) {
  const rough = (high - low || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** Handlers that seek on a click, a tap or a sideways drag. Hovering and scrolling leave the moment alone. */
function scrubbing(seek) {
  let start = null;
  const pointerdown = (pointer) => (start = pointer.button === 0 ? { x: pointer.clientX, y: pointer.clientY } : null);
  const pointermove = (pointer) => {
    if (!start || !pointer.buttons) return;
    start.isDrag ||= Math.abs(pointer.clientX - start.x) > Math.max(6, Math.abs(pointer.clientY - start.y));
    if (!start.isDrag) return;
    pointer.currentTarget.setPointerCapture(pointer.pointerId);
    seek(pointer);
  };
  const end = () => (start = null);
  return { pointerdown, pointermove, pointerup: end, pointercancel: end, click: seek };
}

/** Returns the chart's element, and a function that moves its cursor to a step. */
function chart({ plot, events, steps, stepSeconds, width, onSeek }) {
  const [left, right, top, bottom, height] = [42, width - 14, 8, 104, 124];
  const values = plot.lines.flatMap((line) => line.values).filter((value) => value !== null);
  const levels = ticks(Math.min(0, ...values), Math.max(0, ...values), 3);
  const seconds = Math.max(steps, 1) * stepSeconds;
  const x = (share) => left + share * (right - left);
  const y = (value) => bottom - ((value - levels[0]) / (levels.at(-1) - levels[0])) * (bottom - top);
  const upright = (share, kind) => svg("line", { class: kind, x1: x(share), x2: x(share), y1: top, y2: bottom });
  const points = ({ values }) =>
    values.flatMap((value, index) => (value === null ? [] : `${x(index / Math.max(values.length - 1, 1))},${y(value)}`));
  const stepAt = (pointer) => {
    const box = drawing.getBoundingClientRect();
    return Math.round(steps * Math.min(1, Math.max(0, (((pointer.clientX - box.left) * width) / box.width - left) / (right - left))));
  };

  const cursor = upright(0, "cursor");
  const readings = plot.lines.map(() => html("b"));
  const moveTo = (step) => {
    const share = step / Math.max(steps, 1);
    cursor.setAttribute("transform", `translate(${x(share) - left})`);
    plot.lines.forEach((line, index) => {
      const value = line.values[Math.round(share * (line.values.length - 1))];
      readings[index].textContent = value === null ? "none" : `${rounded(value)} ${plot.unit}`.trim();
    });
  };
  const drawing = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `${plot.title} over time`,
      ...scrubbing((pointer) => onSeek(stepAt(pointer))),
    },
    levels.map((level) => svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) })),
    levels.map((level) => svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, rounded(level))),
    ticks(0, seconds, width / 90)
      .filter((time) => time <= seconds * 1.001)
      .map((time) => svg("text", { x: x(time / seconds), y: height - 4, "text-anchor": "middle" }, `${rounded(time)} s`)),
    events.map((event) => upright(event.step / Math.max(steps, 1), `event ${event.tone}`)),
    plot.lines.map((line, index) => svg("polyline", { class: `tone-${index % 6}`, points: points(line).join(" ") })),
    cursor,
  );
  const legend = plot.lines.map((line, index) => html("span", { class: `legend tone-${index % 6}` }, `${line.name} `, readings[index]));
  const title = html("b", {}, plot.title, plot.unit ? html("span", { class: "quiet" }, ` (${plot.unit})`) : null);
  const caption = html("figcaption", { class: "row spread" }, title, html("span", { class: "row" }, legend));
  return { element: html("figure", { class: "chart" }, caption, drawing), moveTo };
}
