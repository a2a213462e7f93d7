"""Applying a predicate to a call, the reply or the state, and saying what decided it."""

import math
import operator
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from harness.assertions.checks import patterns, provenance, text
from harness.assertions.checks.scope import size_of
from harness.assertions.checks.trace_view import CannotGradeError, TraceView, is_readable
from harness.assertions.checks.values import meets, read_json
from harness.assertions.syntax import conditions, times, windows
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    FRUITLESS,
    GROUNDED,
    OF_ANSWER,
    PRESENT,
    RESULT,
    TOOL_NAME,
    And,
    Clause,
    Predicate,
    all_of,
    negation,
)
from harness.assertions.syntax.english import is_slip, name_words
from harness.assertions.syntax.reading import place, verb_phrase
from harness.assertions.syntax.values import Value, is_blank, show_value
from harness.assertions.syntax.vocabulary import short_name
from harness.core.results import FailurePattern
from harness.core.text import clip
from harness.jsondata.paths import FieldPath, dotted, places, resolve
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import NoValue, exact_number, fold_text

# Paths that begin so lead to no one parameter.
_OF_THE_CALL = (ANY_ARGUMENT, RESULT, TOOL_NAME)


class Finding(NamedTuple):
    """One clause, applied to one value."""

    clause: Clause
    path: FieldPath
    value: Any
    is_met: bool
    # The other places under `*` that fared the same, where the clause is about them all.
    alike: tuple[FieldPath, ...] = ()


class Outcome(NamedTuple):
    """Whether a predicate holds, with the findings that decided it."""

    is_met: bool
    findings: list[Finding]


def combine(predicate: Predicate, examine: Callable[[Clause], Finding]) -> Outcome:
    """The outcome of a predicate, given that of each clause."""
    if isinstance(predicate, Clause):
        finding = examine(predicate)
        return Outcome(finding.is_met, [finding])
    parts = [combine(part, examine) for part in predicate.parts]
    is_met = (all if isinstance(predicate, And) else any)(part.is_met for part in parts)
    return Outcome(
        is_met, [one for part in parts if part.is_met == is_met for one in part.findings]
    )


def apply(predicate: Predicate, view: TraceView, index: int, *, forbids: bool = False) -> Outcome:
    """Apply it to a call. In a prohibition, any negative holds of a field that is missing."""
    params = view.calls[index].params

    def outcome(whole: Predicate) -> Outcome:
        return combine(whole, lambda clause: examine(clause, params, view, index, forbids))

    found = outcome(predicate)
    if not (found.is_met and isinstance(predicate, And)):
        return found
    tied = [outcome(one) for one in _tied(predicate, view, index)]
    return found if not tied or any(one.is_met for one in tied) else tied[-1]


def _tied(predicate: And, view: TraceView, index: int) -> list[Predicate]:
    """`the same f and g as T` are of one call to T: those parts, for each such call in turn."""
    shared = {
        one: one.condition.other
        for one in predicate.parts
        if isinstance(one, Clause) and isinstance(one.condition, conditions.Compared)
        if one.condition.gap is None and not one.negated and "*" not in one.path
    }
    sources = {other._replace(path=()) for other in shared.values()}
    # Two fields that are each some call's `id` are not the same call's.
    if len(sources) != 1 or len({other.path for other in shared.values()}) < max(len(shared), 2):
        return []
    [source] = sources
    if not source.tool or source.position or source.source not in ("arguments", "earlier", "later"):
        return []
    return [
        all_of(
            one._replace(condition=conditions.Compared(other._replace(position=position)))
            for one, other in shared.items()
        )
        for position, _ in enumerate(provenance.referred(source, view, index), 1)
    ]


def may_hold(predicate: Predicate, view: TraceView, index: int) -> bool:
    """For upper bounds and prohibitions, in which a doubtful call is not taken to be harmless."""
    return (
        not is_readable(view.calls[index])
        or not apply(negation(predicate), view, index, forbids=True).is_met
    )


def examine(
    clause: Clause, root: Any, view: TraceView, index: int | None = None, forbids: bool = False
) -> Finding:
    """The place that decides a clause. Of several that miss a search, it is the closest."""
    every = clause.needs_every_element
    findings: list[Finding] = []
    for path, value in _places(clause.path, root, view, index):
        try:
            is_met = _holds(clause, path, value, root, view, index, forbids)
        except CannotGradeError:
            if every and not all(one.is_met for one in findings):
                continue  # An earlier element has decided it.
            raise
        findings.append(Finding(clause, path, value, is_met))
        if is_met and not every:
            return findings[-1]
    if len(findings) == 1:
        return findings[0]
    if not every:
        return min(findings, key=lambda one: distance(one, view))
    first, *others = [one for one in findings if not one.is_met] or findings
    return first._replace(alike=tuple(one.path for one in others))


def _holds(
    clause: Clause,
    path: FieldPath,
    value: Any,
    root: Any,
    view: TraceView,
    index: int | None,
    forbids: bool,
) -> bool:
    if value is NoValue.MISSHAPEN:
        return False
    is_missing = value is NoValue.MISSING or value is None
    if (
        is_missing
        and clause.path
        and clause.condition != FRUITLESS
        and clause.condition not in OF_ANSWER
    ):
        return clause.negated and _may_be_missing(clause, path, root, view, index, forbids)
    if isinstance(clause.condition, conditions.Meets):
        inner = clause.condition.predicate
        examine_part = partial(examine, root=value, view=view, forbids=True)
        return combine(negation(inner) if clause.negated else inner, examine_part).is_met
    if isinstance(clause.condition, conditions.Items):
        return isinstance(value, list) and _has_items(clause, clause.condition, value, view)
    if (met := meets(clause, value, view, index)) is None:
        return clause.negated and clause.path == (ANY_ARGUMENT,)
    return met is not clause.negated


