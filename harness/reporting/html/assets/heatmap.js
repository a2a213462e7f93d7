// The grid of cases by models. Rows are made a page at a time.

const PAGE_ROWS = 100;

class HeatMap {
  constructor({ models, cases }, filters, onOpen) {
    Object.assign(this, { models, cases, filters, onOpen });
    this.body = byId("heatmap").tBodies[0];
    this.addHeadings();
    explainFlags(cases);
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

  filter() {
    this.matches = this.filters.matches();
    const { group } = this.filters;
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

  click(event) {
    const row = event.target.closest("tr")?.sectionRowIndex;
    if (row === undefined) return;
    const column = event.target.closest("td")?.cellIndex;
    const side = this.filters.matchIn(this.matches[row], column && column - 1);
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
