"""Statements about the fields of calls and about their results."""

from collections.abc import Iterator

from harness.assertions.grammar import arguments, counting, cued, names, quantities
from harness.assertions.grammar.arguments import ELEMENTS, field_clauses
from harness.assertions.grammar.assembly import agreeing
from harness.assertions.grammar.call_verbs import SETS, call_verbs, clauses, of_result
from harness.assertions.grammar.calls import subjects
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.complements import complements
from harness.assertions.grammar.contents import contents
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.names import ALL_ARGUMENTS, ELEMENT
from harness.assertions.grammar.owners import named_fields, nth_element, owned
from harness.assertions.grammar.passing import Statement, agent_first, argument_first, with_filter
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.references import PASSED_TO, RESULT_NOUN, keys
from harness.assertions.grammar.selections import (
    CALL,
    FAILED,
    SUCCEEDED,
    Group,
    Mention,
    groups,
    heads,
    mentions,
)
from harness.assertions.grammar.unordered import fields_of, is_varied
from harness.assertions.syntax.conditions import CONSTANT, PRESENT, RESULT, SHARED, Clause, Is, Size
from harness.assertions.syntax.logic import all_of, as_rule, clauses_of, conjuncts, mapped, negation
from harness.assertions.syntax.nodes import Assertion, Calls, Fields, together, together_if_all
from harness.assertions.syntax.vocabulary import Field

_IN_EVERY = Phrases(
    {
        f"(in|on|for|across) (every|each|all) [the] ({CALL})|(every|each) time|per call": "every",
        f"(in|on|for) (any|some|at least one) ({CALL})|at least once": "any",
    }
)


def field_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """With the calls first, the field first, or the agent first."""
    for group, said, middle in (
        *_calls_first(cursor, at, topic),
        *_field_first(cursor, at, topic),
        *map(with_filter, (*agent_first(cursor, at), *argument_first(cursor, at))),
        *_scope_last(cursor, at),
        *_result_first(cursor, at),
        *_shared(cursor, at),
    ):
        options = [("", middle), *filter(None, [cursor.pick(middle, _IN_EVERY)])]
        if cursor.words[middle] == "too":
            options.append(("", middle + 1))
        if said.mood.negated and cursor.take(middle, "at all") == cursor.end:
            options.append(("", middle + 2))
        # `T has just one recipient` is not met by one call among others.
        if isinstance(getattr(said.predicate, "condition", None), Size) and cursor.has("only|just"):
            said = said._replace(predicate=as_rule(said.predicate))
        yield from _on_attempt(cursor, middle, group, said)
        for quantifier, end in options:
            # `T fails at least once` is a count of calls, which `calls` reads.
            if said.predicate in (FAILED, SUCCEEDED) and cursor.words[middle:end] == [
                "at",
                "least",
                "once",
            ]:
                continue
            if (found := _of_group(group, said, quantifier)) is not None:
                yield found, end


def _on_attempt(cursor: Cursor, at: int, group: Group, said: Said) -> Parses[Assertion]:
    """The end of `T succeeds on the second try`, which says that the first failed."""
    start = cursor.take(at, "(on|at) (the|its)")
    nth = quantities.position(cursor, start) if start else None
    end = nth and cursor.take(nth[1], "try|attempt|call")
    calls = group.mentions[0].calls
    if not (nth and end) or group != Group((Mention(Calls(calls.tools)),)) or not 0 < nth[0] < 20:
        return
    failures = range(1, nth[0] if said.predicate == SUCCEEDED else 0)
    parts = [Fields(calls._replace(position=n), FAILED) for n in failures]
    yield together([*parts, Fields(calls._replace(position=nth[0]), said.predicate)]), end


def _of_group(group: Group, said: Said, quantifier: str) -> Assertion | None:
    members, predicate = group.mentions, said.predicate
    if group.joiner in ("or", "nor", ",") or (quantifier and members[0].quantifier):
        return None
    if group.joiner and not all(one.calls.tools for one in members):
        return None
    if quantifier:
        members = tuple(one._replace(quantifier=quantifier) for one in members)
    if len(members) > 1 and any(one.condition == CONSTANT for one in clauses_of(predicate)):
        # `A and B use the same f`
        alike = list(clauses_of(predicate))
        is_plain = members[0].calls == Calls(group.tools[:1]) and len(alike) == len(
            conjuncts(predicate)
        )
        if not is_plain or any(one != Clause(one.path, CONSTANT) or not one.path for one in alike):
            return None
        parts = [
            fields_of(one, agreeing(group.tools, place, alike), said.mood)
            for place, one in enumerate(members)
        ]
    elif len(members) > 1 and is_varied(predicate):
        # `A and B use different f` could compare A with B, or each tool's calls.
        return None
    else:
        parts = [fields_of(one, predicate, said.mood) for one in members]
    return together_if_all(parts)


