"""Verbs for calls that a sentence describes and does not name: `opens a ticket`.

These rules, and those of `described_nouns`, add to the others on a second try, when the cursor has
a glossary. Each is tried with every tool. Where the words fit two tools, the sentence has two
readings, and is refused.
"""

from collections.abc import Iterator

from harness.assertions.grammar import literals, names, quantities, telltale
from harness.assertions.grammar.assembly import Tail
from harness.assertions.grammar.clauses import Tools, clause
from harness.assertions.grammar.contents import SAYS, searches
from harness.assertions.grammar.cursor import Cursor, Parses, remembered
from harness.assertions.grammar.described_nouns import Verb, objects, verbs
from harness.assertions.grammar.filters import Filter
from harness.assertions.grammar.loose_fields import fields
from harness.assertions.grammar.moods import Mood, is_about_state, moods
from harness.assertions.grammar.particulars import Particulars, complete
from harness.assertions.grammar.selections import Group, Mention, mentions
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    PRESENT,
    Contains,
    Predicate,
    any_of,
    clauses_of,
    mapped,
)
from harness.assertions.syntax.english import READING_VERBS, neutral_forms, word_set
from harness.assertions.syntax.glossary import CHANGING, ToolWords
from harness.assertions.syntax.nodes import Calls

# These could be said of many tools, so they need a noun or a field beside them.
_VAGUE = READING_VERBS | CHANGING | word_set("create make add send run open post start submit")
_STATIVE = (
    "has|have|use~|include~|specify~|allow~|cover~|carry~|come~ with|go~ [out]|land~|fall~|run~"
    "|pass~|set~|take~ place|happen~|ask~ for"
)
_OF_TOOLS = "compare~|hit~|quote~|target~|list~|rent~|buy~|sell~|cancel~|water~|share~"

_Opening = tuple[Group, Mood, Tail, int]


def _rank(words: ToolWords, verb: Verb, told: Particulars) -> int | None:
    """Lower for surer signs of this tool. None where some other tool might as well be meant."""
    has_field = any(
        one.path != (ANY_ARGUMENT,) and one.condition != PRESENT
        for one in clauses_of(told.predicate)
    )
    is_plain = verb.is_own and (words.verb not in _VAGUE or words.noun_verbs or verb.given.parts)
    if told.is_consistent and (told.has_object or has_field or is_plain):
        return (not verb.is_own) + 2 * (not told.has_object)
    return None


@remembered
def deeds(cursor: Cursor, at: int) -> Parses[Mention]:
    """A verb and all that follows it: `buys 25 shares of NVDA`."""
    # To open the ticket may be to read it.
    if (at and cursor.take(at - 1, "the|a|an|any|no|every|each|newly")) or cursor.take(
        at, "open~ the"
    ):
        return []
    found = []
    for words in cursor.glossary:
        plain = Mention(Calls((words.tool,)))
        for verb, start in verbs(cursor, at, words):
            start = cursor.skip(start, "for") if words.verb in READING_VERBS else start
            for (mention, first), middle in list(objects(cursor, start, words)) or [
                ((plain, Particulars()), start)
            ]:
                # `cancels every order` speaks of the orders, and not of the calls.
                if mention.quantifier not in ("", "some", "any", "no"):
                    continue
                for more, end in complete(cursor, middle, words):
                    told = verb.given | first | more
                    rank = _rank(words, verb, told)
                    if rank is not None and not (end == at + 1 and _may_be_noun(cursor, at, words)):
                        calls = plain.calls.having(told.predicate)
                        quantifier = "" if mention.quantifier == "some" else mention.quantifier
                        one = Mention(calls, quantifier, mention.times, is_call=True)
                        found.append((rank, one, end))
    return [
        (one, end) for rank, one, end in found if rank == min(r for r, _, e in found if e == end)
    ]


def _may_be_noun(cursor: Cursor, at: int, words: ToolWords) -> bool:
    """Whether a word alone is no verb: `is not sms but email`, `pay and refund use …`."""
    is_first = at == 0 or cursor.words[at - 1] in ("but", "and", "or", ",")
    return is_first and cursor.words[at] in (words.tool, *words.noun_verbs)


@remembered
def _passives(cursor: Cursor, at: int) -> Parses[tuple[Mention, Mood, Particulars]]:
    found = []
    for words in cursor.glossary if not is_about_state(cursor) else ():
        for (mention, first), middle in _subjects(cursor, at, words):
            for mood, participle in moods(cursor, middle):
                word = cursor.words[participle]
                if (
                    not (mood.has_be and word.endswith(("d", "t", "de", "en", "run")))
                    or word == "open"
                ):
                    continue
                for verb, start in verbs(cursor, participle, words):
                    for more, end in complete(cursor, start, words):
                        rest = verb.given | more
                        if (rank := _rank(words, verb, first | rest)) is not None:
                            subject = mention._replace(calls=mention.calls.having(first.predicate))
                            found.append((rank, (subject, mood, rest), end))
    return [
        (one, end) for rank, one, end in found if rank == min(r for r, _, e in found if e == end)
    ]


