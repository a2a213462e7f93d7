// Pass rates over the workspace's iterations.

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
