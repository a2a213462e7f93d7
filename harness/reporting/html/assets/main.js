// Wire the parts together.

// Pixels. Where all three fit, conversations stand beside the heat map; otherwise over the page.
const ROOM = { caseNames: 210, model: 92, conversations: 780 };
// The address's keys for each side's model and sample.
const SIDE_KEYS = [
  ["model", "sample"],
  ["beside", "beside-sample"],
];

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => getComputedStyle(document.documentElement).colorScheme === "dark";
  const relabel = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  const follow = () => {
    const theme = readAddress().get("theme");
    if (theme) document.documentElement.dataset.theme = theme;
    relabel();
  };
  byId("theme").addEventListener("click", () => {
    writeAddress({ theme: isDark() ? "light" : "dark" });
    follow();
  });
  system.addEventListener("change", relabel);
  follow();
}

class Explorer {
  constructor(data) {
    this.data = data;
    this.conversations = new Conversations(data, () => this.record());
    this.heatMap = new HeatMap(data, (...choice) => this.choose(...choice));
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
    await this.preview();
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
    const side = this.heatMap.matchIn(item);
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
      await this.open(item, sides.length ? sides : [this.heatMap.matchIn(item)]);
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

async function start() {
  setUpTheme();
  byId("waiting").textContent = "Loading…";
  const data = await unpack("overview");
  for (const list of [data.models, data.cases]) list.forEach((item, at) => (item.index = at));
  byId("totals")
    .querySelectorAll("tbody th")
    .forEach((cell, at) => cell.prepend(swatch(at)));
  byId("explorer").hidden = false;
  showCostChart(data.models);
  showTrendChart(data.models, data.trend);
  const explorer = new Explorer(data);
  await explorer.layOut();
  await explorer.followLink();
  byId("waiting").hidden = true;
}

start().catch((error) => {
  byId("waiting").textContent = `This browser could not show the rest of the report: ${error}`;
  throw error;
});
