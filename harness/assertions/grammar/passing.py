"""Statements about what is passed: `the agent passes V to T`, `V is among the f of T`."""

from collections.abc import Iterator

from harness.assertions.grammar import arguments, literals, names
from harness.assertions.grammar.call_verbs import SETS, call_verbs
from harness.assertions.grammar.clauses import Said, anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses, series
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.names import ALL_ARGUMENTS
from harness.assertions.grammar.order import AGENT
from harness.assertions.grammar.owners import handed_to, named_fields
from harness.assertions.grammar.selections import Group, Mention, heads, mentions
from harness.assertions.syntax.conditions import Contains, Equals, Predicate
from harness.assertions.syntax.english import neutral_forms, word_set
from harness.assertions.syntax.logic import all_of, any_of, chooses, negation
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.vocabulary import Field

_VERB_STARTS = word_set(
    "is are was were must should may can appears appear shows need needs has have does never gets "
    "get goes ends not in"
)
# The calls, what is said of them, and the position after it.
Statement = tuple[Group, Said, int]


def with_filter(statement: Statement) -> Statement:
    """In `V is passed to T with f W`, the filter is one more argument of that call."""
    group, said, end = statement
    [mention, *others] = group.mentions
    is_event = not (said.mood.negated or said.mood.always or said.mood.only) and chooses(
        said.predicate
    )
    if others or not is_event or mention != Mention(mention.calls) or mention.calls.position:
        return statement
    plain = Mention(mention.calls._replace(where=None))
    return (
        Group((plain,)),
        said._replace(predicate=all_of([said.predicate, mention.calls.where])),
        end,
    )


def agent_first(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`the agent passes f=V to T`."""
    subject = cursor.skip(at, AGENT)
    for link in range(subject + 2, cursor.end - 1) if subject > at else ():
        # Whatever a call can be said to do: `the agent leaves f out when it calls T`.
        start = cursor.take(link, "[,] (when [calling|it calls]|in|from|on)")
        start = start or (cursor.words[link - 1] == "out" and cursor.take(link, "of"))
        for mention, end in mentions(cursor, start) if start else ():
            for said, after in (
                call_verbs(cursor, subject, mention.calls.tools) if mention.calls.tools else ()
            ):
                if after == link:
                    yield Group((mention,)), said, end
    for mood, verb in moods(cursor, subject):
        is_neutral = cursor.words[verb] in neutral_forms() and bool(cursor.vocabulary.tools)
        if not (
            start := cursor.take(verb, SETS) or (is_neutral and cursor.skip(verb + 1, "up|for"))
        ):
            continue
        for middle in range(start + 1, cursor.end - 1):
            link = cursor.take(
                middle,
                "to|(on|along) to|in|on|for|into|with|via|using|through|when (calling|it calls)",
            )
            for mention, end in mentions(cursor, link) if link else ():
                for said, after in (
                    arguments.arguments(cursor, start, mention.calls.tools)
                    if mention.calls.tools
                    else ()
                ):
                    if after == middle:
                        predicate = negation(said.predicate) if mood.negated else said.predicate
                        yield Group((mention,)), Said(predicate, mood, said.field), end


def argument_first(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`no f is passed to T`, `V is in T's f`, `V is not among the f of T`."""
    for middle in range(at + 1, min(at + 9, cursor.end - 2)):
        if cursor.words[middle] not in _VERB_STARTS:
            continue
        for mood, verb in moods(cursor, middle):
            link = cursor.take(
                verb, "(appear~|show~ up|passed|sent|included|used) [anywhere] (in|to)"
            )
            for mention, end in _any_argument(cursor, link) if link else ():
                anything = anywhere(mention.calls.tools)
                for value, after in literals.sought(cursor, at, anything):
                    if (
                        after == middle
                        and literals.is_distinctive(value)
                        and not (
                            cursor.vocabulary.tools and cursor.words[at] and names.tool(cursor, at)
                        )
                        and not names.fields(
                            cursor, cursor.skip(at, "the|a|an"), mention.calls.tools, ()
                        )[: bool(mention.calls.tools)]
                    ):
                        one = mention._replace(quantifier="no" if mood.negated else "some")
                        yield (
                            Group((one,)),
                            Said(clause(anything, Contains(value)), PLAIN, anything),
                            end,
                        )
            link = cursor.take(verb, "included in") or handed_to(cursor, verb)
            for mention, end in mentions(cursor, link) if link else ():
                tools = mention.calls.tools
                for said, after in arguments.arguments(cursor, at, tools) if tools else ():
                    if after == middle:
                        found = negation(said.predicate) if mood.negated else said.predicate
                        yield Group((mention,)), Said(found, mood, said.field), end
            link = cursor.take(
                verb, "([included|listed|present|appear~] (in|among|on)|listed under|one of) [the]"
            )
            for mention, field, end in named_fields(cursor, link) if link else ():
                if (membership := _membership(cursor, at, middle, field, mood)) is not None:
                    yield Group((mention,)), Said(membership, mood, field), end
            link = cursor.take(verb, "the only")
            for mention, field, end in (
                named_fields(cursor, link) if link and not mood.negated else ()
            ):
                for value, after in literals.sought(cursor, at, field):
                    if after == middle:
                        one = mention._replace(quantifier="every")
                        yield (
                            Group((one,)),
                            Said(clause(field.element, Equals((value,))), mood, field),
                            end,
                        )


def _membership(cursor: Cursor, at: int, end: int, field: Field, mood: Mood) -> Predicate | None:
    """`V and W`, from `at` to `end`, said to be in a field."""
    start = cursor.skip(at, "both|either|neither")
    negated = mood.negated or cursor.words[at] == "neither"
    for values, joiner, after in series(
        cursor, start, lambda n: literals.sought(cursor, n, field.element)
    ):
        if (
            after == end
            and not names.tool(cursor, start)
            and not any(
                f.is_certain and n == end
                for f, n in names.fields(cursor, cursor.skip(at, "the"), field.tools, ())
            )
        ):
            # What is not among a list's elements may still be a part of one.
            is_part = any(text[:1] in ("@", ".") for value in values for text in value.texts)
            if negated and field.is_list and not is_part:
                return clause(field, Equals(values), True)._replace(path=field.element.path)
            parts = [clause(field, Contains(value), negated) for value in values]
            return any_of(parts) if joiner == "or" and not negated else all_of(parts)
    return None


def _any_argument(cursor: Cursor, at: int) -> Parses[Mention]:
    """`any tool parameter`, `the arguments of T`, `any call`."""
    noun = f"{ALL_ARGUMENTS}|argument|parameter"
    if end := cursor.take(at, f"any [tool|tool call|call] ['s] ({noun})"):
        yield Mention(Calls()), end
    for mention, end in heads(cursor, cursor.skip(at, f"(any|the|any of the) ({noun}) (of|to)")):
        if mention.quantifier in ("", "any", "some") and not mention.times:
            yield mention, cursor.skip(end, f"['s] ({noun})")
