"""Statements about the fields of calls, their totals and their outcomes."""

from collections.abc import Iterator

from harness.assertions.grammar import arguments, names, quantities
from harness.assertions.grammar.arguments import (
    ALL_ARGUMENTS,
    ELEMENT,
    ELEMENTS,
    Tools,
    field_clauses,
)
from harness.assertions.grammar.calls import fields_of, subjects
from harness.assertions.grammar.complements import clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.order import AGENT, OUTCOMES
from harness.assertions.grammar.predicates import Said, chained, predicates
from harness.assertions.grammar.references import PASSED_TO, RESULT_NOUN
from harness.assertions.grammar.selections import CALL, Group, Mention, heads, mentions
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    CONSTANT,
    PRESENT,
    RESULT,
    Clause,
    Compared,
    Range,
    Reference,
    all_of,
    any_of,
    clauses_of,
    negation,
)
from harness.assertions.syntax.english import name_words, singular
from harness.assertions.syntax.nodes import Assertion, Calls, together
from harness.assertions.syntax.vocabulary import Field

_SETS = "set~|pass~|specify~|provide~|supply~|send~|use~|include~"
_VERBS = Phrases(
    {
        f"has|have|had|{_SETS}|receive~|get~|carry~|request~|contain~|given|passed": "has",
        "omit~|leave~ out|lack~": "lacks",
        "target~|[made] (for|on)|about|search~ for|ask~ for|look~ (for|up)": "for",
        "(go~|goes|sent|addressed|made|post~) to|to": "to",
        "from|come~ from": "from",
    }
)
_OF = f"{PASSED_TO}|of|in|on|for|to|across|from|when calling"
_IN_EVERY = Phrases(
    {
        f"(in|on|for|across) (every|each|all) [the] ({CALL})|(every|each) time": "every",
        f"(in|on|for) (any|some|at least one) ({CALL})|at least once": "any",
    }
)


def field_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """With the calls first, the field first, or the agent first."""
    for group, said, middle in (
        *_calls_first(cursor, at, topic),
        *_field_first(cursor, at, topic),
        *_agent_first(cursor, at),
    ):
        options = [("", middle), *filter(None, [cursor.pick(middle, _IN_EVERY)])]
        for quantifier, end in options:
            if (found := _of_group(group, said, quantifier)) is not None:
                yield found, end
    yield from _totals(cursor, at)


_Statement = tuple[Group, Said, int]


def _of_group(group: Group, said: Said, quantifier: str) -> Assertion | None:
    members, predicate = group.mentions, said.predicate
    if group.joiner in ("or", "nor", ",") or (quantifier and members[0].quantifier):
        return None
    if quantifier:
        members = tuple(one._replace(quantifier=quantifier) for one in members)
    if len(members) > 1 and any(one.condition == CONSTANT for one in clauses_of(predicate)):
        # `A and B use the same f`
        if not isinstance(predicate, Clause) or predicate.negated or not predicate.path:
            return None
        predicate = Clause(predicate.path, Compared(Reference(group.tools[0], predicate.path)))
        members = members[1:]
    parts = [fields_of(one, predicate, said.mood) for one in members]
    return None if None in parts else together(one for one in parts if one is not None)


def clauses(cursor: Cursor, firsts: Parses[Said], tools: Tools) -> Parses[Said]:
    """Predicates on one call, each after the first with a field or a verb of its own."""

    def following(at: int) -> Parses[Said]:
        return [*field_clauses(cursor, at, tools), *_verbs(cursor, at, tools, is_following=True)]

    return chained(cursor, firsts, following)


def _calls_first(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Statement]:
    for group, middle in subjects(cursor, at, topic):
        tools = group.tools
        if not tools or group.mentions[0].calls.others:
            yield from _any_call(cursor, middle, group)
            continue
        start = cursor.skip(middle, "'s|:|,") if middle > at else middle
        firsts = list(field_clauses(cursor, start, tools))
        firsts += _several_fields(cursor, start, tools)
        if start == middle:
            firsts += _verbs(cursor, middle, tools, is_following=middle == at)
        is_field = any(field.is_certain for field, _ in names.fields(cursor, start, tools, ()))
        if not is_field and (after := cursor.take(start, ALL_ARGUMENTS)):
            firsts += _verbs(cursor, after, tools)
        if not is_field and (after := cursor.take(start, f"({RESULT_NOUN}) ['s]")):
            firsts += _of_result(cursor, after, is_argument=False)
        yield from ((group, said, end) for said, end in clauses(cursor, firsts, tools))


