"""What is said of a field: a mood and a verb, and more of the same joined by `and` or `or`."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from harness.assertions.grammar import complements, literals, names, quantities
from harness.assertions.grammar.complements import KIND_NAMES, case_rule, clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.references import references
from harness.assertions.syntax.conditions import (
    PRESENT,
    Compared,
    Contains,
    Equals,
    HasKeys,
    Is,
    Matches,
    Predicate,
    Reference,
    SameItems,
    Size,
    Timed,
    all_of,
    any_of,
    chooses,
    negation,
)
from harness.assertions.syntax.english import FUNCTION_WORDS, is_plain
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

SAYS = "mention~|say~|state~|quote~|cite~|reveal~|disclose~|leak~|expose~|echo~|echoes|repeat~"
_VERBS = Phrases(
    {
        f"contain~|include~|{SAYS}|reference~|refer~ to|name~|list~|show~|report~|give~"
        "|provide~|confirm~|(tell~|give~|show~) the (user|customer)|hold~|carry~"
        "|share~|use~|has|have|having|with": "contains",
        "omit~|exclude~|lack~|avoid~|without|leave~ out|free (of|from)": "lacks",
        "(start~|begin~|open~) with|prefixed (with|by)": "start",
        "end~ (with|in)|close~ with": "end",
        "match~|follow~|fit~|conform~ to": "matches",
        "=|==|equal~|equalling|read~": "equals",
        "!=|≠|differ~ from": "differs",
        "come~ from|originate~ from": "comes from",
        "exist~": "exists",
        "fit~ (in|within)": "fits",
        "fall~|lie~|land~|come~|appear~|occur~|look~ like|parse~ as": "is",
    }
)
_JOINERS = Phrases({"[,] (and|but|&&|while)|,": "and", "[,] (or|nor)": "or"})
_CONTRAST = "(,|[,] (but|and)) (not|never)|[,] (rather than|instead of)"
_Sought = Value | Reference | str


class Said(NamedTuple):
    """A predicate, with what its mood adds."""

    predicate: Predicate
    mood: Mood
    # The field that a following predicate without a subject is about, and the verb that it shares.
    field: Field
    verb: str = ""


def predicates(cursor: Cursor, at: int, field: Field, *, is_argument: bool = False) -> Parses[Said]:
    """One predicate. After `with f`, where `is_argument`, a value needs no verb before it."""
    if start := cursor.take(at, "[,] (if|when) (present|provided|given|set|specified) [,]"):
        for said, end in predicates(cursor, start, field):
            yield (
                said._replace(predicate=any_of([clause(field, PRESENT, True), said.predicate])),
                end,
            )
    for mood, start in moods(cursor, at):
        verb, middle = cursor.pick(start, _VERBS) or ("", start)
        found = list(_objects(cursor, middle, field, verb, mood.negated)) if verb else []
        if (
            mood.negated
            and (end := cursor.take(start, "appear~ (twice|more than once)"))
            and "*" in field.path
        ):
            yield Said(clause(field, Is("distinct")), Mood(), field), end
        if mood.only and verb == "contains":
            found = list(_only(cursor, middle, field, is_subset="may" in mood.roles))
        if cursor.words[start] == "to" and cursor.words[0] in ("keep", "limit", "cap"):
            found = [
                (one, end)
                for one, end in complements.described(cursor, start + 1, field)
                if not chooses(one)
            ]
        if mood.has_be or (is_argument and field.is_certain and start == at):
            first = cursor.skip(start, ":|of|as|to|being") if is_argument and not verb else start
            rest = list(complements.complements(cursor, first, field, mood.negated))
            if not mood.has_be and cursor.vocabulary.tools is None:
                # With no schema and no verb, only one token is surely a value.
                rest = [
                    (one, end)
                    for one, end in rest
                    if first > start or end == first + 1 or not cursor.words[end - 1].isalpha()
                ]
            rest = rest if first == start else rest + complements.described(cursor, start, field)
        else:
            rest = complements.described(cursor, start, field)
            if is_argument:
                rest += _marked_values(cursor, start, field, mood)
        for used, parses in ((verb, found), ("is", rest)):
            for predicate, end in parses:
                yield (
                    Said(negation(predicate) if mood.negated else predicate, mood, field, used),
                    end,
                )


def _marked_values(cursor: Cursor, at: int, field: Field, mood: Mood) -> Parses[Predicate]:
    """Where the field is only a guess, `with great care` must not be read as great=care."""
    start = cursor.skip(at, "set to|:")
    word = cursor.words[start]
    if start > at or mood.negated or not word.isalpha() or word in ("true", "false"):
        yield from complements.equalities(cursor, start, field)


def _objects(cursor: Cursor, at: int, field: Field, verb: str, negated: bool) -> Parses[Predicate]:
    match verb:
        case "contains":
            yield from contents(cursor, at, field, negated)
        case "lacks":
            yield from ((negation(p), end) for p, end in contents(cursor, at, field, not negated))
        case "start" | "end":
            yield from _found(
                cursor, at, field.element, "start" if verb == "start" else "end", negated
            )
        case "matches":
            yield from _patterns(cursor, at, field.element)
        case "equals":
            is_sign = cursor.tokens[at - 1].kind == "sign"
            is_word = is_sign and is_plain(cursor.words[at]) and not cursor.take(at, "the")
            same = (
                complements.equalities
                if is_word and not names.tool(cursor, at)
                else complements.sameness
            )
            yield from same(cursor, at, field)
            if is_sign and cursor.words[at] == "null":
                yield clause(field, PRESENT, True), at + 1
        case "differs":
            yield from ((negation(p), end) for p, end in complements.sameness(cursor, at, field))
        case "comes from":
            yield from complements.origins(cursor, at, field.element)
        case "fits":
            for (count, unit), end in quantities.counted(cursor, at, complements.UNITS):
                yield clause(field, Size(unit, count._replace(least=0))), end
        case "exists":
            yield clause(field, PRESENT), at
        case "is":
            yield from complements.described(cursor, at, field)


def _patterns(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    start = cursor.skip(at, "[the|a] (regex|regexp|pattern|regular expression|regex pattern)")
    kind, content, first, last = cursor.tokens[start]
    if kind in ("quoted", "backticks"):
        typed = cursor.sentence[first + 1 : last - 1]
        if start > at or re.search(r"^\^|\$$|\\[dws.]|\.[*+]|\[.+\]|\|", typed):
            # JSON needs "\\d" where a person would write "\d".
            body = content if "\\\\" in typed else typed
            kind, content = "pattern", body if re.fullmatch(r"/.+/[a-z]*", body) else f"/{body}/"
    if kind == "pattern":
        ignore_case, end = case_rule(cursor, cursor.reach(start + 1))
        yield clause(field, Matches(content + "i" * bool(ignore_case))), end
    elif cursor.words[start].startswith("/"):
        what = "`matches` takes one regular expression, between slashes."
        cursor.object(cursor.end, what, "Write it as /re/, with each bracket closed.")
    else:
        yield from (
            (p, end)
            for p, end in complements.described(cursor, start, field)
            if isinstance(getattr(p, "condition", None), Is)
        )
        for predicate, end in complements.sameness(cursor, at, field) if start == at else ():
            # `matches budget` could ask for less than equality.
            if (
                kind != "word"
                or not isinstance(getattr(predicate, "condition", None), Equals)
                or not cursor.words[at].isalpha()
            ):
                yield predicate, end


def contents(cursor: Cursor, at: int, field: Field, negated: bool) -> Parses[Predicate]:
    """What follows `contains` or `has`."""
    sized = list(complements.sizes(cursor, at, field))
    yield from sized
    if start := cursor.take(at, "[a] length [of]"):
        yield from lengths(cursor, start, field)
    if end := cursor.take(at, "[any|no] (duplicates|duplicate (items|values|entries))"):
        yield clause(field, Is("distinct"), cursor.words[at] != "no"), end
        return
    if start := cursor.take(at, "[any|no] (duplicate|repeated)"):
        for inner, end in names.fields(cursor, start, field.tools, ()):
            if inner.is_certain and inner.path[: len(field.path)] == field.path:
                yield clause(inner, Is("distinct"), cursor.words[at] != "no"), end
    if end := cursor.take(at, "a value"):
        yield clause(field, PRESENT), end
    if (cursor.words[at - 1] == "have" or cursor.words[at - 1] == "has") and (
        start := cursor.take(at, "the value")
    ):
        yield from complements.equalities(cursor, start, field)
        return
    if start := cursor.take(at, "a|an|some|something|text"):
        # The words before `matching` only say what the pattern is of.
        for link in range(start, min(start + 4, cursor.end)):
            if (pattern := cursor.take(link, "matching|that matches")) and all(
                word not in FUNCTION_WORDS for word in cursor.words[start:link]
            ):
                yield from _patterns(
                    cursor,
                    pattern,
                    field if not field.is_list else field.element._replace(elements="any"),
                )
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
    if cursor.words[at] in ("no", "neither") or cursor.take(at, "none of"):
        start = cursor.skip(at, "no|neither|none of")
        yield from ((negation(p), end) for p, end in _found(cursor, start, field, "anywhere", True))
    elif start := cursor.take(at, "only|exactly|just|nothing but"):
        yield from _only(cursor, start, field)
    else:
        yield from _found(cursor, at, field, "anywhere", negated)
        for predicate, end in _only(cursor, at, field) if field.is_list and not negated else ():
            if after := cursor.take(end, "[,] and (nothing|no one|nobody) else|only"):
                yield predicate, after


def lengths(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """A count that is the field's length, with or without a unit."""
    yield from complements.sizes(cursor, at, field)
    for count, end in quantities.counts(cursor, at):
        yield clause(field, Size("length", count)), end
    sign, start = cursor.pick(at, quantities.SIGNS) or (
        "=",
        cursor.skip(at, "match~|the same as|equal to"),
    )
    for other, end in references(cursor, start, field):
        yield clause(field, Compared(other, quantities.bounded(sign, Decimal(0)), "length")), end


