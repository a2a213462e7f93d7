// What the charts share. Each model has a shape as well as a colour.

const SHAPES = [
  "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
  "M0-5.5L5.5 0 0 5.5-5.5 0Z",
  "M-4-4H4V4H-4Z",
  "M0-5L5 4H-5Z",
  "M0 5L5-4H-5Z",
];
const COLOUR_COUNT = 6;
const PLOT = { top: 10, bottom: 162, left: 42, height: 186 };
const LABEL = { height: 15, letter: 6.7 };
// In a narrower plot, names would cover the marks, so a legend stands below it.
const NAMED_WIDTH = 460;
const HOLLOW_NOTE = "A hollow mark had errors, which are part of no rate.";

const series = (model) => `series-${model % COLOUR_COUNT}`;
const heightOf = (rate) => PLOT.bottom - rate * (PLOT.bottom - PLOT.top);
const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
const label = (kind, x, y, text) => svg("text", { class: kind, x, y }, text);
const labelRoom = (models, most) =>
  Math.min(most, 14 + LABEL.letter * Math.max(...models.map((model) => model.title.length)));

// Cut from the middle, so that the "scripted" at either end of a title stays.
function fitted(text, room) {
  const letters = [...text];
  const half = Math.floor((room / LABEL.letter - 1) / 2);
  if (letters.length * LABEL.letter <= room + 1) return text;
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

function marker(model, x, y, rate, title) {
  const attributes = {
    class: `marker ${series(model)} ${rate?.errors ? "hollow" : ""}`,
    d: SHAPES[model % SHAPES.length],
    transform: `translate(${x} ${y})`,
  };
  return svg("path", attributes, title && svg("title", {}, title));
}

function swatch(model) {
  const attributes = { class: "swatch", viewBox: "-7 -7 14 14", "aria-hidden": "true" };
  return svg("svg", attributes, marker(model, 0, 0));
}

function whisker(model, x, rate) {
  const [low, high] = rate.interval.map(heightOf);
  return line(`whisker ${series(model)}`, x, low, x, high);
}

function rateAxis(right) {
  return [0, 0.25, 0.5, 0.75, 1].map((rate) => [
    line("rule", PLOT.left, heightOf(rate), right, heightOf(rate)),
    label("tick end", PLOT.left - 8, heightOf(rate), `${rate * 100}%`),
  ]);
}

// Names beside their marks, each moved down until it is clear of those before it.
function namesBeside(spots) {
  const placed = [];
  for (const spot of spots.toSorted((a, b) => a.y - b.y)) {
    const end = spot.x + spot.text.length * LABEL.letter;
    const above = placed.filter((other) => other.x < end && spot.x < other.end);
    placed.push({ ...spot, end, y: Math.max(spot.y, ...above.map((o) => o.y + LABEL.height)) });
  }
  const overflow = Math.max(0, ...placed.map((spot) => spot.y - PLOT.bottom - 4));
  return placed.map(({ model, x, y, text }) =>
    label(`name ${series(model)}`, x, y - overflow, text),
  );
}

function showChart(id, { draw, descriptions, captions, legend, height = PLOT.height }) {
  const plot = byId(id).querySelector(".plot");
  byId(id).querySelector("figcaption").textContent = captions.filter(Boolean).join(" ");
  const attributes = { role: "img", "aria-label": descriptions.join(". "), height };
  const redraw = () => {
    const parts = draw(plot.clientWidth, height).flat();
    plot.replaceChildren(svg("svg", attributes, parts));
    if (legend && plot.clientWidth < NAMED_WIDTH) {
      const keys = legend.map((model) => html("span", {}, swatch(model.index), model.title));
      plot.append(html("p", { class: "legend" }, keys));
    }
  };
  const lines = descriptions.map((text) => html("li", {}, text));
  const figures = [html("summary", {}, "Figures"), html("ul", {}, lines)];
  plot.after(html("details", { class: "quiet" }, figures));
  redraw();
  addEventListener("resize", redraw);
}

function showEmptyChart(id, message, notes = []) {
  byId(id)
    .querySelector(".plot")
    .append(html("p", { class: "quiet" }, message));
  byId(id).querySelector("figcaption").textContent = notes.join(" ");
}
