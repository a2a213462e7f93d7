"""Statements that forbid repeats: `no duplicate calls`, `no two T calls have the same f`."""

from collections.abc import Iterator

from harness.assertions.grammar import counting, names
from harness.assertions.grammar.call_verbs import call_verbs
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.names import ALL_ARGUMENTS, SAME_ARGUMENTS
from harness.assertions.grammar.order import AGENT, CALLS
from harness.assertions.grammar.owners import handed_to
from harness.assertions.grammar.selections import Mention, heads
from harness.assertions.grammar.unordered import fewer, recurring
from harness.assertions.syntax.conditions import NONE, TOOL_NAME, Clause, Overlaps
from harness.assertions.syntax.english import is_noun_of, neutral_forms
from harness.assertions.syntax.logic import references_in
from harness.assertions.syntax.nodes import Assertion, Called, Calls
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

_IN_A_ROW = "in a row|consecutively|back to back|back-to-back|in succession"
_NEIGHBOURING = "consecutive|successive|back-to-back|adjacent"
_NONE_MADE = (
    f"[there (are|is|should be|must be)|[{AGENT}] makes] no|never|there (are|should|must) (never"
    f"|not) [be]"
    f"|[{AGENT}] (does not|do not|never|should not|must not|should never|must never) make~ [any|a]"
)


def repeat_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """With the calls, a pair of them, or the repeated value as the subject."""
    for rule in (_no_duplicates, _not_repeated, _no_two, _not_reused):
        yield from rule(cursor, at)


def _plain_calls(cursor: Cursor, at: int) -> Iterator[tuple[Mention, int]]:
    for mention, end in heads(cursor, at):
        if not mention.times and not mention.calls.position and not mention.calls.others:
            yield mention, end


