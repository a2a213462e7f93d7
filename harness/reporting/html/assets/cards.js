// The parts of a conversation: messages, calls, files and verdicts.

const WORST_FIRST = ["fail", "error", "pass"];

// Browsers would break a date or an id at its hyphens. Splitting puts those at the odd places.
function prose(text, kind) {
  if (!text) return null;
  const parts = text.split(/(?<=^|\s)(?=\S*-)(\S{1,30})(?=\s|$)/);
  const unbroken = (part, at) => (at % 2 ? html("span", { class: "unbroken" }, part) : part);
  return html("p", { class: kind }, parts.map(unbroken));
}

function verdictList(verdicts) {
  const rank = (verdict) => WORST_FIRST.indexOf(verdict.status);
  const items = verdicts
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ status, text, evidence, reading }) =>
      html(
        "li",
        { class: status },
        statusMark(status),
        html("div", {}, prose(text), prose(reading, "reading"), prose(evidence, "why")),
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

// What a built-in tool did: the commands that ran, and the files that it read and wrote.
function effectList(effects) {
  const rows = effects.map(([title, lines]) => [html("dt", {}, title), html("dd", {}, lines)]);
  return rows.length > 0 && html("dl", { class: "effects" }, rows);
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
      call.via && html("span", { class: "tag" }, `run by ${call.via}`),
      [call.fault, call.madeUp].map((text) => text && html("span", { class: "badge" }, text)),
    ),
    paramList(call, other, paths),
    effectList(call.effects),
    call.answer !== null && answer,
    verdictList(call.verdicts),
  );
}

function fileCard({ path, change, text }) {
  const title = [html("bdi", {}, path), change && html("span", { class: "tag" }, change)];
  return html("article", { class: "file" }, html("h3", {}, title), text && html("pre", {}, text));
}

function message({ kind, text, turn }) {
  const user = turn > 1 ? `User, turn ${turn}` : "User";
  const speaker = html("b", {}, { user, reply: "Reply" }[kind]);
  return html("div", { class: `message ${kind}` }, speaker, html("p", {}, text));
}

function eventViews(pair, trials) {
  const paths = [...new Set(pair.flatMap((event) => [...valuesOf(event).keys()]))];
  return trials.map((trial, side) => {
    const [event, other] = [pair[side], pair[1 - side]];
    if (event?.kind === "call") return callCard(event, other, paths);
    if (event) return event.kind === "file" ? fileCard(event) : message(event);
    // A trial that broke off did not choose to leave a call out.
    const gap = { call: "No matching call", file: other.change && "File not touched" }[other.kind];
    return gap && trial && trial.status !== "error" && html("p", { class: "gap" }, gap);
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
