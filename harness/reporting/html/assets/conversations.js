// One case: two trials side by side, each verdict beside its call.

const WORST_FIRST = ["fail", "error", "pass"];

// Browsers would break a date or an id at its hyphens. Splitting puts those at the odd places.
function prose(text, kind) {
  const parts = text.split(/(?<=^|\s)(?=\S*-)(\S{1,30})(?=\s|$)/);
  const unbroken = (part, at) => (at % 2 ? html("span", { class: "unbroken" }, part) : part);
  return text && html("p", { class: kind }, parts.map(unbroken));
}

function verdictList(verdicts) {
  const rank = (verdict) => WORST_FIRST.indexOf(verdict.status);
  const items = verdicts
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ status, text, evidence }) =>
      html(
        "li",
        { class: status },
        statusMark(status),
        html("div", {}, prose(text), prose(evidence, "why")),
      ),
    );
  return items.length > 0 && html("ul", { class: "verdicts" }, items);
}

// `paths` are those of both sides, so that a value sent by only one leaves a gap in the other.
function paramList(call, other, paths) {
  const [own, theirs] = [valuesOf(call), valuesOf(other)];
  const blamed = new Set(call.params.filter(([, , isWrong]) => isWrong).map(([path]) => path));
  const rows = paths.map((path) => {
    const value = own.get(path) ?? null;
    let shown = value ?? html("em", {}, "not sent");
    if (blamed.has(path)) {
      shown = html("mark", { class: "wrong", title: "Failed an assertion" }, shown);
    } else if (other && value !== (theirs.get(path) ?? null)) {
      shown = html("mark", { title: "Differs from the other side" }, shown);
    }
    return [html("dt", {}, path), html("dd", {}, shown)];
  });
  return rows.length > 0 && html("dl", {}, rows);
}

function callCard(call, other, paths) {
  const answer = html(
    "details",
    { class: "answer", open: Boolean(call.fault) && "open" },
    html("summary", {}, html("span", {}, "Result"), html("samp", {}, call.answer?.slice(0, 200))),
    html("pre", {}, call.answer),
  );
  return html(
    "article",
    { class: "call" },
    html(
      "h3",
      {},
      html("bdi", {}, call.tool),
      call.fault && html("span", { class: "badge" }, call.fault),
      call.isMadeUp && html("span", { class: "badge" }, "answer made up"),
    ),
    paramList(call, other, paths),
    call.answer !== null && answer,
    verdictList(call.verdicts),
  );
}

function message({ kind, text, turn }) {
  const user = turn > 1 ? `User, turn ${turn}` : "User";
  const speaker = html("b", {}, { user, reply: "Reply", file: "File" }[kind]);
  return html("div", { class: `message ${kind}` }, speaker, html("p", {}, text));
}

function eventViews(pair, trials) {
  const paths = [...new Set(pair.flatMap((event) => [...valuesOf(event).keys()]))];
  return trials.map((trial, side) => {
    const [event, other] = [pair[side], pair[1 - side]];
    if (event) return event.kind === "call" ? callCard(event, other, paths) : message(event);
    // A trial that broke off did not choose to leave a call out.
    const isOmission = other.kind === "call" && trial && trial.status !== "error";
    return isOmission && html("p", { class: "gap" }, "No matching call");
  });
}

function outcomeView(trial) {
  if (!trial) return html("p", { class: "gap" }, "This model did not run this case");
  const { status, reason } = trial;
  const text = status === "error" ? "Error: neither a pass nor a fail" : "Did not finish";
  const ending = reason && verdictList([{ status, text, evidence: reason }]);
  const notes = trial.notes.map((note) => html("p", { class: "quiet" }, note));
  return (ending || notes.length > 0) && html("div", { class: "checks" }, ending, notes);
}

function otherChecks(trial) {
  const verdicts = trial && verdictList(trial.verdicts);
  return verdicts && html("div", { class: "checks" }, verdicts);
}

// The trial that explains a cell: its first failure, or else its first error.
function tellingSample(trials) {
  const places = WORST_FIRST.map((status) => trials.findIndex((trial) => trial.status === status));
  return places.find((place) => place >= 0) ?? 0;
}

// The best contrast to a trial: another model, or else another sample, with the other outcome.
function counterpart(trialsByModel, { model, sample }) {
  const wanted = trialsByModel[model][sample]?.status === "pass" ? "fail" : "pass";
  const others = trialsByModel.flatMap((trials, index) =>
    trials.map((trial, at) => ({ model: index, sample: at, status: trial.status })),
  );
  const score = (side) =>
    4 * (side.model !== model) + 2 * (side.status === wanted) + (side.status !== "error");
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
    this.trials = trials;
    this.sides = [first, second ?? counterpart(trials, first)].filter(Boolean);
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
    const overhang = failure.getBoundingClientRect().bottom - sides.getBoundingClientRect().bottom;
    if (overhang > 0) sides.scrollTop = overhang + 16;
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
    const samples = this.trials[model].map((each) => `Sample ${each.sample}: ${each.status}`);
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
      trial &&
        html(
          "span",
          { class: `outcome ${trial.status}` },
          `${MARKS[trial.status]} ${trial.status}`,
        ),
      trial?.spent && html("span", { class: "quiet spent" }, trial.spent),
    );
  }
}
