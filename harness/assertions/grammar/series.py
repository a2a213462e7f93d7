"""A tool's calls as a series: values that rise or fall, are spaced out, or do not overlap."""

from decimal import Decimal

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.clauses import Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.names import ends_of_span
from harness.assertions.grammar.spans import field_pairs
from harness.assertions.grammar.time_conditions import apart, gaps
from harness.assertions.syntax.conditions import Compared, Is, Overlaps, Predicate, Range, Reference
from harness.assertions.syntax.logic import all_of
from harness.assertions.syntax.vocabulary import Field

_TRENDS = Phrases(
    {
        "[strictly] (increase~|increment~|go~ up|rise~|grow~)|(keep|keeps) (increasing|rising"
        "|going up)"
        "|strictly ascending|in strictly (increasing|ascending) order|get~ (later|higher)": ">",
        "[strictly] (decrease~|go~ down|drop~|shrink~)|(keep|keeps) (decreasing|falling|going down)"
        "|strictly descending|in strictly (decreasing|descending) order|go~ backwards": "<",
        "non-decreasing|in (ascending|chronological|non-decreasing) order|ascending": ">=",
        "non-increasing|in (descending|non-increasing) order|descending": "<=",
        "in increasing order": ">",
        "in decreasing order": "<",
    }
)
_CALL_TO_CALL = (
    "(across|between|over|in) [the|all] [successive|consecutive] calls|(with|on) (each"
    "|every) [successive|consecutive|new|subsequent] call"
    "|from (each|one) call to the next|from call to call|(each|every) time"
)


def trends(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`increases from call to call`, `at least 2 hours apart`, said of one field."""
    yield from _by_day(cursor, at, field)
    if picked := cursor.pick(at, _TRENDS):
        # `in ascending order` is a kind that a list can be of.
        is_kind = cursor.words[at] == "in" and picked[1] == at + 3 and _is_in_list(field)
        if not is_kind and (trend := _trend(field, picked[0])):
            yield trend, cursor.skip(picked[1], _CALL_TO_CALL)
            start = cursor.take(picked[1], "by") if picked[0] in ("<", ">") else 0
            for step, end in gaps(cursor, start, field) if start and not _is_in_list(field) else ():
                previous = Reference(field.tools[0], field.path, "previous")
                by = clause(field, Compared(previous, step.scaled(1 if picked[0] == ">" else -1)))
                yield by, cursor.skip(end, _CALL_TO_CALL)
    if "apart" in cursor.words or "other" in cursor.words or "another" in cursor.words:
        yield from _spaced(cursor, at, field)


def _by_day(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`on the same day` or `on a different day`, of all of a tool's calls."""
    picked = cursor.pick(at, _DAYS) if field.is_time and len(field.tools) == 1 else None
    if (
        picked
        and cursor.words[picked[1]] not in ("as", "than", "from")
        and "and" not in cursor.words
    ):
        same = Compared(
            Reference(field.tools[0], field.path, "others"), Range(Decimal(0), Decimal(0)), "day"
        )
        yield clause(field, same, picked[0]), picked[1]


_DAYS = Phrases(
    {
        "[fall~] on the same (day|date)": False,
        "[fall~] on (a different (day|date)|different (days|dates))": True,
    }
)


def _is_in_list(field: Field) -> bool:
    return field.is_list or "*" in field.path


def _trend(field: Field, sign: str) -> Predicate | None:
    if _is_in_list(field):
        order = clause(field, Is("ascending" if ">" in sign else "descending"))
        return order if "=" in sign else all_of([order, clause(field, Is("distinct"))])
    if len(field.tools) != 1 or not field.is_certain or field.path[0].startswith("<"):
        return None
    previous = Reference(field.tools[0], field.path, "previous")
    return clause(field, Compared(previous, quantities.bounded(sign, Decimal(0))))


def _spaced(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    if len(field.tools) != 1 or _is_in_list(field) or field.path[0].startswith("<"):
        return
    for gap, end in apart(cursor, cursor.skip(at, "spaced|scheduled|set"), field):
        is_pairwise = {"two", "other", "another"} & {*cursor.words} or gap.high is None
        is_pairwise = is_pairwise and not {"consecutive", "successive"} & {*cursor.words}
        other = Reference(field.tools[0], field.path, "others" if is_pairwise else "previous")
        yield clause(field, Compared(other, gap, "distance")), end


def sorted_by(cursor: Cursor, at: int, tools: Tools, under: tuple[str, ...]) -> Parses[Predicate]:
    """`sorted by f`, `in descending order of f`, said of calls or of a list's elements."""
    start = cursor.take(at, "[made|listed] (sorted|ordered) by [the|their]")
    sign = ">="
    if (picked := cursor.pick(cursor.skip(at, "made|listed|sorted"), _TRENDS)) and not start:
        sign, start = picked[0], cursor.take(picked[1], "(of|by) [the|their]")
    for field, end in names.fields(cursor, start, tools, under) if start else ():
        order = cursor.pick(cursor.skip(end, ","), _TRENDS)
        if field.is_certain and (trend := _trend(field, order[0] if order else sign)):
            yield trend, order[1] if order else end


def of_series(cursor: Cursor, at: int, tools: Tools) -> Parses[Predicate]:
    """What calls can be said to do together: `overlap`, `be an hour apart`, `be sorted by f`."""
    if len(tools) != 1:
        return
    yield from sorted_by(cursor, at, tools, ())
    if end := cursor.take(
        at, "(overlap~|overlapping|clash~) [[with] (each other|one another)] [in time]"
    ):
        if implied := ends_of_span(cursor, tools):
            yield clause(implied[0], Overlaps(implied[1].path)), end
        for (first, last), after in field_pairs(cursor, end, tools):
            yield clause(first, Overlaps(last.path)), after
    if (ends := ends_of_span(cursor, tools)) and "day" in cursor.words[at:]:
        yield from _by_day(cursor, at, ends[0])
    if "apart" in cursor.words or "other" in cursor.words:
        moments = [one for one in cursor.vocabulary.own_fields(tools) if one.is_time]
        yield from _spaced(cursor, at, moments[0]) if len(moments) == 1 else ()
