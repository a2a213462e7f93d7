"""What a finding means to a reader: its words, its kind of mistake and its marks."""

from datetime import timedelta
from typing import Any

from harness.assertions.checks import patterns, provenance, text
from harness.assertions.checks.predicates import Finding, time_off
from harness.assertions.checks.scope import size_of
from harness.assertions.checks.trace_view import TraceView
from harness.assertions.checks.values import meets, read_json
from harness.assertions.syntax import conditions
from harness.assertions.syntax.conditions import (
    GROUNDED,
    OF_ANSWER,
    OF_THE_CALL,
    PRESENT,
)
from harness.assertions.syntax.reading import place, verb_phrase
from harness.assertions.syntax.values import Value, is_blank, show_value
from harness.core.results import FailurePattern
from harness.core.text import clip
from harness.jsondata.paths import dotted
from harness.jsondata.values import fold_text


def pattern_of(finding: Finding) -> FailurePattern:
    """The kind of mistake that a finding is about."""
    clause = finding.clause
    condition = clause.condition
    if (condition == PRESENT and not clause.negated) or (
        not finding.is_met and is_blank(finding.value)
    ):
        return "missing_value"
    if condition == GROUNDED or (
        isinstance(condition, conditions.Compared) and condition.other.is_result
    ):
        return "invented_value"
    return "time" if isinstance(condition, conditions.Timed) else "wrong_value"


def describe(finding: Finding, view: TraceView, index: int | None = None) -> str:
    """What was found and, for a miss, what was expected."""
    if finding.clause.condition in OF_ANSWER and index is not None:
        call = view.calls[index]
        answer = f"it answered {show_value(call.result if call.error is None else call.error)}"
        return (
            answer
            if finding.is_met
            else f"{answer}, expected {'an' if finding.clause.negated else 'no'} error"
        )
    name = place(finding.path) if finding.path or index is None else "the input"
    seen = f"{name} was {show_value(finding.value)}".lstrip()
    return seen if finding.is_met else f"{seen}, expected {_expected(finding, view, index)}"


def _expected(finding: Finding, view: TraceView, index: int | None) -> str:
    clause, found = finding.clause, finding.value
    condition, negated = clause.condition, clause.negated
    phrase = verb_phrase(clause)
    match condition:
        case conditions.Equals(values):
            listed = " or ".join(value.shown for value in values)
            return f"a value other than {listed}" if negated else listed
        case conditions.Is("present" | "filled"):
            return "no value" if negated else "a value"
        case conditions.Is("grounded") if index is not None and not negated:
            return provenance.ungrounded(found, view, index) or phrase
        case conditions.Is("json") if isinstance(found, str) and not negated:
            return f"valid JSON ({_json_fault(found)})"
        case conditions.Contains(Value() as value, "anywhere"):
            kind = (
                "a list"
                if isinstance(found, list)
                else "text"
                if isinstance(found, str)
                else "text or a list"
            )
            return (
                f"{kind} {'without' if negated else 'with'} "
                f"{value.shown}{_excerpt(found, value, negated)}"
            ) + (_inside_only(found, value) if negated else "")
        case conditions.Contains(str() as kind) if negated and isinstance(found, str):
            return f"text that {phrase}, but it has {show_value(text.find_kind(found, kind))}"
        case conditions.Matches(pattern, ""):
            match = patterns.search(pattern, found) if isinstance(found, str) else None
            return f"text that {phrase}" + (
                "" if match is None else f", but {show_value(match)} does"
            )
        case conditions.Range() | conditions.Near():
            return f"a number {phrase.removeprefix('is ')}"
        case conditions.Size(unit, size, ()) if (
            length := size_of(found, unit)
        ) is not None and not negated:
            return f"{f'a length of {size}' if unit == 'length' else size.of(unit)}, not {length}"
        case conditions.Timed():
            return _expected_time(finding, condition, view)
        case conditions.Compared(other) | conditions.Contains(conditions.Reference() as other):
            offered = provenance.referred(other, view, index, clause.path)
            known = (
                f": {clip(' or '.join(map(show_value, offered[:8])))}"
                if offered
                else ", but there is none"
            )
            return (
                phrase.removeprefix("is ")
                if phrase.startswith("is the")
                else f"a value that {phrase}"
            ) + known
    return f"a value that {phrase}"


def _json_fault(found: str) -> object:
    try:
        read_json(found)
    except ValueError as error:
        return "it is in a code fence" if found.lstrip().startswith("```") else error
    return None


def _inside_only(found: Any, value: Value) -> str:
    """The looser wording, where a forbidden word was found only as a part of another."""
    word = "".join(value.texts[:1])
    if not (isinstance(found, str) and word.isalpha() and text.has_loosely(found, word)):
        return ""
    is_whole = text.has_words_loosely(found, word, ignore_case=True)
    return "" if is_whole else f'. To allow it inside other words, write `the word "{word}"`'


def _excerpt(found: Any, value: Value, negated: bool) -> str:
    start = (
        fold_text(found).find(fold_text(value.texts[0]))
        if isinstance(found, str) and value.texts
        else -1
    )
    if start < 0 or (negated and start <= 60):
        return ""
    around = show_value(found[max(0, start - 20) : start + 60])
    return (
        f", but it has {around}"
        if negated
        else f" as a whole word or number, and not as in {around}"
    )


def _expected_time(finding: Finding, condition: conditions.Timed, view: TraceView) -> str:
    wanted = f"a time {verb_phrase(finding.clause, view.clock).removeprefix('is ')}"
    if off := time_off(condition, finding.value, view):
        return f"{wanted}: it is {_length(abs(off))} too {'late' if off > timedelta() else 'early'}"
    is_readable = (
        is_blank(finding.value) or meets(finding.clause, finding.value, view, None) is not None
    )
    return wanted if is_readable else f"{wanted}, but it is not a full date and time"


def _length(span: timedelta) -> str:
    minutes, seconds = divmod(max(1, round(span.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    parts = zip((hours // 24, hours % 24, minutes, seconds), "dhms", strict=True)
    return " ".join([f"{amount:,}{unit}" for amount, unit in parts if amount][:2])


def marks_of(findings: list[Finding], index: int) -> tuple[tuple[int, str], ...]:
    """See Verdict.marks."""
    found = {
        (index, "" if path and path[0] in OF_THE_CALL else dotted(path)): None
        for one in findings
        for path in (one.path, *one.alike)
    }
    return tuple(found)