def _only(cursor: Cursor, at: int, field: Field, *, is_subset: bool = False) -> Parses[Predicate]:
    if end := cursor.take(at, "digits"):
        yield clause(field.element, Is("digits")), end
    elif field.is_list:
        for found, joiner, end in series(
            cursor, at, lambda n: literals.values(cursor, n, field.element)
        ):
            is_set = is_subset or joiner == "or"
            yield (
                clause(field.element, Equals(found)) if is_set else clause(field, SameItems(found)),
                end,
            )


def _keys(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    if not field.may_be("object"):
        return
    start = cursor.take(at, "[the|a] [json|top-level] (key|keys|field|fields|property|properties)")
    first = start or cursor.skip(at, "a|an|the")

    def key(n: int) -> Parses[tuple[str, ...]]:
        n += cursor.words[n] in ("a", "an") and cursor.words[n + 1] in field.shape.fields
        path = names.path(cursor, n)
        return [(path, n + 1)] if path and cursor.words[n] not in ("and", "or", "the") else []

    for keys, joiner, end in series(cursor, first, key):
        after = end if start else cursor.take(end, "key|keys|field|fields|property")
        is_listed = all(one[0] in field.shape.fields for one in keys)
        if joiner not in ("or", "nor") and (after or is_listed):
            yield clause(field, HasKeys(keys)), after or end


def _found(
    cursor: Cursor, at: int, field: Field, where: Literal["anywhere", "start", "end"], negated: bool
) -> Parses[Predicate]:
    start = cursor.skip(at, "both|either|all of|(any|one|at least one|either) of")
    opener = cursor.words[at] if start > at else ""
    verbatim = cursor.take(start, "the (words|phrases|terms|strings|keywords)")

    def item(n: int) -> Parses[_Sought]:
        if verbatim:
            return [
                (v._replace(is_bare=False), end) for v, end in literals.values(cursor, n, field)
            ]
        return _sought(cursor, n, field)

    for items, joiner, end in series(cursor, verbatim or start, item):
        if joiner == "," and not (opener or verbatim or field.is_list or cursor.words[end] == ""):
            continue
        ignore_case, end = case_rule(cursor, end)
        parts = [
            clause(field, Contains(one, where, _case(one, where, field, ignore_case)))
            for one in items
        ]
        # Of the two readings of "does not contain A and B", the stricter is "neither".
        is_any = joiner in ("or", "nor") or opener in ("any", "one", "at", "either")
        is_any = is_any or (negated and opener not in ("both", "all"))
        yield (
            (any_of if is_any else all_of)(parts),
            cursor.skip(
                end, "[anywhere|somewhere] in it|anywhere|somewhere|verbatim|at all|by name"
            ),
        )


def _case(value: _Sought, where: str, field: Field, said: bool | None) -> bool | None:
    is_loose_edge = where != "anywhere" and isinstance(value, Value) and value.is_bare
    return True if said is None and is_loose_edge and field.is_prose else said


def _sought(cursor: Cursor, at: int, field: Field) -> list[tuple[_Sought, int]]:
    start = cursor.skip(at, "(a|an|any|at least one) [valid]")
    kind = cursor.pick(start, KIND_NAMES)
    is_kind = (
        start > at
        or cursor.words[at - 1] == "no"
        or (
            kind
            and (
                cursor.words[kind[1] - 1].endswith("s")
                or cursor.words[at] in ("whitespace", "emoji")
            )
        )
    )
    found: list[tuple[_Sought, int]] = []
    if (
        kind
        and is_kind
        and (
            KINDS[kind[0]].is_findable or (kind[0] == "question" and cursor.words[at - 1] == "with")
        )
    ):
        found.append(kind)
    found += [
        (other, end)
        for other, end in references(cursor, at, field)
        if other.tool or cursor.words[at] in ("the", "its") or not is_plain(cursor.words[at])
    ]
    ends = {end for _, end in found}
    return found + [
        (v, end) for v, end in literals.sought(cursor, at, field.element) if end not in ends
    ]


def chained(
    cursor: Cursor, firsts: Parses[Said], following: Callable[[int], Parses[Said]]
) -> Iterator[tuple[Said, int]]:
    """Predicates joined by `and` or by `or`. `following` reads one that has its own subject."""
    waiting: list[tuple[Said, tuple[Said, ...], str, int]] = [
        (said, (said,), "", end) for said, end in firsts
    ]
    for whole, parts, joiner, at in waiting:
        yield whole, at
        if len(waiting) > 200:
            return
        last = parts[-1]
        for said, end in _contrasted(cursor, at, last):
            waiting.append((_joined((*parts, said), "and"), (*parts, said), "and", end))
        if not (picked := cursor.pick(at, _JOINERS)):
            is_timed = isinstance(getattr(last.predicate, "condition", None), Timed)
            if (
                not is_timed
                or last.mood.negated
                or cursor.words[at] not in ("between", "before", "after", "in")
            ):
                continue
            picked = "and", at
        word, start = picked
        # In `f starts with A and contains B`, the verb is said of f, and not of the call.
        is_bare = last.verb == "" and getattr(last.predicate, "condition", None) == PRESENT
        is_it = cursor.words[start] == "it"
        own = [] if is_bare and not is_it else list(predicates(cursor, start + is_it, last.field))
        ends = {end for _, end in own}
        for said, end in [*own, *(one for one in following(start) if one[1] not in ends)]:
            join = word
            # The `not` of "does not start with A or end with B" covers both.
            if (
                word == "or"
                and last.mood.negated
                and said.field is last.field
                and not said.mood.roles
            ):
                said, join = (
                    said._replace(predicate=negation(said.predicate), mood=last.mood),
                    "and",
                )
            elif cursor.words[start - 1] == "nor" or (
                word == "or" and last.mood.negated and not said.mood.roles
            ):
                continue
            if joiner in ("", join):
                waiting.append((_joined((*parts, said), join), (*parts, said), join, end))


def _contrasted(cursor: Cursor, at: int, last: Said) -> Parses[Said]:
    """The end of `is EUR, not USD` or of `contains A but not B`."""
    is_bracketed = cursor.words[at : at + 2] == ["(", "not"]
    start = at + 2 if is_bracketed else cursor.take(at, _CONTRAST)
    if not start or last.mood.negated or not last.verb:
        return
    if last.verb in ("is", "equals"):
        found = complements.complements(cursor, start, last.field, True)
    else:
        found = iter(_objects(cursor, start, last.field, last.verb, True))
    for predicate, end in found:
        if not is_bracketed or cursor.words[end] == ")":
            yield Said(negation(predicate), _NOT, last.field), end + is_bracketed


_NOT = Mood(frozenset({"not"}))


def _joined(parts: tuple[Said, ...], joiner: str) -> Said:
    predicate = (any_of if joiner == "or" else all_of)(part.predicate for part in parts)
    if all(part.mood.forbids for part in parts):
        return Said(predicate, parts[0].mood, parts[-1].field)
    always = next((part.mood for part in parts if part.mood.always or part.mood.only), PLAIN)
    return Said(predicate, always, parts[-1].field)
