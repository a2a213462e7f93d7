// Which case is open, and where. It keeps the heat map, the conversations and the address in step.

// Pixels. Where all three fit, conversations stand beside the heat map; otherwise over the page.
const ROOM = { caseNames: 210, model: 92, conversations: 700 };
// The address's keys for each side's model and sample.
const SIDE_KEYS = [
  ["model", "sample"],
  ["beside", "beside-sample"],
];

class Explorer {
  constructor(data) {
    this.data = data;
    this.conversations = new Conversations(data, () => this.record());
    this.filters = new Filters(data);
    this.heatMap = new HeatMap(data, this.filters, (...choice) => this.choose(...choice));
    this.detail = byId("detail");
    document.querySelector(".filters").addEventListener("input", () => this.filter());
    byId("close").addEventListener("click", () => this.detail.close());
    this.detail.addEventListener("click", (event) => {
      if (event.target === this.detail && !this.isDocked) this.detail.close();
    });
    this.detail.addEventListener("close", () => {
      if (!this.isDocked && !this.detail.open) writeAddress(this.caseValues(null, []));
    });
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("resize", () => this.layOut());
    addEventListener("hashchange", () => this.followLink());
  }

  async layOut() {
    const needed = ROOM.caseNames + ROOM.model * this.data.models.length + ROOM.conversations;
    const isDocked = byId("explorer").clientWidth >= needed;
    if (isDocked === this.isDocked) return;
    this.isDocked = isDocked;
    byId("explorer").classList.toggle("docked", isDocked);
    this.detail.close();
    await this.followLink();
  }

  // If the page grew shorter, it would slide under the pointer.
  holdHeight() {
    const split = document.querySelector(".split");
    split.style.minHeight = `min(${split.offsetHeight}px, 100vh - 32px)`;
  }

  async filter() {
    this.holdHeight();
    this.heatMap.filter();
    writeAddress(filterValues());
    await this.preview();
    this.record();
  }

  // Beside the heat map there is always a case open, while any matches.
  async preview() {
    const { matches } = this.heatMap;
    if (!this.isDocked) return;
    if (!matches.length) return this.detail.close();
    const isKept = matches.includes(this.opened) && this.detail.open;
    const item = isKept ? this.opened : matches[0];
    const side = this.filters.matchIn(item);
    await this.open(item, isKept && !side.number ? this.conversations.shown : [side]);
  }

  async open(item, sides) {
    this.heatMap.select(item, sides[0].model);
    if (!(await this.conversations.show(item, sides))) return;
    this.opened = item;
    byId("lost").hidden = true;
    // Unlike show(), the attribute leaves the focus where it is.
    if (this.isDocked) this.detail.open = true;
    else if (!this.detail.open) this.detail.showModal();
    // So that Page Down scrolls the conversations.
    if (!this.isDocked) byId("sides").focus();
    this.conversations.revealFailure();
  }

  async choose(item, side, { isByKey }) {
    this.holdHeight();
    await this.open(item, [side]);
    if (isByKey && this.isDocked) byId("sides").focus();
    if (this.isDocked) this.detail.scrollIntoView({ block: "nearest" });
    this.record({ isStep: true });
  }

  caseValues(item, sides) {
    const values = SIDE_KEYS.flatMap(([model, sample], at) => [
      [model, this.data.models[sides[at]?.model]?.title],
      [sample, sides[at]?.number],
    ]);
    return { case: item?.name, ...Object.fromEntries(values) };
  }

  record(options) {
    const { open } = this.detail;
    const values = this.caseValues(open ? this.opened : null, open ? this.conversations.shown : []);
    writeAddress(values, options);
  }

  async followLink() {
    const address = readAddress();
    if (setFilters(address)) this.heatMap.filter();
    const item = this.data.cases.find(({ name }) => name === address.get("case"));
    if (item) {
      const sides = SIDE_KEYS.map(([model, sample]) => ({
        model: this.data.models.findIndex(({ title }) => title === address.get(model)),
        number: Number(address.get(sample)),
      })).filter(({ model }) => model >= 0);
      await this.open(item, sides.length ? sides : [this.filters.matchIn(item)]);
      return this.detail.scrollIntoView({ block: "nearest" });
    }
    this.opened = null;
    if (!this.isDocked) this.detail.close();
    await this.preview();
    byId("lost").hidden = !address.has("case");
    byId("lost").textContent = `This run has no case called ${address.get("case")}.`;
  }

  press(event) {
    const isTyping = event.target.matches("input, select");
    if (event.key === "/" && !isTyping && !this.detail.matches(":modal")) {
      event.preventDefault();
      byId("search").focus();
    } else if (event.key === "Escape" && this.isDocked && this.detail.contains(event.target)) {
      this.heatMap.tabStop?.focus();
    } else if (["Enter", "ArrowDown"].includes(event.key) && event.target === byId("search")) {
      event.preventDefault();
      this.heatMap.tabStop?.focus();
    }
  }
}
