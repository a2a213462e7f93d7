// Which cases the search and the menus let through, and which trial of a case they point to.

// `cells` leaves out the columns without the skill, whose failures are expected. `all` has them.
const OUTCOMES = {
  all: () => true,
  troubled: (cells) => cells.some((cell) => cell.status !== "pass"),
  // An error says nothing about a model, so it is no difference.
  differing: (cells) => {
    const statuses = cells.map((cell) => cell.status).filter((status) => status !== "error");
    return new Set(statuses).size > 1;
  },
  flaky: (cells) => cells.some((cell) => cell.status === "flaky"),
  errors: (_, all) => all.some((cell) => cell.firstError !== null),
  passing: (cells) => cells.length > 0 && cells.every((cell) => cell.status === "pass"),
  changed: (cells) => cells.some((cell) => cell.change),
  skill: (cells) => cells.some((cell) => cell.gain),
};

class Filters {
  constructor({ models, cases, groups }) {
    Object.assign(this, { models, cases, groups });
    this.texts = cases.map((item) =>
      [item.id, item.name, ...item.tags, item.text].join("\n").toLowerCase(),
    );
    const tags = [...new Set(cases.flatMap((item) => item.tags))].sort();
    for (const tag of tags) byId("tag").add(new Option(tag, tag));
    for (const [index, group] of groups.entries()) {
      byId("group").add(new Option(`${group.title} (${plural(group.cases.length, "case")})`, index));
    }
    byId("tag").hidden = !tags.length;
    byId("group").hidden = !groups.length;
  }

  get group() {
    return this.groups[byId("group").value];
  }

  matches() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasOutcome = OUTCOMES[byId("outcome").value];
    const tag = byId("tag").value;
    const isOwn = (cell, model) => cell && !this.models[model].isControl;
    const pool = this.group?.cases.map((index) => this.cases[index]) ?? this.cases;
    const found = pool.filter(
      (item) =>
        hasOutcome(item.cells.filter(isOwn), item.cells.filter(Boolean)) &&
        (!tag || item.tags.includes(tag)) &&
        words.every((word) => this.texts[item.index].includes(word)),
    );
    return byId("order").value === "worst" ? found.sort((a, b) => a.rank - b.rank) : found;
  }

  // The model and the sample's number to open in a case, or in the chosen one of its cells.
  matchIn(item, chosen) {
    const outcome = byId("outcome").value;
    const errors = item.cells.map((cell, model) => [item.index, model, cell?.firstError]);
    const trials = this.group?.trials ?? (outcome === "errors" ? errors : []);
    const [, model, number] =
      trials.find(([at, model, n]) => at === item.index && n && model === (chosen ?? model)) ?? [];
    const isTelling = OUTCOMES[["flaky", "changed", "skill"].includes(outcome) ? outcome : "troubled"];
    const telling = item.cells.findIndex(
      (cell, at) => cell && !this.models[at].isControl && isTelling([cell]),
    );
    return { model: model ?? chosen ?? Math.max(0, telling), number };
  }
}
