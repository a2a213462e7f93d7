"""Whether a value meets a condition and, if it does not, what was expected."""

import json
import math
import operator
import re
from datetime import timedelta
from decimal import Context, Decimal
from typing import Any, NamedTuple, assert_never

from harness.assertions.checks import patterns, provenance, times
from harness.assertions.checks.trace_view import TraceView
from harness.assertions.syntax import conditions
from harness.assertions.syntax.values import is_blank, refuse_constant, show_value
from harness.core.results import FailurePattern
from harness.core.text import plural
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.values import NoValue, exact_number, fold_text, leaves

_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# Wide enough to add any two numbers that a sentence can hold without rounding.
_EXACT = Context(prec=10_000)
_PATTERNS: dict[type, FailurePattern] = {
    conditions.Timed: "time",
    conditions.ComesFrom: "invented_value",
    conditions.Grounded: "invented_value",
}


class Miss(NamedTuple):
    """How a value falls short of a condition."""

    expected: str
    # Lower is closer; it only ranks the misses of one condition.
    distance: float = math.inf


class Finding(NamedTuple):
    """One clause, applied to one call or document."""

    clause: conditions.Clause
    place: str
    value: Any
    miss: Miss | None

    def __str__(self) -> str:
        seen = f"{self.place} was {show_value(self.value)}".lstrip()
        return f"{seen}, expected {self.miss.expected}" if self.miss else seen

    @property
    def distance(self) -> float:
        return self.miss.distance if self.miss else 0

    @property
    def pattern(self) -> FailurePattern:
        condition = self.clause.condition
        if condition == conditions.Present() or (self.miss and is_blank(self.value)):
            return "missing_value"
        return _PATTERNS.get(type(condition), "wrong_value")


def examine(
    clause: conditions.Clause, root: Any, view: TraceView, index: int = 0, every: bool = False
) -> Finding:
    """The place that decides a clause: with `*`, one that passes, or the closest, or the first."""
    every = every or clause.needs_every
    findings = []
    for path, value in resolve(root, clause.path):
        finding = Finding(clause, dotted(path), value, _miss(clause.condition, value, view, index))
        if every == (finding.miss is not None):
            return finding
        findings.append(finding)
    return min(findings, key=operator.attrgetter("distance"))


def read_json(text: str) -> Any:
    """Raises ValueError, with the reason."""
    try:
        return json.loads(text, parse_constant=refuse_constant)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _miss(condition: conditions.Condition, value: Any, view: TraceView, index: int) -> Miss | None:
    match condition:
        case conditions.Equals():
            return _equals(condition, value)
        case conditions.Present(negated):
            is_met = value is not NoValue.MISSHAPEN and is_blank(value) == negated
            return None if is_met else Miss("no value" if negated else "a value")
        case conditions.Contains():
            return _contains(condition, value)
        case conditions.Timed():
            return _timed(condition, value, view)
        case conditions.Matches():
            return _matches(condition, value)
        case conditions.Compares() | conditions.Between() | conditions.Near():
            return _numeric(condition, exact_number(value))
        case conditions.HasItems():
            return _has_items(condition, value)
        case conditions.HasKeys():
            return _has_keys(condition, value)
        case conditions.IsJson():
            return _is_json(value)
        case conditions.ComesFrom():
            expected = provenance.unsourced(condition, value, view, index)
        case conditions.Grounded():
            expected = provenance.ungrounded(value, view, index)
        case _:
            assert_never(condition)
    return Miss(expected) if expected else None


def _equals(condition: conditions.Equals, found: Any) -> Miss | None:
    values, negated, ignore_case = condition
    is_equal = any(value.matches(found, ignore_case) for value in values)
    if is_equal and not negated:
        return None
    is_comparable = any(value.is_comparable(found) for value in values)
    if negated and is_comparable and not is_equal:
        return None
    listed = " or ".join(value.shown for value in values)
    if negated:
        return Miss(f"a value {'' if is_comparable else 'of the same type '}other than {listed}")
    if isinstance(found, str) and values[0].texts:
        return Miss(listed, -sum(map(operator.eq, fold_text(found), fold_text(values[0].texts[0]))))
    return Miss(listed, _gap(exact_number(found), exact_number(values[0].data)))


