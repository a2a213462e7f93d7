// One cell of the heat map, and the marks that some cells carry.

const FLAGS = {
  dropped: ["▼", "lower than before"],
  rose: ["▲", "higher than before"],
  reused: ["↺", "reused from an earlier run"],
  madeUp: ["?", "failed after a made-up answer"],
};

function cellButton(item, model) {
  const cell = item.cells[model.index];
  if (!cell) return html("button", { class: "cell none", tabindex: -1 }, "not run");
  const { status, passed, graded, errors, flags } = cell;
  const count = graded > 0 && graded + errors > 1 && `${passed}/${graded}`;
  const besides = count && errors > 0 && plural(errors, "error");
  const fault = passed < graded && item.fault;
  const told = [status, count, fault && `${fault} trigger`, besides, cell.change]
    .concat(flags.map((flag) => FLAGS[flag][1]))
    .filter(Boolean)
    .join(", ");
  const kind = `cell ${status}${model.isControl ? " control" : ""}`;
  const name = `${item.name}, ${model.title}: ${told}`;
  const button = html(
    "button",
    { class: kind, tabindex: -1, "aria-label": name, title: told },
    html("i", {}, MARKS[status]),
    count || fault || status,
    count && fault && html("small", {}, `${graded - passed} ${fault}`),
    besides && html("small", { class: "error" }, `${errors} err`),
    flags.map((flag) => html("small", {}, FLAGS[flag][0])),
  );
  if (status === "flaky") button.style.setProperty("--failed", 1 - passed / graded);
  return button;
}

// Only the marks that this run has.
function explainFlags(cases) {
  const used = new Set(cases.flatMap((item) => item.cells.flatMap((cell) => cell?.flags ?? [])));
  for (const [flag, [sign, meaning]] of Object.entries(FLAGS)) {
    if (used.has(flag)) byId("marks").append(html("span", {}, html("i", {}, sign), ` ${meaning}`));
  }
}
