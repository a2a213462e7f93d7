// Pass rate against cost, and over iterations. Each model has a shape as well as a colour.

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

function costTicks(most, count) {
  const power = 10 ** Math.floor(Math.log10(most / count));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size * count >= most);
  const digits = step >= 1 ? 0 : Math.max(2, -Math.floor(Math.log10(step)));
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => ({
    value: index * step,
    text: `$${(index * step).toFixed(digits)}`,
  }));
}

function costPlot(rated, width) {
  const priced = rated.filter((model) => model.cost !== null);
  const unpriced = rated.filter((model) => model.cost === null);
  const isNamed = width >= NAMED_WIDTH;
  const room = isNamed ? labelRoom(rated, width * 0.3) : 62;
  const band = width - room - 14 * unpriced.length;
  const right = unpriced.length ? band - 28 : width - 20;
  const dearest = Math.max(...priced.map((model) => model.cost)) || 1;
  const ticks = costTicks(dearest * 1.05, isNamed ? 5 : 3);
  const placeOf = (cost) => PLOT.left + (cost / ticks.at(-1).value) * (right - PLOT.left);
  const spots = rated.map((model) => {
    const text = fitted(model.title, room - 14);
    const span = text.length * LABEL.letter + 10;
    const isPriced = model.cost !== null;
    const at = isPriced ? placeOf(model.cost) : band + 14 * unpriced.indexOf(model) + 4;
    const beside = at + span > right + 20 ? Math.max(PLOT.left, at - span) : at + 10;
    const x = isPriced ? beside : width - room + 10;
    return { model: model.index, at, x, y: heightOf(model.rate.value), text };
  });
  return [
    rateAxis(width),
    ticks.map(({ value, text }) => label("tick middle", placeOf(value), PLOT.bottom + 16, text)),
    unpriced.length > 0 && [
      line("divider", band - 10, PLOT.top, band - 10, PLOT.bottom),
      label("tick", band, PLOT.bottom + 16, "cost unknown"),
    ],
    spots.map(({ model, at }, index) => whisker(model, at, rated[index].rate)),
    isNamed && namesBeside(spots),
    spots.map(({ model, at, y }, index) =>
      marker(model, at, y, rated[index].rate, describedModel(rated[index])),
    ),
  ];
}

// With no cost to set them against, the intervals lie one above another.
function intervalPlot(rated, width, height) {
  const left = labelRoom(rated, width * 0.45) + 4;
  const bottom = height - (PLOT.height - PLOT.bottom);
  const placeOf = (rate) => left + rate * (width - 22 - left);
  const ticks = width < 420 ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1];
  return [
    ticks.map((rate) => [
      line("rule", placeOf(rate), PLOT.top, placeOf(rate), bottom),
      label("tick middle", placeOf(rate), bottom + 16, `${rate * 100}%`),
    ]),
    rated.map((model, row) => {
      const y = PLOT.top + ((row + 0.6) * (bottom - PLOT.top)) / rated.length;
      const [low, high] = model.rate.interval.map(placeOf);
      return [
        label(`name ${series(model.index)}`, 0, y, fitted(model.title, left - 14)),
        line(`whisker ${series(model.index)}`, low, y, high, y),
        marker(model.index, placeOf(model.rate.value), y, model.rate, describedModel(model)),
        label("value middle", placeOf(model.rate.value), y - 14, model.rate.percent),
      ];
    }),
  ];
}

function describedModel(model) {
  const cost = model.cost === null ? "cost unknown" : `${model.money} for 100 trials`;
  return `${model.title}: ${model.rate.text}, ${cost}`;
}

function describedPoint(model, point) {
  return `${model.title}, iteration ${point.name}: ${point.rates[model.index].text}`;
}

function trendPlot(models, points, width) {
  const isNamed = width >= NAMED_WIDTH;
  const room = isNamed ? labelRoom(models, width * 0.3) : 0;
  const right = width - room;
  const slot = (right - PLOT.left) / points.length;
  const dodge = Math.min(7, (slot * 0.6) / models.length);
  const centreOf = (at) => PLOT.left + (at + 0.5) * slot;
  const names = [];
  const lines = models.map((model) => {
    const shift = (model.index - (models.length - 1) / 2) * dodge;
    const stops = points.flatMap((point, at) => {
      const rate = point.rates[model.index];
      return rate ? [{ point, at, rate, x: centreOf(at) + shift, y: heightOf(rate.value) }] : [];
    });
    if (stops.length) {
      const text = fitted(model.title, room - 14);
      names.push({ model: model.index, x: right + 8, y: stops.at(-1).y, text });
    }
    const path = stops.map(({ x, y }, index) => `${index ? "L" : "M"}${x} ${y}`).join("");
    return [
      stops.map(({ x, rate }) => whisker(model.index, x, rate)),
      svg("path", { class: `path ${series(model.index)}`, d: path }),
      stops.map(({ point, rate, x, y }) =>
        marker(model.index, x, y, rate, describedPoint(model, point)),
      ),
    ].flat();
  });
  const ticks = points.map((point, at) => [
    label("tick middle", centreOf(at), PLOT.bottom + 16, point.name),
    point.casesChanged &&
      line("divider", centreOf(at - 0.5), PLOT.top, centreOf(at - 0.5), PLOT.bottom),
  ]);
  return [rateAxis(right), ticks, lines, isNamed && namesBeside(names)];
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

function showCostChart(models) {
  const rated = models.filter((model) => model.rate);
  if (!rated.length) return showEmptyChart("cost", "No trial was graded.");
  const hasCost = rated.some((model) => model.cost !== null);
  const unrated = models.filter((model) => !model.rate).map((model) => model.title);
  if (!hasCost) byId("cost").querySelector("h2").textContent = "Pass rate";
  showChart("cost", {
    draw: (width, height) => (hasCost ? costPlot : intervalPlot)(rated, width, height),
    height: hasCost ? PLOT.height : Math.max(PLOT.height, 36 * rated.length + 34),
    descriptions: rated.map(describedModel),
    legend: hasCost && rated,
    captions: [
      "Bars are 95% intervals.",
      hasCost ? "Cost is for 100 trials." : "No cost is known for this run.",
      rated.some((model) => model.rate.errors) && HOLLOW_NOTE,
      unrated.length && `No graded trial: ${unrated.join(", ")}.`,
    ],
  });
}

function showTrendChart(models, { points, notes }) {
  if (points.length < 2) {
    return showEmptyChart("trend", "A trend needs two full runs of these models.", notes);
  }
  showChart("trend", {
    draw: (width) => trendPlot(models, points, width),
    legend: models,
    descriptions: points.flatMap((point) =>
      models.filter((m) => point.rates[m.index]).map((model) => describedPoint(model, point)),
    ),
    captions: [
      "Pass rate in full runs.",
      ...notes,
      points.some((point) => point.casesChanged) && "A dashed line: the cases or assertions changed.",
      points.some((point) => point.rates.some((rate) => rate?.errors)) && HOLLOW_NOTE,
    ],
  });
}
