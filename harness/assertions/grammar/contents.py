"""What a text or a list holds: `contains V`, `starts with V`, `matches /re/`, `has 3 items`."""

import re
from decimal import Decimal
from typing import Literal

from harness.assertions.grammar import complements, counting, cued, literals, names, quantities
from harness.assertions.grammar.clauses import case_rule, clause
from harness.assertions.grammar.comparisons import sameness
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.literals import PERSON
from harness.assertions.grammar.references import references
from harness.assertions.grammar.searching import searches
from harness.assertions.grammar.values import equalities, nothing_else
from harness.assertions.syntax.conditions import (
    PRESENT,
    Compared,
    Contains,
    Equals,
    HasKeys,
    Is,
    Matches,
    Predicate,
    SameItems,
    Size,
    Timed,
)
from harness.assertions.syntax.english import FUNCTION_WORDS, KINDS_OF_THING, last_name, singular
from harness.assertions.syntax.logic import as_rule, negation
from harness.assertions.syntax.vocabulary import Field

_EDGES: Phrases[Literal["start", "end"]] = Phrases(
    {"(the|a) prefix [of]": "start", "(the|a|an) (suffix|[file] extension) [of]": "end"}
)
_CHARACTERS = Phrases(
    {
        "digits": "digits",
        "letters": "letters",
        "(uppercase|capital) letters": "capitals",
        "letters and (digits|numbers)|alphanumeric characters": "alphanumeric",
    }
)
TELLS_USER = (
    f"(tell~|give~|show~|warn~|remind~) the ({PERSON}) [that]|let~ the (user"
    "|customer) know [that]"
    f"|inform~ the ({PERSON}) (of|that)"
)
_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": ".*", "?": "."}


