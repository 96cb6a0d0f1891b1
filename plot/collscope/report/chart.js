// One chart of lines, with values on hover and a legend that switches each line on and off.

const FRAME = { width: 560, height: 300, left: 92, right: 548, top: 10, bottom: 262 };
// With more lines than this, those that are nowhere the best start switched off.
const MOST_LINES = 12;
const MARKER_PATHS = {
  o: "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  s: "M-3-3h6v6h-6z",
  "^": "M0-4L4 3H-4z",
  v: "M0 4L4-3H-4z",
  D: "M0-4L4 0L0 4L-4 0z",
  P: "M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
  "<": "M-4 0L3 4V-4z",
  X: "M-2-4L0-2L2-4L4-2L2 0L4 2L2 4L0 2L-2 4L-4 2L-2 0L-4-2z",
  ">": "M4 0L-3 4V-4z",
};

const marker = (style, x, y, isHollow) =>
  svg("path", {
    class: "point",
    d: MARKER_PATHS[style.marker],
    transform: `translate(${x} ${y})`,
    fill: isHollow ? "white" : style.colour,
    stroke: style.colour,
  });

const stroke = (style, d) =>
  svg("path", {
    d,
    fill: "none",
    stroke: style.colour,
    "stroke-width": style.width * 1.4,
    "stroke-dasharray": style.dashes === "-" ? "none" : "5 3",
  });

function scaleOver(values, isLinear, from, to) {
  const turn = isLinear ? (value) => value : Math.log;
  const most = turn(values.reduce((a, b) => Math.max(a, b)));
  const least = isLinear ? 0 : turn(values.reduce((a, b) => Math.min(a, b)));
  const margin = isLinear ? most * 0.05 : Math.max((most - least) * 0.05, 0.03);
  const [low, high] = [isLinear ? 0 : least - margin, most + margin];
  const position = (value) => from + ((turn(value) - low) / (high - low)) * (to - from);
  return { position, ends: isLinear ? [low, high] : [Math.exp(low), Math.exp(high)] };
}

