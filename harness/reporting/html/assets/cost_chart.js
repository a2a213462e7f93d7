// Each model's pass rate and its interval, against its cost where that is known.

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
