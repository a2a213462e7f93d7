"""Applying a predicate to a call, the reply or the state, and finding what decided it."""

import math
import operator
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from harness.assertions.checks import provenance
from harness.assertions.checks.trace_view import CannotGradeError, TraceView, is_readable
from harness.assertions.checks.values import meets
from harness.assertions.syntax import conditions, times, windows
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    FRUITLESS,
    OF_ANSWER,
    OF_THE_CALL,
    PRESENT,
    RESULT,
    TOOL_NAME,
    And,
    Clause,
    Predicate,
)
from harness.assertions.syntax.english import is_slip, name_words
from harness.assertions.syntax.logic import all_of, negation
from harness.assertions.syntax.values import is_blank
from harness.assertions.syntax.vocabulary import short_name
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath, places, resolve
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import NoValue, exact_number, fold_text

_BARE_DATE = lazy_regex(r"\d{4}-\d\d-\d\d")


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

    def examine_call(clause: Clause) -> Finding:
        return examine(clause, params, view, index, forbids)

    found = combine(predicate, examine_call)
    if not (found.is_met and isinstance(predicate, And)):
        return found
    tied = [combine(one, examine_call) for one in _tied(predicate, view, index)]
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
    if index is None or (path and path[0] not in OF_THE_CALL):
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
    elif isinstance(condition, conditions.Timed) and (off := time_off(condition, found, view)):
        return abs(off.total_seconds())
    number, aim = exact_number(found), exact_number(aim)
    if number is not None and aim is not None:
        return abs(float(number) - float(aim))
    return math.inf if is_blank(found) else 1e300


def time_off(condition: conditions.Timed, found: Any, view: TraceView) -> timedelta | None:
    """How far a time lies outside its window: negative where it is early."""
    wanted, moment = windows.window(condition, view.clock), times.instant(found, view.clock.zone)
    if not isinstance(wanted, windows.Window) or moment is None:
        return None
    # A day is late by whole days, and not by the time since the last one ended.
    if moment > wanted.last and _BARE_DATE.fullmatch(str(found)):
        return moment.date() - wanted.last.astimezone(moment.tzinfo).date()
    return moment - (wanted.first if moment < wanted.first else min(moment, wanted.last))
