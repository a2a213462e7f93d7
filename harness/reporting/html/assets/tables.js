// The tables that the page comes with.

// Where a table is too wide, each row becomes a block, so that no figure is off screen.
function fitTables() {
  for (const frame of document.querySelectorAll(".sideways")) {
    frame.classList.remove("stacked");
    frame.classList.toggle("stacked", frame.scrollWidth > frame.clientWidth);
  }
}

function setUpTables() {
  byId("totals")
    .querySelectorAll("tbody th bdi")
    .forEach((cell, at) => cell.prepend(swatch(at)));
  addEventListener("resize", fitTables);
  byId("change")?.addEventListener("toggle", fitTables);
  fitTables();
}