function roundValues([low, high], isLinear) {
  if (isLinear || high / low < 4) {
    const unit = 10 ** Math.floor(Math.log10((high - low) / 7));
    const step = [1, 2, 5, 10].map((it) => it * unit).find((it) => (high - low) / it <= 7);
    const all = Array.from({ length: 8 }, (_, i) => (Math.ceil(low / step) + i) * step);
    return all.filter((value) => value <= high);
  }
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power) {
    values.push(...(high / low > 1000 ? [1] : [1, 2, 5]).map((step) => step * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}

// Losses are labelled turned over, so below 1 the round values are the inverse of those above.
function roundSpeedups([low, high]) {
  const span = Math.log(high / low);
  const most = Math.max(high, 1 / low);
  const above = most >= 4 && most < 10 ? [1.5, 2, 3, 5] : roundValues([1, most], false);
  const spaced = [1];
  for (const value of above) if (Math.log(value / spaced.at(-1)) > span / 14) spaced.push(value);
  return [...spaced.slice(1).map((it) => 1 / it), ...spaced].filter((it) => it >= low && it <= high);
}

function drawAxes(view, x, y, xValues) {
  const { left, right, top, bottom } = FRAME;
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const parts = [
    label(view.x === "bytes" ? "Size" : "Ranks", { x: (left + right) / 2, y: FRAME.height - 4 }),
    label(view.label, { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }),
  ];
  let last = -Infinity;
  for (const value of xValues) {
    const at = x.position(value);
    if (at - last < 50) continue;
    last = at;
    parts.push(svg("path", { class: "grid", d: `M${at} ${top}V${bottom}` }));
    parts.push(label(view.x === "bytes" ? sizeText(value) : value, { x: at, y: bottom + 15 }));
  }
  for (const value of view.hasUnit ? roundSpeedups(y.ends) : roundValues(y.ends, view.isLinear)) {
    const at = y.position(value);
    const kind = view.hasUnit && Math.abs(value - 1) < 1e-9 ? "unit" : "grid";
    parts.push(svg("path", { class: kind, d: `M${left} ${at}H${right}` }));
    parts.push(label(view.text(value), { x: left - 5, y: at + 4, "text-anchor": "end" }));
  }
  return parts;
}

// A case without a time leaves a gap. Adds each point's place to `points`.
function drawLine(view, line, x, y, points) {
  const group = svg("g", { class: "series" });
  const stretches = [[]];
  for (const row of line.rows) {
    if (view.y(row)[0] > 0) stretches.at(-1).push(row);
    else stretches.push([]);
  }
  const at = (row, end) => [x.position(row[view.x]), y.position(view.y(row)[end] ?? view.y(row)[0])];
  for (const rows of stretches.filter((it) => it.length > 0)) {
    const band = [...rows.map((row) => at(row, 1)), ...rows.map((row) => at(row, 2)).reverse()];
    const paint = { fill: line.style.colour, stroke: line.style.colour, opacity: 0.13 };
    group.append(svg("path", { d: `M${band.join("L")}z`, ...paint }));
    group.append(stroke(line.style, `M${rows.map((row) => at(row, 0)).join("L")}`));
    for (const row of rows) {
      group.append(marker(line.style, ...at(row, 0), row.fell_back));
      points.push({ row, line, at: at(row, 0) });
    }
  }
  return group;
}

class Chart {
  // Each line is {name, style, rows}, with its rows in the order of the axis.
  constructor(view, lines) {
    this.view = view;
    this.lines = lines;
    this.points = [];
    const viewBox = `0 0 ${FRAME.width} ${FRAME.height}`;
    this.canvas = svg("svg", { class: "chart", viewBox, role: "img", "aria-label": view.label });
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => this.hover(event);
    this.canvas.onpointerleave = (event) => {
      this.focus(null);
      showTip(event, null);
    };
    const matters = (line) => line.rows.some((it) => isBaseline(it) || it.tied_with_best);
    const all = this.button("all", () => this.switchOn(() => true));
    const none = this.button("none", () => this.switchOn(() => false));
    this.note = html("small", { class: "off" });
    this.legend = html("div", { class: "legend" }, ...lines.map((it) => this.entry(it)), all, none, this.note);
    this.switchOn((line) => lines.length <= MOST_LINES || matters(line) || !lines.some(matters));
  }

  button(text, onclick) {
    return Object.assign(html("button", { class: "all" }, text), { onclick });
  }

  entry(line) {
    const sample = [stroke(line.style, "M0 5H26"), marker(line.style, 13, 5)];
    line.button = html("button", {}, svg("svg", { width: 26, height: 10 }, ...sample), line.name);
    line.button.onclick = () => this.switchOn((it) => (it === line ? !it.isOn : it.isOn));
    line.button.onpointerenter = () => this.focus(line);
    line.button.onpointerleave = () => this.focus(null);
    return line.button;
  }

  switchOn(isOn) {
    for (const line of this.lines) {
      line.isOn = isOn(line);
      line.button.setAttribute("aria-pressed", line.isOn);
    }
    const { view } = this;
    const shown = this.lines.filter((line) => line.isOn);
    const off = this.lines.length - shown.length;
    this.note.textContent = off > 0 ? `${off} of ${this.lines.length} lines are switched off` : "";
    const xValues = ascending(this.lines.flatMap((line) => line.rows.map((row) => row[view.x])));
    const scaledTo = (shown.length > 0 ? shown : this.lines).flatMap((line) => line.rows);
    const yValues = [...scaledTo.flatMap(view.y), view.hasUnit ? 1 : 0].filter((it) => it > 0);
    const x = scaleOver(xValues, false, FRAME.left, FRAME.right);
    const y = scaleOver(yValues, view.isLinear, FRAME.bottom, FRAME.top);
    this.points = [];
    for (const line of shown) line.group = drawLine(view, line, x, y, this.points);
    this.canvas.replaceChildren(...drawAxes(view, x, y, xValues), ...shown.map((it) => it.group));
    this.focus(null);
  }

  focus(chosen) {
    this.canvas.classList.toggle("has-focus", Boolean(chosen?.isOn));
    for (const line of this.lines) line.group?.classList.toggle("focus", line === chosen);
  }

  hover(event) {
    const inverse = this.canvas.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverse);
    const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
    const [nearest] = this.points.filter((it) => distance(it) < 24).sort((a, b) => distance(a) - distance(b));
    this.focus(nearest?.line);
    showTip(event, nearest?.row);
  }
}