def _contains(condition: conditions.Contains, found: Any) -> Miss | None:
    value, negated, ignore_case = condition
    wanted = f"{'without' if negated else 'with'} {value.shown if value else 'a UUID'}"
    if isinstance(found, list):
        if value is None:
            has_it = any(re.search(_UUID, leaf) for leaf in leaves(found) if isinstance(leaf, str))
        elif found and _nesting(value.data) not in map(_nesting, found):
            return Miss(f"a list {wanted}, but its elements are of another type")
        else:
            has_it = any(value.matches(item, ignore_case) for item in found)
        return None if has_it != negated else Miss(f"a list {wanted}", 0)
    if not isinstance(found, str):
        return Miss(f"text or a list {wanted}")
    if value is None:
        start = uuid.start() if (uuid := re.search(_UUID, found)) else -1
    else:
        start = fold_text(found).find(fold_text(value.texts[0] if value.texts else value.source))
    if (start >= 0) != negated:
        return None
    excerpt = (
        f", but it has {show_value(found[max(0, start - 20) : start + 60])}" if start > 60 else ""
    )
    return Miss(f"text {wanted}{excerpt}", 0)


def _nesting(value: Any) -> type | None:
    return type(value) if isinstance(value, list | dict) else None


def _matches(condition: conditions.Matches, found: Any) -> Miss | None:
    wanted = f"text that {condition}"
    if not isinstance(found, str):
        return Miss(wanted)
    match = patterns.search(condition.pattern, found)
    if (match is not None) != condition.negated:
        return None
    return Miss(wanted if match is None else f"{wanted}, but {show_value(match)} does", 0)


def _numeric(
    condition: conditions.Compares | conditions.Between | conditions.Near, found: Decimal | None
) -> Miss | None:
    match condition:
        case conditions.Compares(sign, aim):
            is_met = found is not None and _SIGNS[sign](found, aim)
        case conditions.Between(aim, most):
            is_met = found is not None and aim <= found <= most
        case conditions.Near(tolerance, aim):
            least, most = _EXACT.subtract(aim, tolerance), _EXACT.add(aim, tolerance)
            is_met = found is not None and least <= found <= most
    wanted = f"a number {str(condition).removeprefix('is ')}"
    return None if is_met else Miss(wanted, _gap(found, aim))


def _gap(found: Decimal | None, aim: Decimal | None) -> float:
    return math.inf if found is None or aim is None else abs(float(found) - float(aim))


def _has_items(condition: conditions.HasItems, found: Any) -> Miss | None:
    wanted = condition.size.of("item")
    if not isinstance(found, list):
        return Miss(f"a list of {wanted}")
    if condition.size.allows(len(found)):
        return None
    return Miss(f"{wanted}, not {len(found)}", abs(len(found) - condition.size.least))


def _has_keys(condition: conditions.HasKeys, found: Any) -> Miss | None:
    if not isinstance(found, dict):
        return Miss(f"an object that {condition}")
    lacking = [
        dotted(key)
        for key in condition.keys
        if any(isinstance(value, NoValue) for _, value in resolve(found, key))
    ]
    wanted = f"{plural(len(lacking), 'more key')}: {', '.join(lacking)}"
    return Miss(wanted, len(lacking)) if lacking else None


def _is_json(found: Any) -> Miss | None:
    if not isinstance(found, str):
        return Miss("text that is valid JSON")
    try:
        read_json(found)
    except ValueError as error:
        reason = "it is in a code fence" if found.lstrip().startswith("```") else error
        return Miss(f"valid JSON ({reason})", 0)
    return None


def _timed(condition: conditions.Timed, found: Any, view: TraceView) -> Miss | None:
    zone = view.case.timezone
    first, last, anchor = times.window(condition, view.case.now, zone)
    moment = times.instant(found, zone)
    if moment and first <= moment <= last:
        return None
    wanted = f"a time {str(condition).removeprefix('is ')}"
    if not condition.when[:4].isdigit():
        wanted += f" ({anchor.isoformat()})"
    if moment is None:
        return Miss(wanted if is_blank(found) else f"{wanted}, but it is not a full date and time")
    off, side = (first - moment, "early") if moment < first else (moment - last, "late")
    return Miss(f"{wanted}: it is {_length(off)} too {side}", off.total_seconds())


def _length(span: timedelta) -> str:
    minutes, seconds = divmod(max(1, round(span.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    parts = zip((hours // 24, hours % 24, minutes, seconds), "dhms", strict=True)
    return " ".join([f"{amount:,}{unit}" for amount, unit in parts if amount][:2])
