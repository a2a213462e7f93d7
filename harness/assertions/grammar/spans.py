"""How far apart two fields of one call are: `the gap between f and g`, `lasts an hour`."""

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import PLAIN, moods
from harness.assertions.grammar.names import ends_of_span
from harness.assertions.grammar.time_conditions import gaps
from harness.assertions.syntax.conditions import Compared, Predicate, Reference
from harness.assertions.syntax.english import last_name, singular
from harness.assertions.syntax.logic import any_of, negation
from harness.assertions.syntax.vocabulary import Field

_GAP = "gap|difference|time|duration|span|interval|window|period|range|length|stay"


def field_pairs(cursor: Cursor, at: int, tools: Tools) -> Parses[tuple[Field, Field]]:
    """`from f to g`, `between f and g`, `(f to g)`."""
    is_bracketed = cursor.words[at] == "("
    start = cursor.skip(at + is_bracketed, "[,] [measured|going] (from|between|by) [the|its]")
    for first, middle in names.fields(cursor, start, tools, ()) if start > at else ():
        link = cursor.take(middle, "(to|and|until|through) [the|its]")
        for last, end in names.fields(cursor, link, tools, ()) if link else ():
            is_closed = not is_bracketed or cursor.words[end] == ")"
            if first.is_certain and last.is_certain and is_closed:
                yield (first, last), end + is_bracketed


def gap_clauses(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`the gap between f and g is at most 2 hours`, `g minus f is 5`."""
    pairs = []
    if start := cursor.take(at, f"[the] [time|date] ({_GAP})"):
        is_signed = cursor.words[start] != "between"
        pairs += [(*pair, is_signed, end) for pair, end in field_pairs(cursor, start, tools)]
    for last, middle in names.fields(cursor, at, tools, ()) if "minus" in cursor.words else ():
        for first, end in names.fields(cursor, middle + 1, tools, ()):
            pairs += [(first, last, True, end)] if cursor.words[middle] == "minus" else []
    opener = cursor.skip(at, "there (is|are|should be|must be)|leave~|allow~|has|have")
    for gap, middle in gaps(cursor, cursor.skip(opener, f"a ({_GAP}) of"), Field(())):
        for (first, last), end in field_pairs(cursor, cursor.skip(middle, "pass~|elapse~"), tools):
            if cursor.words[cursor.skip(middle, "pass~|elapse~")] == "between":
                yield (
                    Said(clause(last, Compared(Reference(None, first.path), gap)), PLAIN, last),
                    end,
                )
    for first, last, is_signed, middle in pairs:
        for mood, verb in moods(cursor, middle):
            for gap, end in gaps(cursor, cursor.skip(verb, "=|equal~|span~|cover~|last~"), last):
                other = Reference(None, first.path)
                found = clause(last, Compared(other, gap, None if is_signed else "distance"))
                yield Said(negation(found) if mood.negated else found, mood, last), end


def lasting(cursor: Cursor, at: int, tools: Tools) -> Parses[Predicate]:
    """`lasts 45 minutes`, `covers at most 7 days from f to g`, `is 2 hours long`."""
    verb = cursor.take(at, f"(last~|span~|cover~|take~|run~ for) [for] [a ({_GAP}) of]|for")
    # `is a 30-minute meeting`
    verb = verb or (
        at + 1 if cursor.words[at] in ("a", "an") and "-" in cursor.words[at + 1] else 0
    )
    if not tools or not (verb or "long" in cursor.words[at:]):
        return
    fields = cursor.vocabulary.own_fields(tools)
    lengths = [f for f in fields if f.types == {"number"} and "duration" in last_name(f.path)]
    for field in lengths if len(lengths) == 1 and cursor.words[at] != "for" else ():
        for bounds, end in quantities.bounds(cursor, verb or at, field):
            if (
                quantities.SECONDS.get(singular(cursor.words[end - 1]))
                or cursor.words[end - 1] == "half"
            ):
                found = any_of([clause(field, bounds), *_by_ends(cursor, verb or at, end, tools)])
                yield from [(found, after)] if (after := _long(cursor, end, verb)) else ()
    for gap, middle in gaps(cursor, verb or at, Field(())):
        if not (after := _long(cursor, middle, verb)):
            continue
        pairs = list(field_pairs(cursor, after, tools))
        implied = None if lengths else ends_of_span(cursor, tools)
        # From one date to another, people count the days with the last or without it.
        is_clear = implied and (
            _has_clock(implied[0]) or cursor.words[middle - 1].startswith("night")
        )
        for (first, last), end in pairs + ([(implied, after)] if implied and is_clear else []):
            yield clause(last, Compared(Reference(None, first.path), gap)), end


def _by_ends(cursor: Cursor, at: int, end: int, tools: Tools) -> list[Predicate]:
    """The same length from a start and an end, which a call may give in place of a duration."""
    if not (ends := ends_of_span(cursor, tools)):
        return []
    found = (gap for gap, after in gaps(cursor, at, Field(())) if after == end)
    return [clause(ends[1], Compared(Reference(None, ends[0].path), gap)) for gap in found]


def _long(cursor: Cursor, at: int, verb: int) -> int:
    return (
        cursor.skip(at, "long|meeting|event|slot|session|appointment|window")
        if verb
        else cursor.take(at, "long")
    )


def _has_clock(field: Field) -> bool:
    return any(option.get("format") == "date-time" for option in field.shape.options)