def _has_items(clause: Clause, items: conditions.Items, found: list[Any], view: TraceView) -> bool:
    """A doubtful element counts against an upper bound, and not towards a lower one."""
    inner, count = items

    def meeting(predicate: Predicate) -> int:
        elements = found if count else found[-1:]
        parts = (partial(examine, root=one, view=view, forbids=True) for one in elements)
        return sum(combine(predicate, part).is_met for part in parts)

    if count is None:
        return meeting(negation(inner) if clause.negated else inner) == 1
    possible = range(meeting(inner), len(found) - meeting(negation(inner)) + 1)
    return bool(possible) and all(count.allows(n) != clause.negated for n in possible)


def _places(
    path: FieldPath, root: Any, view: TraceView, index: int | None
) -> list[tuple[FieldPath, Any]]:
    if index is None or (path and path[0] not in _OF_THE_CALL):
        return resolve(root, path)
    call = view.calls[index]
    if not path:
        return [((), {} if root is None else root)]
    if path[0] == TOOL_NAME:
        return [(path, call.tool)]
    if path[0] == ANY_ARGUMENT:
        scalars = [(at, value) for at, value in places(root) if not isinstance(value, list)]
        return scalars or [(path, NoValue.MISSING)]
    if not (call.is_answered or call.invalid):
        raise CannotGradeError(f"the log does not keep the result of {call.tool}.")
    return resolve({RESULT: call.error or provenance.result_of(call)}, path)


def _may_be_missing(
    clause: Clause, path: FieldPath, root: Any, view: TraceView, index: int | None, forbids: bool
) -> bool:
    """A negative holds of a missing field, unless the field's name may be wrong."""
    if path[0] in (ANY_ARGUMENT, RESULT) or clause.path[0] == ANY_ARGUMENT:
        return True
    if index is not None and _is_declared(view.calls[index].tool, clause.path, view):
        return True
    roots = (
        [root]
        if index is None
        else [view.calls[n].params for n in view.calls_to(view.calls[index].tool)]
    )
    if any(value is not NoValue.MISSING for one in roots for _, value in resolve(one, clause.path)):
        return True
    if clause.path == ("error",) and index is not None and view.calls[index].error is not None:
        raise CannotGradeError("error is no argument here. For the answer, write `T succeeded`.")
    for depth, part in enumerate(clause.path):
        holders = (value for one in roots for _, value in resolve(one, clause.path[:depth]))
        keys = [str(key) for holder in holders if isinstance(holder, dict) for key in holder]
        if part not in keys and (meant := next((key for key in keys if _is_near(part, key)), None)):
            raise CannotGradeError(f"nothing here is named {part}. Did you mean {meant}?")
    return forbids or clause.condition in (PRESENT, FILLED)


def _is_near(typed: str, key: str) -> bool:
    is_cut_short = (
        len(typed) > 2
        and key.lower().startswith(typed.lower())
        and len(name_words(key)) == len(name_words(typed))
    )
    return is_slip(typed, key) or is_cut_short or key.lower() == f"{typed.lower()}_id"


def _is_declared(tool: str, path: FieldPath, view: TraceView) -> bool:
    for declared in view.suite.tools_for(view.case) or ():
        if short_name(declared.name) == short_name(tool):
            try:
                parent = SchemaView.of(declared.input_schema).at(path[:-1], tool)
            except UnknownFieldError:
                return False
            return path[-1] in parent.fields or (path[-1] == "*" and "array" in parent.types)
    return False


def distance(finding: Finding, view: TraceView) -> float:
    """How far a miss is from passing. It only ranks the misses of one clause."""
    condition, found = finding.clause.condition, finding.value
    aim: Any = None
    if isinstance(condition, conditions.Equals):
        first = condition.values[0]
        if isinstance(found, str) and first.texts:
            return -sum(map(operator.eq, fold_text(found), fold_text(first.texts[0])))
        aim = first.data
    elif isinstance(condition, conditions.Near):
        aim = condition.target
    elif isinstance(condition, conditions.Timed) and (off := _time_off(condition, found, view)):
        return abs(off.total_seconds())
    number, aim = exact_number(found), exact_number(aim)
    if number is not None and aim is not None:
        return abs(float(number) - float(aim))
    return math.inf if is_blank(found) else 1e300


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
            )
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


def _time_off(condition: conditions.Timed, found: Any, view: TraceView) -> timedelta | None:
    wanted, moment = windows.window(condition, view.clock), times.instant(found, view.clock.zone)
    if not isinstance(wanted, windows.Window) or moment is None:
        return None
    return moment - (wanted.first if moment < wanted.first else min(moment, wanted.last))


def _expected_time(finding: Finding, condition: conditions.Timed, view: TraceView) -> str:
    wanted = f"a time {verb_phrase(finding.clause, view.clock).removeprefix('is ')}"
    if off := _time_off(condition, finding.value, view):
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


def marks(findings: list[Finding], index: int) -> tuple[tuple[int, str], ...]:
    """See Verdict.marks."""
    found = {
        (index, "" if path and path[0] in _OF_THE_CALL else dotted(path)): None
        for one in findings
        for path in (one.path, *one.alike)
    }
    return tuple(found)