def _any_call(cursor: Cursor, at: int, group: Group) -> Iterator[_Statement]:
    """`no call fails`, `no tool call contains "x"`, `no call sets force to true`."""
    [mention, *others] = group.mentions
    if others or not mention.quantifier:
        return
    for said, end in _verbs(cursor, cursor.skip(at, "argument|arguments"), ()):
        paths = [one.path for one in clauses_of(said.predicate)]
        named = [path for path in paths if path and not path[0].startswith("<")]
        if not named:
            yield group, said, end
        elif cursor.vocabulary.tools and not mention.calls.others:
            owners = tuple(
                t
                for t in cursor.vocabulary.tools
                if all((f := cursor.vocabulary.field((t,), p)) and f.is_certain for p in named)
            )
            if owners:
                yield (
                    Group((mention._replace(calls=mention.calls._replace(tools=owners)),)),
                    said,
                    end,
                )


def _several_fields(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`f and g are present`, `f and g are different`."""

    def item(start: int) -> Parses[Field]:
        return [one for one in names.fields(cursor, start, tools, ()) if one[0].is_certain]

    for found, joiner, middle in series(cursor, at, item):
        if joiner != "and":
            continue
        for mood, start in moods(cursor, middle) if len(found) == 2 else ():
            if end := cursor.take(
                start, "the same|equal|identical|match|different|differ|distinct"
            ):
                is_same = not cursor.words[start].startswith("di")
                same = clause(
                    found[1], Compared(Reference(None, found[0].path)), is_same == mood.negated
                )
                yield Said(same, mood, found[1]), end
                return
        readings = [list(predicates(cursor, middle, field)) for field in found]
        for said, end in readings[-1]:
            parts = [[one.predicate for one, after in each if after == end] for each in readings]
            if all(parts):
                yield said._replace(predicate=all_of(one[0] for one in parts), verb=""), end


def _verbs(cursor: Cursor, at: int, tools: Tools, *, is_following: bool = False) -> Parses[Said]:
    """`has f V`, `does not set f`, `succeeds`, `contains V`."""
    for mood, start in moods(cursor, at):
        found: list[tuple[Said, int]] = []
        if outcome := cursor.pick(start, OUTCOMES):
            found.append((Said(outcome[0], mood, arguments.anywhere(tools)), outcome[1]))
        elif after := cursor.take(start, "return~ [a|an]"):
            found += _of_result(cursor, after, is_argument=True)
        negated = mood.negated
        if picked := cursor.pick(start, _VERBS):
            verb, middle = picked
            if verb in ("has", "lacks"):
                negated = negated != (verb == "lacks")
                found += arguments.arguments(cursor, middle, tools)
            elif mood.has_be or middle > start + 1 or cursor.words[start].startswith("target"):
                found += arguments.targets(cursor, middle, tools, verb)
        if cursor.take(start, "contain~|mention~|include~|reference~") and not is_following:
            named = (
                [
                    one
                    for one in found
                    if one[0].field.is_certain
                    and not one[0].field.path[0].startswith("<")
                    and any(
                        f.is_certain
                        for f, _ in names.fields(
                            cursor, cursor.skip(start + 1, "a|an|the|no|both"), tools, ()
                        )
                    )
                ]
                if found and all(one[0].field.path for one in found)
                else found
            )
            if not named:
                searched = list(predicates(cursor, start, arguments.anywhere(tools)))
                found = [one for one in found if one[0].verb != "is" and not searched] + searched
        for said, end in found:
            predicate = said.predicate
            if negated:
                # Of the two readings of "does not set f and g", the stricter is "neither".
                parts = list(clauses_of(predicate))
                is_list = all(one.condition == PRESENT and not one.negated for one in parts)
                predicate = negation(
                    any_of(parts) if is_list and "both" not in cursor.words else predicate
                )
            yield Said(predicate, mood, said.field), end


def _of_result(cursor: Cursor, at: int, *, is_argument: bool) -> Parses[Said]:
    """`status is ok`, said of what the call returned."""
    if not is_argument:
        yield from predicates(cursor, at, Field((RESULT,)))
    for field, end in names.fields(cursor, at, (), ()):
        yield from predicates(
            cursor, end, field._replace(path=(RESULT, *field.path)), is_argument=is_argument
        )


def _field_first(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Statement]:
    """`the f passed to T is V`, `every item in T's f is V`, `the number of f in T is 3`."""
    quantifier, start = cursor.pick(at, ELEMENTS) or ("", cursor.skip(at, "the"))
    measure = cursor.take(start, "(length|number|count) of [the]")
    inner = cursor.take(start, f"({ELEMENT}) (in|of)") if quantifier else 0
    openings = [
        (mention, field, end, False)
        for mention, field, end in _owned(cursor, measure or start, topic)
    ]
    if measure or inner or quantifier:
        for mention, middle in heads(cursor, measure or inner or start):
            for field, end in (
                names.fields(cursor, cursor.skip(middle, "'s"), mention.calls.tools, ())
                if mention.calls.tools
                else ()
            ):
                if (
                    measure
                    or inner
                    or (field.is_list and cursor.words[at] in ("all", "none", "one", "at"))
                ):
                    openings.append((mention, field, end, True))
    if inner:
        openings += [(*one, True) for one in _owned(cursor, cursor.skip(inner, "the"), topic)]
    for mention, field, middle, _ in openings:
        if measure:
            firsts = (
                list(arguments.measured(cursor, middle, field))
                if not quantifier and field.types != {"number"}
                else list(predicates(cursor, middle, field))
                if not quantifier
                else []
            )
        elif quantifier and (field.is_list or "*" in field.path):
            firsts = list(arguments.about_elements(cursor, middle, field, quantifier))
        elif quantifier and (mention.quantifier or inner):
            continue
        else:
            mention = mention._replace(quantifier=quantifier) if quantifier else mention
            firsts = list(arguments.about(cursor, middle, field))
        for said, end in clauses(cursor, firsts, mention.calls.tools):
            yield Group((mention,)), said, end


def _owned(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[tuple[Mention, Field, int]]:
    """A field and then its calls; or a field alone, where just one tool has it."""
    is_named = False
    for middle in range(at + 1, min(at + 5, cursor.end - 1)):
        if link := cursor.take(middle, _OF):
            for mention, end in mentions(cursor, link):
                for field, after in (
                    names.fields(cursor, at, mention.calls.tools, ()) if mention.calls.tools else ()
                ):
                    if after == middle and (
                        field.is_certain or link > middle + 1 or mention.is_call
                    ):
                        is_named = True
                        yield mention, field, end
    if (
        is_named
        or topic
        or any(names.tool(cursor, n) for n in range(at + 1) if cursor.vocabulary.tools)
    ):
        return
    for field, end in names.owned_fields(cursor, at):
        if len(field.tools) == 1:
            yield Mention(Calls(field.tools)), field, end
    # `the event title`
    noun = singular(cursor.words[at])
    for field, end in names.owned_fields(cursor, cursor.skip(at + 1, "'s")):
        tools = tuple(t for t in field.tools if noun in map(singular, name_words(t)))
        if len(tools) == 1 and (own := cursor.vocabulary.field(tools, field.path)):
            yield Mention(Calls(tools)), own._replace(is_shortened=field.is_shortened), end


def _agent_first(cursor: Cursor, at: int) -> Iterator[_Statement]:
    """`the agent passes f=V to T`."""
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        if not (start := cursor.take(verb, _SETS)):
            continue
        for middle in range(start + 1, cursor.end - 1):
            link = cursor.take(middle, "to|in|on|for|into|when calling|when it calls")
            for mention, end in mentions(cursor, link) if link else ():
                for said, after in (
                    arguments.arguments(cursor, start, mention.calls.tools)
                    if mention.calls.tools
                    else ()
                ):
                    if after == middle:
                        predicate = negation(said.predicate) if mood.negated else said.predicate
                        yield Group((mention,)), Said(predicate, mood, said.field), end


def _totals(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the total amount across T calls is at most 100`, `T amounts add up to 100`."""
    start = cursor.take(at, "[the] (total [of]|sum of|combined) [all] [the]")
    named: list[tuple[Mention, Field, int]] = []
    for mention, middle in mentions(cursor, start or at):
        found = (
            names.fields(cursor, cursor.skip(middle, "'s"), mention.calls.tools, ())
            if mention.calls.tools
            else []
        )
        named += [(mention, field, end) for field, end in found]
    if start or cursor.words[at] == "the":
        named += _owned(cursor, start or at + 1, Calls())
    for mention, field, middle in named:
        middle = cursor.skip(middle, f"(across|over|in) [all] [the] ({CALL})")
        if (
            mention.times
            or mention.quantifier in ("no", "some", "any", "every")
            or not field.element.may_be("number")
        ):
            continue
        for mood, verb in moods(cursor, middle):
            link = (
                cursor.skip(verb, "=|==|equal~|equal to")
                if start
                else cursor.take(verb, "(add~ up|sum~) to|total~|totals to")
            )
            for bounds, end in bounded_by(cursor, link, mood, field.element) if link else ():
                yield (
                    nodes.Total(mention.calls, field.element.path, bounds),
                    cursor.skip(end, "in total"),
                )


def bounded_by(cursor: Cursor, at: int, mood: Mood, field: Field | None) -> Parses[Range]:
    """Bounds under a mood: `does not exceed 5` is at most 5."""
    for bounds, end in quantities.bounds(cursor, at, field):
        if not mood.negated:
            yield bounds, end
        elif None in bounds[:2]:
            yield Range(bounds.high, bounds.low, not bounds.is_open), end