def _subjects(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Mention, Particulars]]:
    plain = Mention(Calls((words.tool,)))
    if cursor.words[at] == "nothing":
        return [((plain._replace(quantifier="no"), Particulars()), at + 1)]
    found = [
        ((mention, first | more), end)
        for (mention, first), middle in objects(cursor, at, words)
        for more, end in complete(cursor, middle, words)
    ]
    # `INV-3007 is sent`
    alone = () if found else telltale.values(cursor, at, words, "")
    return found + [((plain, Particulars((one,))), end) for one, end in alone]


def openings(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """`certificate 7BC901 is revoked with reason X`, `ann@x.io is cc'd on the offer`."""
    for (mention, mood, told), end in _passives(cursor, at):
        yield Group((mention,)), mood, _filtered(told.predicate), end
    yield from _listed(cursor, at)
    # `run_query hits the prod warehouse at most once`
    if not (tool := names.tool(cursor, at)):
        return
    for mood, verb in moods(cursor, at + 1):
        for predicate, end in predicates(cursor, verb, (tool,), mood):
            if quantities.frequencies(cursor, end):
                yield Group((Mention(Calls((tool,))),)), mood, _filtered(predicate), end


def _filtered(predicate: Predicate | None) -> Tail:
    return Tail(filter=Filter((predicate,)) if predicate else None)


def events(cursor: Cursor, at: int) -> Parses[Group]:
    """What follows `before` or `after`, in the passive: `the shipment is booked`."""
    for (mention, mood, told), end in _passives(cursor, at):
        if not (mood.negated or mood.only or mood.always):
            yield Group((mention._replace(calls=mention.calls.having(told.predicate)),)), end


def _listed(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """A value, a verb for a list that holds it, and the calls: `E-1 is excluded from the run`."""
    for mood, verb in moods(cursor, at + 1):
        for words in cursor.glossary if mood.has_be else ():
            for field, middle in fields(cursor, verb, words):
                start = (
                    cursor.take(middle, "to|on|in|from|by")
                    if field.element.types == {"string"}
                    else 0
                )
                for mention, end in mentions(cursor, start) if start else ():
                    for value, after in literals.values(cursor, at, field.element):
                        if (
                            after == at + 1
                            and literals.is_distinctive(value)
                            and mention.calls.tools == (words.tool,)
                        ):
                            yield (
                                Group((mention,)),
                                mood,
                                _filtered(clause(field, Contains(value))),
                                end,
                            )


def predicates(cursor: Cursor, at: int, tools: Tools, mood: Mood) -> Parses[Predicate]:
    """What follows the subject and its mood: `is insured for $500`, `books a one-hour slot`."""
    for words in (one for one in cursor.glossary if (one.tool,) == tools):
        yield from _in_text(cursor, at, words, mood)
        starts = {cursor.take(at, _STATIVE)}
        # After a tool's name, any verb that neither denies nor compares says only that it is used.
        if any(tool == words.tool for _, tool in names.named_tools(cursor)):
            starts |= {end for verb, end in verbs(cursor, at, words) if not verb.given.parts}
            is_neutral = cursor.words[at] in neutral_forms() or cursor.take(at, _OF_TOOLS)
            if is_neutral and not cursor.words[at].startswith("tak"):
                starts.add(cursor.skip(at + 1, "up|out"))
        if mood.has_be or (
            fields(cursor, at, words)
            and cursor.words[at] not in cursor.vocabulary.shape(words.tool).fields
        ):
            starts.add(at)
        found = [one for start in starts - {0} for one in complete(cursor, start, words)]
        for told, end in found:
            if told.predicate and told.cost == min(one.cost for one, n in found if n == end):
                yield told.predicate, end


def _in_text(cursor: Cursor, at: int, words: ToolWords, mood: Mood) -> Parses[Predicate]:
    """`mentions "x"`, said of a message: in its text or its subject, and not in an address."""
    start = cursor.take(at, f"contain~|include~|{SAYS}") if words.texts else 0
    # A commit that `includes a.py` has it among its files.
    if cursor.take(at, "contain~|include~") and words.verb not in ("send", "post"):
        return
    is_described = all(tool != words.tool for _, tool in names.named_tools(cursor))
    for found, end in (
        searches(cursor, start, words.texts[0], "anywhere", mood.negated)
        if start and is_described
        else ()
    ):
        yield (
            mapped(found, lambda one: any_of(one._replace(path=text.path) for text in words.texts)),
            end,
        )