def _calls_first(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[Statement]:
    for group, middle in subjects(cursor, at, topic):
        tools = group.tools
        if not tools or group.mentions[0].calls.others:
            yield from _any_call(cursor, middle, group)
            continue
        start = cursor.skip(middle, "'s|:|,") if middle > at else middle
        # In `T with f=V, g=W`, the comma goes on with the arguments.
        if (
            cursor.words[middle] == ","
            and group.mentions[-1].calls.where
            and cursor.words[start + 1] == "="
        ):
            continue
        if len(tools) > 1 and cursor.words[start] in ("all", "both") and "same" in cursor.words:
            start = middle = start + 1
        firsts = _of_each(cursor, start, tools)
        if firsts is None:
            firsts = list(field_clauses(cursor, start, tools))
        firsts += cued.several_fields(cursor, start, tools)
        firsts += cued.element_clauses(cursor, start, tools) if cursor.vocabulary.tools else ()
        if middle == at:
            firsts += [*_given(cursor, at, tools), *cued.not_in_both(cursor, at, tools)]
        if start == middle:
            firsts += call_verbs(cursor, middle, tools, is_following=middle == at)
        is_field = any(field.is_certain for field, _ in names.fields(cursor, start, tools, ()))
        if not is_field and (after := cursor.take(start, ALL_ARGUMENTS)):
            firsts += call_verbs(cursor, after, tools)
        if not is_field and (after := cursor.take(start, f"({RESULT_NOUN}) ['s]")):
            firsts += of_result(cursor, after, is_argument=False)
        yield from ((group, said, end) for said, end in clauses(cursor, firsts, tools))


def _of_each(cursor: Cursor, at: int, tools: Tools) -> list[tuple[Said, int]] | None:
    """In `every T item has …`, it is each item that is meant. None if no list is named so."""
    if at < 2 or not (cursor.take(at - 2, "every|each|all") and names.tool(cursor, at - 1)):
        return None
    found = list(names.fields(cursor, at, tools, ()))
    lists = [(field, end) for field, end in found if field.is_list]
    if not lists or lists[0][1] < max(end for _, end in found):
        return None
    return list(arguments.about_elements(cursor, lists[0][1], lists[0][0], "every"))


def _given(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`a non-empty note is required`, `any carrier other than V is fine`, of known calls."""
    for said, middle in arguments.argument(cursor, at, tools, (), False):
        is_bare = said.predicate == clause(said.field, PRESENT) and cursor.words[at] != "no"
        for mood, verb in moods(cursor, middle) if not is_bare else ():
            if end := cursor.take(verb, "required|needed|passed|given|provided|supplied|used"):
                if not mood.negated:
                    is_rule = cursor.words[verb] in ("required", "needed")
                    yield said._replace(mood=mood.adding("always") if is_rule else mood), end
            elif cursor.words[at] == "any" and not mood.negated:
                end = cursor.take(verb, "fine|ok|okay|acceptable|allowed")
                if end and all(one.negated for one in clauses_of(said.predicate)):
                    yield said, end


def _any_call(cursor: Cursor, at: int, group: Group) -> Iterator[Statement]:
    """`no call fails`, `no tool call contains "x"`, `no call sets force to true`."""
    [mention, *others] = group.mentions
    if others or not (mention.quantifier or mention.times):
        return
    found = list(call_verbs(cursor, cursor.skip(at, "argument|arguments"), ()))
    for mood, verb in moods(cursor, at) if mention.quantifier == "no" and not found else ():
        start = cursor.take(verb, "called with") if mood.has_be and not mood.negated else 0
        found += arguments.arguments(cursor, start, ()) if start and cursor.vocabulary.tools else ()
    # `every call uses the staging namespace`
    for words in (
        cursor.glossary
        if (mention.is_call or mention.is_of_tools) and all(end < cursor.end for _, end in found)
        else ()
    ):
        found += [
            one
            for one in call_verbs(cursor, at, (words.tool,))
            if one[0].field.is_certain and one[0].field.path[0][0] != "<"
        ]
    for said, end in found:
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
                calls = mention.calls._replace(tools=owners)
                yield Group((mention._replace(calls=calls),)), _across_tools(said), end


def _across_tools(said: Said) -> Said:
    """Said of several tools' calls, `the same` is the same in them all."""
    return said._replace(
        predicate=mapped(
            said.predicate,
            lambda one: one._replace(condition=SHARED) if one.condition == CONSTANT else one,
        )
    )


def _field_first(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[Statement]:
    """`the f passed to T is V`, `every item in T's f is V`, `the number of f in T is 3`."""
    if cursor.take(at, "(start|begin|end) with") and names.tool(cursor, at + 2):
        return
    quantifier, start = cursor.pick(at, ELEMENTS) or ("", cursor.skip(at, "the|a|an"))
    measure = cursor.take(start, "(length|number|count) of [the]")
    inner = cursor.take(start, f"[{ELEMENT}] (in|of|on)") if quantifier else 0
    openings = list(owned(cursor, measure or start, topic))
    is_of_list = cursor.words[at] in ("all", "none", "one", "at")
    for mention, middle in (
        heads(cursor, measure or inner or start) if measure or quantifier else ()
    ):
        tools = mention.calls.tools
        for field, end in (
            names.fields(cursor, cursor.skip(middle, "'s"), tools, ()) if tools else ()
        ):
            if measure or inner or (field.is_list and is_of_list):
                openings.append((mention, field, end))
    openings += nth_element(cursor, start) if not quantifier else ()
    openings += owned(cursor, cursor.skip(inner, "the"), topic) if inner else ()
    for mention, field, middle in openings:
        if measure:
            rule = predicates if field.types == {"number"} else arguments.measured
            firsts = [] if quantifier else list(rule(cursor, middle, field))
        elif quantifier and (field.is_list or "*" in field.path):
            mention = (
                mention._replace(quantifier="some")
                if cursor.words[at] == "one" and not mention.quantifier
                else mention
            )
            firsts = list(arguments.about_elements(cursor, middle, field, quantifier))
        elif quantifier and (mention.quantifier or inner):
            continue
        else:
            mention = mention._replace(quantifier=quantifier) if quantifier else mention
            firsts = list(arguments.about(cursor, middle, field))
        # `any sku passed to T was looked up` is a rule, unlike `if any sku …`.
        is_rule = cursor.words[at] == "any" == mention.quantifier and not at
        for said, end in clauses(cursor, firsts, mention.calls.tools):
            mood = said.mood.adding("must") if is_rule else said.mood
            yield Group((mention,)), said._replace(mood=mood), end


def _scope_last(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`f should be V in the T call`, `no duplicates in the f passed to T`."""
    if start := cursor.take(
        at,
        "([there (are|should be|must be)] no|there (are not|(should|must) (not"
        "|never) be) [any]) (duplicates|repeats|(duplicate|repeated) (entries|values|items)) (in"
        "|among) [the]",
    ):
        for mention, field, end in named_fields(cursor, start):
            yield Group((mention,)), Said(clause(field, Is("distinct")), PLAIN, field), end
    for mood, start in moods(cursor, at + 1) if cursor.words[at] == "there" else ():
        for count, middle in counting.counts(cursor, start) if mood.has_be else ():
            for mention, field, end in named_fields(cursor, middle):
                if field.is_list:
                    yield (
                        Group((mention,)),
                        Said(clause(field, Size("item", count), mood.negated), mood, field),
                        end,
                    )
        if mood.has_be and start > at + 1:
            yield from _held_in(cursor, start, mood)
    if at == 0 and cursor.words[at] == "no":
        yield from _held_in(cursor, at, PLAIN)
    yield from _wherever_passed(cursor, at)
    if start := cursor.take(at, "no two"):
        yield from _no_two_elements(cursor, start)
    if not cursor.vocabulary.tools or names.tool(cursor, at):
        return
    for middle in range(at + 2, cursor.end - 1):
        link = cursor.take(middle, "[,] (in|for|on|when [calling]|in the call to)")
        for group, end in groups(cursor, link) if link else ():
            if tools := group.tools:
                firsts = [
                    *field_clauses(cursor, at, tools),
                    *cued.several_fields(cursor, at, tools),
                ]
                for said, after in clauses(cursor, firsts, tools):
                    if after == middle:
                        yield group, said, end


def _held_in(cursor: Cursor, at: int, mood: Mood) -> Iterator[Statement]:
    """The rest of `there are no spaces in the f passed to T`."""
    for link in range(at + 1, min(at + 6, cursor.end - 1)):
        start = cursor.take(link, "[anywhere] in [the]")
        for mention, field, end in named_fields(cursor, start) if start else ():
            for one, after in contents(cursor, at, field, mood.negated):
                if after == link and (field.types == {"string"} or field.element.shape.enum):
                    said = Said(negation(one) if mood.negated else one, mood, field)
                    yield Group((mention,)), said, end


def _wherever_passed(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`f is V in every call that has one`, `all calls that take an f use V`."""
    takes = f"({CALL}|tool|tools) (that|which) (has|have|take~|accept~|{SETS})"
    opener = cursor.take(at, f"(every|each|all|any) {takes} [a|an]|wherever|whenever [a|an]")
    if not (opener or {"every", "each", "all", "throughout"} & {*cursor.words[at:]}):
        return
    for field, middle in names.owned_fields(cursor, opener or cursor.skip(at, "the")):
        group = Group((Mention(Calls(field.tools, clause(field, PRESENT)), "every"),))
        if opener:
            start = cursor.take(
                middle,
                f"[should|must] ({SETS}|has|have|get~|receive~) [it] [set] [to|as]|(is (passed"
                f"|given|used)|appears) , it (is|must be|should be)",
            )
            for one, end in complements(cursor, start, field, False) if start else ():
                yield group, Said(one, PLAIN, field), end
            continue
        for said, after in predicates(cursor, middle, field):
            if end := cursor.take(after, f"(in|on|across) (every|each|all) {takes} (one|it)"):
                yield group, _across_tools(said), end
            elif len(field.tools) > 1:
                end = cursor.take(
                    after, f"(in|on|across) (every|each|all) [the] ({CALL})|throughout"
                )
                is_constant = getattr(said.predicate, "condition", None) == CONSTANT
                if end := end or (after if is_constant else 0):
                    yield group, _across_tools(said), end


def _shared(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`the same f is used for A and B`, `f stays the same between A and B`."""
    opener = cursor.take(at, "[the] same")
    for field, middle in (
        names.owned_fields(cursor, opener or cursor.skip(at, "the"))
        if {"same", "match", "matches"} & {*cursor.words}
        else ()
    ):
        for mood, verb in moods(cursor, middle):
            wording = (
                f"{PASSED_TO}|[used] (across|in|for|on)"
                if opener
                else "(the same|match~) (between|across|in|for|on)"
            )
            start = cursor.take(verb, wording) if not mood.negated else 0
            for group, end in groups(cursor, start) if start else ():
                if group.joiner == "and" and {*group.tools} <= {*field.tools}:
                    yield group, Said(clause(field, CONSTANT), PLAIN, field), end


def _no_two_elements(cursor: Cursor, at: int) -> Iterator[Statement]:
    """The rest of `no two items in T share a sku`."""
    for mention, field, middle in named_fields(cursor, at):
        start = (
            cursor.take(middle, "[may|should|can] (share [a|an|the same]|(have|use) the same)")
            if field.is_list
            else 0
        )
        for inner, end in (
            names.fields(cursor, start, field.tools, field.element.path) if start else ()
        ):
            yield Group((mention,)), Said(clause(inner, Is("distinct")), PLAIN, inner), end


def _result_first(cursor: Cursor, at: int) -> Iterator[Statement]:
    """`the result of T has status V`, `the status returned by T is V`."""
    if start := cursor.take(at, f"[the] ({RESULT_NOUN}) (of|from)"):
        for mention, middle in mentions(cursor, start):
            for said, end in (
                of_result(cursor, middle, is_argument=False) if mention.calls.tools else ()
            ):
                yield Group((mention,)), said, end
    if start := cursor.take(at, "the error [message] (of|from|returned by)"):
        for mention, middle in mentions(cursor, start):
            for said, end in predicates(cursor, middle, Field((RESULT,))):
                if mention.calls.tools and said.verb == "contains" and not said.mood.negated:
                    yield (
                        Group((mention,)),
                        said._replace(predicate=all_of([FAILED, said.predicate])),
                        end,
                    )
    for key, middle in keys(cursor, cursor.skip(at, "the")) if "returned" in cursor.words else ():
        for mention, after in (
            mentions(cursor, middle + 2) if cursor.take(middle, "returned by") else ()
        ):
            for said, end in (
                predicates(cursor, after, Field((RESULT, *key))) if mention.calls.tools else ()
            ):
                yield Group((mention,)), said, end