def _no_duplicates(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`no duplicate calls`, `there are never two consecutive T calls`."""
    opener = cursor.take(at, f"({_NONE_MADE}) [two]")
    neighbours = cursor.skip(opener, _NEIGHBOURING)
    start = cursor.skip(neighbours, "duplicate|duplicated|repeated|identical|repeat")
    for mention, middle in _plain_calls(cursor, start) if opener and start > opener else ():
        middle = cursor.skip(middle, SAME_ARGUMENTS) if start > neighbours else middle
        end = cursor.skip(middle, _IN_A_ROW)
        path = () if start > neighbours else (TOOL_NAME,)
        if mention.is_call and not mention.quantifier and (mention.calls.tools or not path):
            found = recurring(mention.calls, path, in_a_row=neighbours > opener or end > middle)
            yield found, cursor.skip(end, "(are|is) made")


def _not_repeated(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`no call is repeated`, `never repeats a T call with the same arguments`."""
    found = []
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        if mood.negated and (start := cursor.take(verb, "repeat~ [the same|an identical]")):
            found += [one for one in _plain_calls(cursor, start) if one[0].quantifier != "no"]
    for mention, middle in _plain_calls(cursor, at):
        for mood, verb in moods(cursor, middle):
            end = cursor.take(verb, "repeated|duplicated|a (duplicate|repeat)")
            if end and mood.negated != (mention.quantifier == "no"):
                found.append((mention, end))
    for mention, middle in found:
        paths = [((), middle)] if mention.is_call or cursor.end == middle else []
        link = cursor.take(middle, "(with|for) (the same|identical)")
        for path, end in paths + (_compared(cursor, link, mention.calls) if link else []):
            after = cursor.skip(end, _IN_A_ROW)
            if not mention.calls.where:
                yield recurring(mention.calls, path, in_a_row=after > end), after
        # `the same T query`
        for field, end in names.fields(cursor, middle, mention.calls.tools, ()):
            if field.is_certain and not field.is_list and "same" in cursor.words[at:middle]:
                yield recurring(mention.calls, field.path), cursor.skip(end, "twice")


def _compared(cursor: Cursor, at: int, calls: Calls) -> list[tuple[FieldPath, int]]:
    """What follows `the same`: the arguments, the tool, or a field."""
    if end := cursor.take(at, ALL_ARGUMENTS):
        return [((), end)]
    if end := cursor.take(at, "tool"):
        return [((TOOL_NAME,), end)]
    return [(field.path, end) for field, end in names.fields(cursor, at, calls.tools, ())]


def _no_two(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`no two T calls have the same f`, `no two T calls overlap`."""
    opener = cursor.take(at, "no two")
    start = cursor.skip(opener, _NEIGHBOURING)
    for mention, middle in _plain_calls(cursor, start) if opener else ():
        calls, verb = mention.calls, cursor.skip(middle, _IN_A_ROW)
        in_a_row = start > opener or verb > middle
        for said, end in call_verbs(cursor, verb, calls.tools) if not in_a_row else ():
            if isinstance(one := said.predicate, Clause) and _is_between_calls(one):
                yield Called(calls.having(one), NONE), end
        for mood, after in moods(cursor, verb):
            paths: list[tuple[FieldPath, int]] = []
            if link := cursor.take(after, _SHARE):
                paths = _compared(cursor, link, calls)
            elif end := cursor.take(after, "identical|the same"):
                paths = [((), end)]
            elif calls.tools and (
                end := cursor.take(after, f"[made|happen|occur|come] ({_IN_A_ROW}|{_NEIGHBOURING})")
            ):
                paths, in_a_row = [((TOOL_NAME,), end)], True
            for path, end in paths if not mood.negated else ():
                yield recurring(calls, path, in_a_row=in_a_row), end


_SHARE = (
    "([go|sent|made] (to|for|with)|have|use|target|carry) (the same|identical)|share [a|an"
    "|the same]"
)


def _is_between_calls(clause: Clause) -> bool:
    is_spacing = any(one.source == "others" for one in references_in(clause))
    return not clause.negated and (is_spacing or isinstance(clause.condition, Overlaps))


def _not_reused(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the same f is never passed to T twice`, `the agent never looks up the same f twice`."""
    for field, link, needs_count in _reused_fields(cursor, at):
        limits = [(2, link)] if not needs_count else []
        limits += _limits(cursor, link)
        for nth, middle in limits:
            start = cursor.take(middle, "in|with|for|across|via|to|through|by")
            named = _owners(cursor, start, field) if start else []
            if len(field.tools) == 1:
                named.append((Calls(field.tools), middle))
            yield from ((recurring(calls, field.path, nth), end) for calls, end in named)
        for calls, middle in _owners(cursor, cursor.skip(link, "to|in|with|via"), field):
            yield from (
                (recurring(calls, field.path, n), end) for n, end in _limits(cursor, middle)
            )


def _limits(cursor: Cursor, at: int) -> list[tuple[int, int]]:
    """Which use of a value `twice` or `more than 3 times` forbids."""
    allowed = [(fewer(count), end) for count, end in counting.frequencies(cursor, at)]
    found = [(most.most + 1, end) for most, end in allowed if most and most.most]
    return found + ([(2, at + 1)] if cursor.words[at] == "again" else [])


def _owners(cursor: Cursor, at: int, field: Field) -> list[tuple[Calls, int]]:
    return [
        (mention.calls, end)
        for mention, end in _plain_calls(cursor, at)
        if {*mention.calls.tools} & {*field.tools} and not mention.quantifier
    ]


def _is_other_tools_noun(cursor: Cursor, at: int, field: Field) -> bool:
    """`no email is sent twice` is about send_email, and not about a lookup by email."""
    word = cursor.words[at]
    if field.path != (word,) or names.named_tools(cursor):
        return False
    tools = cursor.vocabulary.tools or ()
    return any(is_noun_of(word, tool) for tool in tools if tool not in field.tools)


def _reused_fields(cursor: Cursor, at: int) -> Iterator[tuple[Field, int, bool]]:
    """The field, the position after its verb, and whether the verb still needs a `twice`."""
    start = cursor.take(at, "the same|no|a|an")
    tool = names.tool(cursor, start) if start else None
    found = (
        names.fields(cursor, start + 1, (tool,), ()) if tool else names.owned_fields(cursor, start)
    )
    for field, middle in found if start else ():
        if _is_other_tools_noun(cursor, start, field):
            continue
        for mood, verb in (
            moods(cursor, middle) if not field.is_list and "*" not in field.path else ()
        ):
            if mood.negated != (cursor.words[at] == "no"):
                is_reuse = cursor.words[verb] in ("reused", "repeated")
                is_use = cursor.words[verb] in neutral_forms() or cursor.words[verb] in (
                    "used",
                    "passed",
                    "appear",
                    "appears",
                )
                if link := handed_to(cursor, verb) or (
                    (is_reuse or is_use) and cursor.skip(verb + 1, "up")
                ):
                    yield field, link, not is_reuse
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        reuse = cursor.take(verb, "(repeat~|reuse~) (the same|a|an)")
        is_neutral = cursor.words[verb] in neutral_forms() or cursor.take(verb, f"{CALLS}|pass~")
        start = reuse or (is_neutral and cursor.take(cursor.skip(verb + 1, "up|for"), "the same"))
        for field, end in names.owned_fields(cursor, start) if start and mood.negated else ():
            if not field.is_list:
                yield field, end, not reuse
