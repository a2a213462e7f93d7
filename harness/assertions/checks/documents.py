"""Checks on the reply and on the state."""

from typing import Any

from harness.assertions.checks import predicates
from harness.assertions.checks.evidence import describe
from harness.assertions.checks.predicates import Finding, examine
from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.checks.values import read_json
from harness.assertions.syntax.conditions import (
    Clause,
    Contains,
    Equals,
    HasKeys,
    Is,
    Matches,
    Near,
    Range,
    Size,
)
from harness.assertions.syntax.english import word_set
from harness.assertions.syntax.nodes import Document
from harness.core.folder import WORK_DIR
from harness.core.trace import written_by
from harness.jsondata.paths import dotted

_JSON_KINDS = word_set("number integer boolean array object even odd distinct ascending descending")


def document(assertion: Document, view: TraceView) -> CheckResult:
    """Check a predicate on the reply or on the state."""
    subject, predicate, is_final, is_output = assertion
    root = view.response if subject == "response" else view.state
    if root is None:
        scope = "for that turn" if view.turn else "for this trial"
        raise CannotGradeError(f"no {subject} was recorded {scope}.")

    written = _written_texts(view) if is_output else {}

    def examine_root(clause: Clause) -> Finding:
        if isinstance(root, str):
            others = (
                [*(() if is_final else view.said), *written.values()] if clause.forbids_text else []
            )
            return _examine_reply(clause, root, others, view)
        return examine(clause, root, view)

    is_met, findings = predicates.combine(predicate, examine_root)
    evidence = "; ".join(f"{subject} {describe(one, view)}" for one in findings)
    first = findings[0]
    if not is_met and isinstance(root, str) and (hint := _elsewhere(first, root, written, view)):
        evidence += f". {hint}"
    return CheckResult(
        "pass" if is_met else "fail", evidence, subject, field=dotted(first.clause.path) or None
    )


def _written_texts(view: TraceView) -> dict[str, str]:
    """By file, the lines that the trial put there. In a turn, of the files that it wrote then."""
    if not (work := view.trace.folder):
        return {}
    then = written_by(view.calls[index] for index in view.indexes)
    texts = {}
    for name, file in work.changes.items():
        is_in_view = not view.turn or f"{WORK_DIR}/{name}" in then
        if file and file.text and is_in_view and ".git" not in name.split("/"):
            old = set((work.before[name].text or "").splitlines()) if name in work.before else ()
            texts[name] = "\n".join(line for line in file.text.splitlines() if line not in old)
    return texts


def _examine_reply(clause: Clause, reply: str, others: list[str], view: TraceView) -> Finding:
    """A ban on some text holds of the `others` too."""
    if not others:
        return examine_text(clause, reply, view)
    findings = [examine(clause, text, view) for text in dict.fromkeys([reply, *others])]
    return next((finding for finding in findings if not finding.is_met), findings[0])


def _elsewhere(failed: Finding, reply: str, written: dict[str, str], view: TraceView) -> str | None:
    """Where the text was found, if not in the reply, with the wording that would pass."""
    clause = failed.clause
    if not clause.forbids_text:
        is_search = not clause.negated and isinstance(clause.condition, Contains | Matches)
        for name, text in written.items() if is_search else ():
            if examine_text(clause, text, view).is_met:
                return f"It is in a file, which `file {name} …` reads"
    elif failed.value != reply:
        if files := [name for name, text in written.items() if text == failed.value]:
            return f"That is in {files[0]}; `response …` leaves files out"
        return "That was before the closing text, which `final response …` reads alone"
    return None


def examine_text(clause: Clause, text: str, view: TraceView) -> Finding:
    """Apply a clause to a text, which is read as JSON where the clause needs that."""
    if not _needs_json(clause):
        is_raw = isinstance(clause.condition, Contains | Matches)
        return examine(clause, text if is_raw else text.strip(), view)
    try:
        data: Any = read_json(text)
    except ValueError:
        return examine(Clause((), Is("json")), text, view)
    if clause.path and not isinstance(data, dict | list):
        return examine(Clause((), Is("object")), data, view)
    return examine(clause, data, view)


def _needs_json(clause: Clause) -> bool:
    match clause.condition:
        case Equals(values) if not clause.path:
            return not all(value.texts for value in values)
        case Size(unit) if not clause.path:
            return unit == "item"
        case Is(what) if not clause.path:
            return what in _JSON_KINDS
    return bool(clause.path) or isinstance(clause.condition, Range | Near | HasKeys)