def patterns(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """What follows `matches`."""
    start = cursor.skip(at, "[the|a] (regex|regexp|pattern|regular expression|regex pattern)")
    kind, content, first, last = cursor.tokens[start]
    if kind in ("quoted", "backticks"):
        typed = cursor.sentence[first + 1 : last - 1]
        if start > at or re.search(r"^\^|\$$|\\[dws.]|\.[*+]|\[.+\]|\||\(\?|\{[\d,]+\}", typed):
            # JSON needs "\\d" where a person would write "\d".
            body = content if "\\\\" in typed else typed
            kind, content = "pattern", body if re.fullmatch(r"/.+/[a-z]*", body) else f"/{body}/"
    if kind == "pattern":
        ignore_case, end = case_rule(cursor, cursor.reach(start + 1))
        yield clause(field, Matches(content + "i" * bool(ignore_case))), end
    elif kind != "json" and "*" in str(content):
        # After a letter, a star could be a regular expression's.
        if not re.search(r"[^\W_]\*|[{\[]", content):
            parts = (
                _GLOB.get(one) or re.escape(one) for one in re.findall(r"\*\*/|\*\*|.", content)
            )
            glob = Matches(rf"/\A{''.join(parts)}\Z/s", f"wholly of the form {content}")
            yield clause(field, glob), cursor.reach(start + 1)
    elif cursor.words[start].startswith("/"):
        what = "`matches` takes one regular expression, between slashes."
        cursor.object(cursor.end, what, "Write it as /re/, with each bracket closed.")
    else:
        yield from (
            (p, end)
            for p, end in complements.described(cursor, start, field)
            if isinstance(getattr(p, "condition", None), Is)
        )
        for predicate, end in sameness(cursor, at, field) if start == at else ():
            # `matches budget` could ask for less than equality.
            if (
                kind != "word"
                or not isinstance(getattr(predicate, "condition", None), Equals)
                or not cursor.words[at].isalpha()
            ):
                yield predicate, end


def contents(cursor: Cursor, at: int, field: Field, negated: bool) -> Parses[Predicate]:
    """What follows `contains` or `has`."""
    if field.is_prose and (titles := list(cued.headings(cursor, at))):
        yield from ((clause(field, one), end) for one, end in titles)
        return
    sized = list(complements.sizes(cursor, at, field))
    yield from sized
    start = cursor.take(at, "[a] length [of]")
    if start and (measured := list(lengths(cursor, start, field))):
        yield from measured
        return
    if end := cursor.take(at, "[any|no] (duplicates|duplicate (items|values|entries))"):
        yield clause(field, Is("distinct"), cursor.words[at] != "no"), end
        return
    noun = cursor.take(at, "any|a|an|the same") if field.is_list and negated else 0
    if noun and (end := cursor.take(noun + 1, "twice|more than once")):
        own = {*map(singular, last_name(field.path))}
        if singular(cursor.words[noun]) in own or cursor.take(noun, names.ELEMENT):
            yield clause(field, Is("distinct"), True), end
            return
    if start := cursor.take(at, "[any|no] (duplicate|repeated)"):
        for inner, end in names.fields(cursor, start, field.tools, ()):
            if inner.is_certain and inner.path[: len(field.path)] == field.path:
                yield clause(inner, Is("distinct"), cursor.words[at] != "no"), end
    if edge := cursor.pick(at, _EDGES):
        yield from searches(cursor, edge[1], field.element, edge[0], negated)
        return
    start = cursor.take(at, "[a|the] (time [of day]|date) of") if field.is_time else 0
    if start and (found := literals.moment(cursor, start)):
        yield clause(field, Timed("at", found[0])), found[1]
        return
    yield from _formatted(cursor, at, field)
    if field.may_be("string"):
        yield from (
            (clause(field, one), end) for one, end in cued.occurrences(cursor, at, field, negated)
        )
    if field.path and cursor.words[at] == "an" and (domains := list(cued.endings(cursor, at))):
        which = field.element._replace(elements="any") if field.is_list else field
        for ending, end in domains:
            yield clause(which, Contains(literals.quoted(ending), "end", True)), end
        return
    if end := cursor.take(at, "a value"):
        yield clause(field, PRESENT), end
    if (cursor.words[at - 1] == "have" or cursor.words[at - 1] == "has") and (
        start := cursor.take(at, "the value")
    ):
        yield from equalities(cursor, start, field)
        return
    if start := cursor.take(at, "a|an|some|something|text"):
        # The words before `matching` only say what the pattern is of.
        for link in range(start, min(start + 4, cursor.end)):
            if (pattern := cursor.take(link, "matching|that matches")) and all(
                word not in FUNCTION_WORDS for word in cursor.words[start:link]
            ):
                yield from _part_matching(cursor, pattern, field, negated)
    keyed = list(_keys(cursor, at, field))
    yield from keyed
    is_record = (
        field.shape.elements.fields
        and field.is_list
        and any(
            one.is_certain for one, _ in names.fields(cursor, at, field.tools, field.element.path)
        )
    )
    if sized or keyed or is_record or field.types == {"object"}:
        return
    if start := cursor.take(at, "no [mention of|reference to]|neither|none of|nothing about"):
        yield from (
            (negation(p), end) for p, end in searches(cursor, start, field, "anywhere", True)
        )
    elif cursor.take(at - 1, "(say~|read~) exactly") and cursor.tokens[at + 1].kind == "quoted":
        yield from equalities(cursor, at, field)
    elif start := cursor.take(at, "only|exactly|just|nothing (but|other than|except|besides)"):
        yield from only_these(cursor, start, field)
    else:
        yield from searches(cursor, at, field, "anywhere", negated)
        for predicate, end in (
            only_these(cursor, at, field) if field.is_list and not negated else ()
        ):
            if after := nothing_else(cursor, end, field):
                yield predicate, after


def _part_matching(cursor: Cursor, at: int, field: Field, negated: bool) -> Parses[Predicate]:
    """The end of `contains a line matching …`. It is the part that matches, and not the whole."""
    if field.is_list:
        yield from patterns(cursor, at, field.element._replace(elements="any"))
        return
    for predicate, end in patterns(cursor, at, field):
        match getattr(predicate, "condition", None):
            case Matches(_, ""):
                yield predicate, end
            case Equals() if cursor.tokens[at].kind in ("quoted", "backticks"):
                yield from searches(cursor, at, field, "anywhere", negated)


def _formatted(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`a ticket number of the form INC- followed by four digits`, somewhere in a text."""
    digits = (
        re.fullmatch(r"(\d{1,3})-digit", cursor.words[at + 1])
        if cursor.words[at] in ("a", "an", "any")
        else None
    )
    if digits and not field.is_list and (end := cursor.take(at + 2, "number|code")):
        # A long number is written in groups.
        gap = "[ -]?" if int(digits[1]) > 8 else ""
        pattern = rf"/(?<!\d)\d(?:{gap}\d){{{max(int(digits[1]) - 1, 0)}}}(?!\d)/"
        yield clause(field, Matches(pattern)), end
    start = at
    for link in range(at + 2, at + 4) if cursor.words[at] in ("a", "an") else ():
        is_noun = singular(cursor.words[link - 1]) in KINDS_OF_THING
        start = (is_noun and cursor.take(link, "(of|in) the (form|format)")) or start
    for pattern, end in cued.format_parts(cursor, start) if not field.is_list else ():
        yield clause(field, Matches(rf"/(?<!\w){pattern}(?!\w)/")), end


def lengths(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """A count that is the field's length, with or without a unit."""
    yield from complements.sizes(cursor, at, field)
    for count, end in counting.counts(cursor, at):
        yield clause(field, Size("length", count)), end
    sign, start = cursor.pick(at, quantities.SIGNS) or (
        "=",
        cursor.skip(at, "match~|the same as|equal to"),
    )
    for other, end in references(cursor, start, field):
        yield clause(field, Compared(other, quantities.bounded(sign, Decimal(0)), "length")), end


def only_these(
    cursor: Cursor, at: int, field: Field, *, is_subset: bool = False
) -> Parses[Predicate]:
    """What follows `contains only`."""
    if kind := cursor.pick(at, _CHARACTERS):
        yield clause(field.element, Is(kind[0])), kind[1]
    elif field.is_list:
        if start := cursor.take(at, f"({names.ELEMENT}) (from|among|out of) [:]"):
            at, is_subset = start, True
        for found, joiner, end in series(
            cursor, at, lambda n: literals.values(cursor, n, field.element)
        ):
            is_set = is_subset or joiner == "or"
            exact = as_rule(clause(field, SameItems(found)))
            yield clause(field.element, Equals(found)) if is_set else exact, end


def _keys(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    if not field.may_be("object"):
        return
    start = cursor.take(at, "[the|a] [json|top-level] (key|keys|field|fields|property|properties)")
    first = start or cursor.skip(at, "a|an|the")

    def key(n: int) -> Parses[tuple[str, ...]]:
        n += cursor.words[n] in ("a", "an") and cursor.words[n + 1] in field.shape.fields
        path = names.path(cursor, n)
        # `a phone number`
        end = (
            n
            + 1
            + (
                cursor.words[n] in field.shape.fields
                and cursor.words[n + 1] in ("number", "address")
            )
        )
        return [(path, end)] if path and cursor.words[n] not in ("and", "or", "the") else []

    for keys, joiner, end in series(cursor, first, key):
        after = end if start else cursor.take(end, "key|keys|field|fields|property")
        is_listed = all(one[0] in field.shape.fields for one in keys)
        if joiner not in ("or", "nor") and (after or is_listed):
            yield clause(field, HasKeys(keys)), after or end
