// One case: two trials side by side, each verdict beside its call.

const PICKERS_HEIGHT = 90;

// The trial that explains a cell: its first failure, or else its first error.
function tellingSample(trials) {
  const places = WORST_FIRST.map((status) =>
    trials.findIndex((trial) => trial.status === status && !trial.isReplaced),
  );
  return places.find((place) => place >= 0) ?? 0;
}

// The best contrast to a trial: another model, or else another sample, with the other outcome.
// Among those, the same model with or without the skill.
function counterpart(trialsByModel, { model, sample }, partner) {
  const wanted = trialsByModel[model][sample]?.status === "pass" ? "fail" : "pass";
  const others = trialsByModel
    .flatMap((trials, index) => trials.map((trial, at) => ({ ...trial, model: index, sample: at })))
    .filter((side) => !side.isReplaced);
  const score = (side) =>
    8 * (side.model !== model) +
    4 * (side.status === wanted) +
    2 * (side.status !== "error") +
    (side.model === partner);
  return others
    .filter((side) => side.model !== model || side.sample !== sample)
    .reduce((best, side) => (best && score(best) >= score(side) ? best : side), null);
}

class Conversations {
  constructor({ models, casesPerBatch }, onPick) {
    Object.assign(this, { models, casesPerBatch, onPick });
  }

  async load(item) {
    const number = Math.floor(item.index / this.casesPerBatch);
    if (this.batch?.number !== number) this.batch = { number, cases: unpack(`batch-${number}`) };
    return (await this.batch.cases)[item.index % this.casesPerBatch];
  }

  // Each side is a model and, maybe, a sample's number. False where a later click overtook this.
  async show(item, sides) {
    const request = (this.request = {});
    const { expected, trials } = await this.load(item);
    if (request !== this.request) return false;
    const [first, second] = sides.map(({ model, number }) => {
      const place = trials[model].findIndex((trial) => trial.sample === number);
      return { model, sample: place < 0 ? tellingSample(trials[model]) : place };
    });
    Object.assign(this, { item, trials });
    const { partner } = this.models[first.model];
    this.sides = [first, second ?? counterpart(trials, first, partner)].filter(Boolean);
    const labels = [...item.tags, item.needs && `needs ${item.needs} of samples`].filter(Boolean);
    const tags = labels.map((tag) => html("span", { class: "tag" }, tag));
    byId("case-title").replaceChildren(html("bdi", {}, item.name), ...tags);
    byId("case-expected").textContent = expected && `Expected: ${expected}`;
    this.draw();
    return true;
  }

  get shown() {
    return this.sides.map(({ model, sample }) => ({
      model,
      number: this.trials[model][sample]?.sample,
    }));
  }

  // Start at the top, unless the first failure would then be out of sight.
  revealFailure() {
    const sides = byId("sides");
    sides.scrollTop = 0;
    const failure = sides.querySelector("li.fail");
    if (!failure) return;
    const [{ top, bottom }, frame] = [failure, sides].map((node) => node.getBoundingClientRect());
    // A failure that is taller than the frame is shown from its start, below the pickers.
    const shift = Math.min(bottom - frame.bottom + 16, top - frame.top - PICKERS_HEIGHT);
    if (bottom > frame.bottom) sides.scrollTop = shift;
  }

  draw() {
    const trials = this.sides.map(({ model, sample }) => this.trials[model][sample]);
    const rows = aligned(inTurns(trials[0]), inTurns(trials[1])).map((pair) => {
      const isShared = pair[0]?.kind === "user" && pair[0].text === pair[1]?.text;
      return isShared ? html("div", {}, message(pair[0])) : this.row(eventViews(pair, trials));
    });
    const pickers = html(
      "div",
      { class: "row pickers" },
      trials.map((t, at) => this.picker(t, at)),
    );
    const parts = [
      pickers,
      this.row(trials.map(outcomeView)),
      rows,
      this.row(trials.map(otherChecks)),
    ];
    byId("sides").replaceChildren(html("div", { class: `sides-${trials.length}` }, parts));
  }

  // On a narrow screen the sides are stacked, so each part also names its own.
  row(views) {
    const cells = views.map((view, at) => {
      const { model, sample } = this.sides[at];
      const number =
        this.trials[model].length > 1 && `, sample ${this.trials[model][sample].sample}`;
      const name = html("p", { class: "whose" }, swatch(model), this.models[model].title, number);
      return html("div", { class: "side" }, view && [name, view]);
    });
    return views.some(Boolean) && html("div", { class: "row" }, cells);
  }

  picker(trial, at) {
    const { model, sample } = this.sides[at];
    const place = at ? "Second" : "First";
    const titles = this.models.map(({ title }) => title);
    const samples = this.trials[model].map(
      (each) => `Sample ${each.sample}: ${each.status}${each.isReplaced ? " (not counted)" : ""}`,
    );
    const facts = [this.item.cells[model]?.change, trial?.spent].filter(Boolean).join(" · ");
    const standing = trial && [
      html("span", { class: `outcome ${trial.status}` }, `${MARKS[trial.status]} ${trial.status}`),
      html("span", { class: "quiet spent" }, facts),
    ];
    const choose = (name, options, chosen, sideOf) => {
      const id = `${name}-${at}`;
      const select = html("select", { id, "aria-label": `${place} ${name}` });
      options.forEach((text, index) =>
        select.add(new Option(text, index, false, index === chosen)),
      );
      select.addEventListener("change", () => {
        this.sides[at] = sideOf(select.selectedIndex);
        this.draw();
        this.onPick();
        byId(id).focus();
      });
      return select;
    };
    const withModel = (index) => ({ model: index, sample: tellingSample(this.trials[index]) });
    return html(
      "div",
      { class: "side" },
      swatch(model),
      choose("model", titles, model, withModel),
      samples.length > 1 &&
        choose("sample", samples, sample, (index) => ({ model, sample: index })),
      trial && html("p", { class: "standing" }, standing),
    );
  }
}
