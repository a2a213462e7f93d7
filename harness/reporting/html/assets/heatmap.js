// The grid of cases by models, and its filters. Rows are made a page at a time.

const PAGE_ROWS = 100;

const OUTCOMES = {
  all: () => true,
  troubled: (cells) => cells.some((cell) => cell.status !== "pass"),
  // An error says nothing about a model, so it is no difference.
  differing: (cells) => {
    const statuses = cells.map((cell) => cell.status).filter((status) => status !== "error");
    return new Set(statuses).size > 1;
  },
  flaky: (cells) => cells.some((cell) => cell.status === "flaky"),
  errors: (cells) => cells.some((cell) => cell.firstError !== null),
  passing: (cells) => cells.length > 0 && cells.every((cell) => cell.status === "pass"),
};

function cellButton(item, model) {
  const cell = item.cells[model.index];
  if (!cell) return html("button", { class: "cell none", tabindex: -1 }, "not run");
  const { status, passed, graded, errors } = cell;
  const count = graded > 0 && graded + errors > 1 && `${passed}/${graded}`;
  const besides = count && errors > 0 && plural(errors, "error");
  const told = [status, count, besides].filter(Boolean).join(", ");
  const name = `${item.name}, ${model.title}: ${told}`;
  const button = html(
    "button",
    { class: `cell ${status}`, tabindex: -1, "aria-label": name, title: told },
    html("i", {}, MARKS[status]),
    count || status,
    besides && html("small", { class: "error" }, `${errors} err`),
  );
  if (status === "flaky") button.style.setProperty("--failed", 1 - passed / graded);
  return button;
}

class HeatMap {
  constructor({ models, cases, groups }, onOpen) {
    Object.assign(this, { models, cases, groups, onOpen });
    this.body = byId("heatmap").tBodies[0];
    this.texts = cases.map((item) =>
      [item.id, item.name, ...item.tags, item.text].join("\n").toLowerCase(),
    );
    this.addHeadings();
    this.addOptions();
    this.body.addEventListener("click", (event) => this.click(event));
    this.body.addEventListener("keydown", (event) => this.press(event));
    byId("more").addEventListener("click", () => this.moveTo(this.body.rows.length, 0));
    new IntersectionObserver(([end]) => end.isIntersecting && this.extend(), {
      root: byId("scroller"),
      rootMargin: "400px",
    }).observe(byId("more"));
    this.filter();
  }

  addHeadings() {
    for (const model of this.models) {
      const parts = model.title.split(/(?<=:)|(?=@)/).map((part) => [part, html("wbr")]);
      const heading = html("th", { scope: "col" }, html("bdi", {}, parts));
      byId("heatmap").tHead.rows[0].append(heading);
    }
  }

  addOptions() {
    const tags = [...new Set(this.cases.flatMap((item) => item.tags))].sort();
    for (const tag of tags) byId("tag").add(new Option(tag, tag));
    for (const [index, { title, cases }] of this.groups.entries()) {
      byId("group").add(new Option(`${title} (${plural(cases.length, "case")})`, index));
    }
    byId("tag").hidden = !tags.length;
    byId("group").hidden = !this.groups.length;
  }

  filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasOutcome = OUTCOMES[byId("outcome").value];
    const tag = byId("tag").value;
    const group = this.groups[byId("group").value];
    const pool = group ? group.cases.map((index) => this.cases[index]) : this.cases;
    this.matches = pool.filter(
      (item) =>
        hasOutcome(item.cells.filter(Boolean)) &&
        (!tag || item.tags.includes(tag)) &&
        words.every((word) => this.texts[item.index].includes(word)),
    );
    if (byId("order").value === "worst") this.matches.sort((a, b) => a.rank - b.rank);

    const count = this.matches.length;
    const of = count < this.cases.length ? `${count.toLocaleString("en")} of ` : "";
    byId("count").textContent = of + plural(this.cases.length, "case");
    byId("nothing").hidden = count > 0;
    byId("advice").hidden = !group;
    byId("advice").textContent = group?.advice ?? "";
    byId("heatmap").setAttribute("aria-rowcount", count + 1);
    byId("scroller").scrollTop = 0;
    this.body.replaceChildren();
    this.extend();
    this.makeTabStop(this.buttonAt(0, 0));
  }

  extend(least = 0) {
    const start = this.body.rows.length;
    const rows = this.matches.slice(start, Math.max(least, start + PAGE_ROWS)).map((item, at) => {
      const name = [html("span", { class: "id" }, item.id), html("bdi", {}, item.name)];
      return html(
        "tr",
        { "aria-rowindex": start + at + 2 },
        html("th", { scope: "row", title: item.name }, html("div", {}, name)),
        this.models.map((model) => html("td", {}, cellButton(item, model))),
      );
    });
    for (const row of rows) this.body.append(row);
    byId("more").hidden = this.body.rows.length === this.matches.length;
  }

  buttonAt(row, model) {
    return this.body.rows[row]?.cells[model + 1].firstChild;
  }

  placeOf(button) {
    return [button.closest("tr").sectionRowIndex, button.closest("td").cellIndex - 1];
  }

  makeTabStop(button) {
    if (this.tabStop) this.tabStop.tabIndex = -1;
    if (button) button.tabIndex = 0;
    this.tabStop = button;
  }

  moveTo(row, model) {
    const within = (value, count) => Math.max(0, Math.min(value, count - 1));
    const place = within(row, this.matches.length);
    if (place >= this.body.rows.length) this.extend(place + 1);
    this.makeTabStop(this.buttonAt(place, within(model, this.models.length)));
    this.tabStop?.focus();
  }

  // Show which cell is open, and scroll the heat map alone to it.
  select(item, model) {
    this.body.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = this.matches.indexOf(item);
    if (row >= this.body.rows.length) this.extend(row + 1);
    const button = this.buttonAt(row, model);
    if (!button) return;
    button.setAttribute("aria-current", "true");
    this.makeTabStop(button);
    const [cell, frame] = [button, byId("scroller")].map((node) => node.getBoundingClientRect());
    if (cell.top < frame.top || cell.bottom > frame.bottom) {
      byId("scroller").scrollTop += cell.top - frame.top - frame.height / 2;
    }
  }

  // The model and the sample's number that the filters point to in a case, or in one of its cells.
  matchIn(item, chosen) {
    const errors = item.cells.map((cell, model) => [item.index, model, cell?.firstError]);
    const isErrors = byId("outcome").value === "errors";
    const trials = this.groups[byId("group").value]?.trials ?? (isErrors ? errors : []);
    const [, model, number] =
      trials.find(([at, model, n]) => at === item.index && n && model === (chosen ?? model)) ?? [];
    const troubled = item.cells.findIndex((cell) => cell && cell.status !== "pass");
    return { model: model ?? chosen ?? Math.max(0, troubled), number };
  }

  click(event) {
    const row = event.target.closest("tr")?.sectionRowIndex;
    if (row === undefined) return;
    const column = event.target.closest("td")?.cellIndex;
    const side = this.matchIn(this.matches[row], column && column - 1);
    this.moveTo(row, side.model);
    this.onOpen(this.matches[row], side, { isByKey: event.detail === 0 });
  }

  press(event) {
    const [row, model] = this.placeOf(event.target);
    const target = {
      ArrowUp: [row - 1, model],
      ArrowDown: [row + 1, model],
      ArrowLeft: [row, model - 1],
      ArrowRight: [row, model + 1],
      PageUp: [row - 10, model],
      PageDown: [row + 10, model],
      Home: [event.ctrlKey ? 0 : row, 0],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    }[event.key];
    if (!target || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.moveTo(...target);
  }
}
