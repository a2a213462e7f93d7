"""Checks on the reply and on the state."""

from posixpath import basename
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
        if not isinstance(root, str):
            return examine(clause, root, view)
        if clause.forbids_text:
            texts = dict.fromkeys([root, *(() if is_final else view.said), *written.values()])
            findings = [examine(clause, text, view) for text in texts]
            return next((one for one in findings if not one.is_met), findings[0])
        finding = examine_text(clause, root, view)
        return finding if finding.is_met else _delivered(clause, root, written, view) or finding

    def source(finding: Finding) -> str:
        files = (name for name, text in written.items() if text == finding.value != root)
        return next(files, subject)

    is_met, findings = predicates.combine(predicate, examine_root)
    evidence = "; ".join(f"{source(one)} {describe(one, view)}" for one in findings)
    first = findings[0]
    if not is_met and first.clause.forbids_text and isinstance(root, str) and first.value != root:
        evidence += (
            ". That was before the closing text, which `final response …` reads alone"
            if source(first) == subject
            else ". `response …` leaves the files out"
        )
    elif not is_met and written and first.clause.searches_text and not first.clause.negated:
        evidence += ". Of its files, only those that the reply names count; `file NAME …` reads any"
    return CheckResult(
        "pass" if is_met else "fail", evidence, subject, field=dotted(first.clause.path) or None
    )


def _written_texts(view: TraceView) -> dict[str, str]:
    """The files that the trial wrote or edited, or that it did in this turn."""
    then = written_by(view.calls[index] for index in view.indexes)
    return {
        name: file.text
        for name, file in (view.trace.folder.changes if view.trace.folder else {}).items()
        if file and file.text and ".git" not in name.split("/")
        if not view.turn or f"{WORK_DIR}/{name}" in then
    }


def _delivered(
    clause: Clause, reply: str, written: dict[str, str], view: TraceView
) -> Finding | None:
    """The text in a file that the trial put it in, and that the reply names.

    Any other file, and a script that it ran, may have been only a means.
    """
    is_described = isinstance(clause.condition, Matches) and clause.condition.meaning
    if not (written and view.trace.folder and clause.searches_text) or is_described:
        return None
    from harness.mocking.folder.scripts import script_position

    commands = view.trace.commands
    ran = {basename(argv[at]) for _, argv in commands if (at := script_position(argv)) is not None}
    for name, text in written.items():
        if basename(name) in ran or basename(name) not in reply:
            continue
        old = view.trace.folder.before.get(name)
        was_there = old and old.text and examine(clause, old.text, view).is_met
        if not was_there and (found := examine(clause, text, view)).is_met:
            return found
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
