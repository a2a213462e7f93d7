// Wire the parts together.

// Pixels. Where all three fit, conversations stand beside the heat map; otherwise over the page.
const ROOM = { caseNames: 210, model: 92, conversations: 780 };

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => getComputedStyle(document.documentElement).colorScheme === "dark";
  const relabel = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  byId("theme").addEventListener("click", () => {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    relabel();
  });
  system.addEventListener("change", relabel);
  relabel();
}

class Explorer {
  constructor(data) {
    this.data = data;
    this.conversations = new Conversations(data);
    this.heatMap = new HeatMap(data, (...choice) => this.choose(...choice));
    this.detail = byId("detail");
    document.querySelector(".filters").addEventListener("input", () => this.filter());
    byId("close").addEventListener("click", () => this.detail.close());
    this.detail.addEventListener("click", (event) => {
      if (event.target === this.detail && !this.isDocked) this.detail.close();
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

  filter() {
    this.holdHeight();
    this.heatMap.filter();
    this.preview();
  }

  // Beside the heat map there is always a case open, while any matches.
  async preview() {
    const { matches } = this.heatMap;
    if (!this.isDocked) return;
    if (!matches.length) return this.detail.close();
    if (matches.includes(this.opened?.item) && this.detail.open) {
      return this.heatMap.select(this.opened.item, this.opened.model);
    }
    const troubled = matches[0].cells.findIndex((cell) => cell && cell.status !== "pass");
    await this.open(matches[0], Math.max(0, troubled));
  }

  async open(item, model) {
    this.opened = { item, model };
    this.heatMap.select(item, model);
    if (!(await this.conversations.show(item, model))) return;
    // Unlike show(), the attribute leaves the focus where it is.
    if (this.isDocked) this.detail.open = true;
    else if (!this.detail.open) this.detail.showModal();
    this.conversations.revealFailure();
  }

  async choose(item, model, { isByKey }) {
    const link = new URLSearchParams({ case: item.name, model: this.data.models[model].title });
    this.holdHeight();
    await this.open(item, model);
    if (isByKey) byId("case-title").focus();
    if (this.isDocked) this.detail.scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", `#${link}`);
  }

  async followLink() {
    const link = new URLSearchParams(location.hash.slice(1));
    const item = this.data.cases.find(({ name }) => name === link.get("case"));
    const model = this.data.models.findIndex(({ title }) => title === link.get("model"));
    if (!item) return;
    await this.open(item, Math.max(0, model));
    this.detail.scrollIntoView({ block: "nearest" });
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
