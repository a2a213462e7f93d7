"""Verbs for calls that a sentence describes and does not name: `opens a ticket`.

These rules, and those of `described_nouns`, add to the others on a second try, when the cursor has
a glossary. Each is tried with every tool, and `described_readings` chooses among the results.
"""

from collections.abc import Iterator
from typing import TypeVar

from harness.assertions.grammar import counting, literals, names, telltale
from harness.assertions.grammar.assembly import Tail
from harness.assertions.grammar.clauses import Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses, remembered, series
from harness.assertions.grammar.described_nouns import Verb, is_participle, objects, verbs
from harness.assertions.grammar.described_readings import is_field_said
from harness.assertions.grammar.filters import Filter
from harness.assertions.grammar.loose_fields import fields
from harness.assertions.grammar.moods import PLAIN, Mood, is_about_state, moods
from harness.assertions.grammar.particulars import Particulars, complete, particulars
from harness.assertions.grammar.searching import SAYS, searches
from harness.assertions.grammar.selections import Group, Mention, mentions
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    PRESENT,
    Clause,
    Contains,
    Equals,
    Predicate,
    Size,
)
from harness.assertions.syntax.english import inflections, neutral_forms, stem
from harness.assertions.syntax.glossary import ToolWords, stems_of
from harness.assertions.syntax.logic import all_of, any_of, clauses_of, conjuncts, mapped
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.verbs import CHANGING, LIGHT, VAGUE

_STATIVE = (
    "has|have|get~|use~|include~|specify~|allow~|cover~|carry~|come~ [with]|go~ [out]|land~|fall~"
    "|run~|pass~|set~|take~ place|happen~|ask~ for|(restricted|limited) to"
)
_OF_TOOLS = "compare~|hit~|quote~|target~|list~|rent~|buy~|sell~|cancel~|water~|share~"
_LIGHT_FORMS = frozenset(form for verb in LIGHT for form in inflections(verb))

_Opening = tuple[Group, Mood, Tail, int]
T = TypeVar("T")


def _any_verbs(cursor: Cursor, at: int, words: ToolWords) -> Parses[Verb | None]:
    """None is a verb that leaves the tool to be shown by a field: `uses`, or a field's own."""
    if found := verbs(cursor, at, words):
        return found
    # Beside a tool's name, any verb that neither denies nor compares says only that it is used.
    if cursor.words[at] in neutral_forms() and cursor.has(
        f"(with|via|using|through) {words.tool.lower()}"
    ):
        return [(Verb(False), at + 1)]
    is_light = cursor.words[at] in _LIGHT_FORMS and not (
        words.is_reading and cursor.words[at].startswith(("giv", "pa", "mark", "put"))
    )
    # A field's own name is a verb only before an object: `waives the fee`.
    is_field = fields(cursor, at, words) and (
        cursor.words[at] not in cursor.vocabulary.shape(words.tool).fields
        or cursor.words[at + 1] in ("the", "a")
    )
    # To notify someone is not just to set the flag of one tool.
    is_general = cursor.take(at, "notify~|send~|email~|remind~|confirm~|alert~")
    is_field = is_field and not (is_general and stem(words.verb) not in stems_of(cursor.words))
    return [*([(None, at + 1)] if is_light else []), *([(None, at)] if is_field else [])]


def _rank(cursor: Cursor, words: ToolWords, verb: Verb | None, told: Particulars) -> int | None:
    """Lower for surer signs of this tool. None where some other tool might as well be meant."""
    clauses = [one for one in clauses_of(told.predicate) if one.path != (ANY_ARGUMENT,)]
    is_said = any(is_field_said(cursor, one) for one in clauses)
    if not told.is_consistent:
        return None
    if verb and told.has_object:
        return not verb.is_own
    # `sets the priority` may be said of any tool that has one.
    if verb and verb.is_own and words.verb != "set":
        is_plain = bool(words.own_verbs - (VAGUE - {"search"}) or verb.given.parts)
        return 2 if is_plain or any(one.condition != PRESENT for one in clauses) else None
    return (
        (3 if verb and not cursor.has("set~") else 4 if told.has_object else 5)
        if is_said or (verb and clauses and words.verb not in VAGUE)
        else None
    )


def _surest(found: list[tuple[int | None, T, int]]) -> Parses[T]:
    ranked = [(rank, one, end) for rank, one, end in found if rank is not None]
    return [
        (one, end) for rank, one, end in ranked if rank == min(r for r, _, e in ranked if e == end)
    ]


@remembered
def deeds(cursor: Cursor, at: int) -> Parses[Mention]:
    """A verb and all that follows it: `buys 25 shares of NVDA`."""
    is_noun = at and cursor.take(at - 1, "the|a|an|any|no|every|each|newly")
    # To open the ticket may be to read it.
    if is_noun or cursor.take(at, "open~ the"):
        return []
    found = []
    for words in cursor.glossary:
        plain = Mention(Calls((words.tool,)))
        for verb, start in _any_verbs(cursor, at, words):
            start = cursor.skip(start, "for") if words.is_reading else start
            things = list(objects(cursor, start, words)) if verb else []
            for (mention, first), middle in things or [((plain, Particulars()), start)]:
                # `cancels every order` speaks of the orders, and not of the calls.
                if mention.quantifier not in ("", "some", "any", "no"):
                    continue
                for more, end in complete(cursor, middle, words):
                    told = (verb.given if verb else Particulars()) | first | more
                    quantifier = "" if mention.quantifier == "some" else mention.quantifier
                    one = Mention(
                        plain.calls.having(told.predicate), quantifier, mention.times, is_call=True
                    )
                    if end > at + 1 or not _may_be_noun(cursor, at, words):
                        found.append((_rank(cursor, words, verb, told), one, end))
    return _surest(found)


def _may_be_noun(cursor: Cursor, at: int, words: ToolWords) -> bool:
    """Whether a word alone is no verb: `is not sms but email`, `pay and refund use …`."""
    is_first = at == 0 or cursor.words[at - 1] in ("but", "and", "or", ",")
    return is_first and (cursor.words[at] == words.tool or cursor.words[at] in words.objects)


def gerunds(cursor: Cursor, at: int) -> Parses[Mention]:
    """Calls as a subject or an occasion: `draining should …`, `when booking`, `used to enroll`."""
    is_doing = cursor.words[at].endswith("ing") and (at == 0 or cursor.words[at - 1] == "when")
    if is_doing or (at > 1 and cursor.take(at - 2, "used to") == at):
        found = (one for one in deeds(cursor, at) if not (one[0].times or one[0].calls.where))
        return [(mention._replace(is_plural=True), end) for mention, end in found]
    return []


@remembered
def _passives(cursor: Cursor, at: int) -> Parses[tuple[Mention, Mood, Particulars]]:
    found = []
    for words in cursor.glossary if _has_passive(cursor, at) and not is_about_state(cursor) else ():
        for (mention, first), middle in _subjects(cursor, at, words):
            subject = mention._replace(calls=mention.calls.having(first.predicate))
            for mood, participle in moods(cursor, middle):
                is_passive = mood.has_be and is_participle(cursor.words[participle])
                for verb, start in _any_verbs(cursor, participle, words) if is_passive else ():
                    # `predicates` reads what is said of a thing with no verb of the tool's.
                    if not verb and first.has_object and (words.products or words.verb in CHANGING):
                        continue
                    for more, end in complete(cursor, start, words):
                        rest = (verb.given if verb else Particulars()) | more
                        # `each task is updated once` counts the calls for each.
                        if not (
                            mention.quantifier in ("every", "all")
                            and counting.frequencies(cursor, end)
                        ):
                            found.append(
                                (
                                    _rank(cursor, words, verb, first | rest),
                                    (subject, mood, rest),
                                    end,
                                )
                            )
    return _surest(found)


def _has_passive(cursor: Cursor, at: int) -> bool:
    """A quick test that spares most sentences the search for a subject."""
    return any(
        mood.has_be and is_participle(cursor.words[verb])
        for start in range(at + 1, cursor.end)
        for mood, verb in moods(cursor, start)
    )


def _subjects(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Mention, Particulars]]:
    plain = Mention(Calls((words.tool,)))
    if end := cursor.take(at, "nothing [else|more]|nobody|no one"):
        # `nothing else` is nothing more, after some event.
        is_clear = end == at + 1 or cursor.words[at] == "no" or cursor.has("after|once")
        return [((plain._replace(quantifier="no"), Particulars()), end)] if is_clear else []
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
    yield from _verbless(cursor, at)
    yield from _the_only(cursor, at)
    # `run_query hits the prod warehouse at most once`
    if not (tool := names.tool(cursor, at)):
        return
    for mood, verb in moods(cursor, at + 1):
        for predicate, end in predicates(cursor, verb, (tool,), mood):
            if counting.frequencies(cursor, end):
                yield Group((Mention(Calls((tool,))),)), mood, _filtered(predicate), end


def _verbless(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """`no more than 5 tags on the video`."""
    for words in cursor.glossary if at == 0 and counting.counts(cursor, at) else ():
        for told, middle in particulars(cursor, at, words, False):
            start = cursor.take(middle, "[is|are] (on|in)") if told.parts else 0
            for mention, end in mentions(cursor, start) if start else ():
                is_size = all(isinstance(one.condition, Size) for one in clauses_of(told.predicate))
                if is_size and mention.calls.tools == (words.tool,) and end == cursor.end:
                    yield Group((mention,)), PLAIN, _filtered(told.predicate), end


def _the_only(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """`the only appointment cancelled is A-1`."""
    start = cursor.take(at, "the only")
    for words in cursor.glossary if start else ():
        for (_, told), noun in objects(cursor, start, words):
            participle = cursor.skip(noun, "that (is|was|gets|may be|can be)|to be")
            for verb, middle in verbs(cursor, participle, words) if not told.parts else ():
                value = cursor.take(middle, "is|was|should be|must be")
                for one, end in telltale.values(cursor, value, words, "") if value else ():
                    is_allowed = cursor.has("may|can")
                    tail = Tail(
                        filter=Filter((one,)),
                        adverbs=frozenset({"only" if is_allowed else "and no other"}),
                    )
                    yield from (
                        [(Group((Mention(Calls((words.tool,))),)), PLAIN, tail, end)]
                        if not verb.given.parts
                        else ()
                    )


def _filtered(predicate: Predicate | None) -> Tail:
    return Tail(filter=Filter((predicate,)) if predicate else None)


def other_calls(cursor: Cursor, at: int, tools: Tools, known: Filter | None) -> Parses[Filter]:
    """The rest of `for L-100 and L-101`, where one call can't have both."""
    *others, last = conjuncts(known.parts[0]) if known and len(known.parts) == 1 else [None]
    start = cursor.take(at, "[,] and|,")
    if not (start and isinstance(last, Clause) and isinstance(last.condition, Equals)):
        return
    for words in (one for one in cursor.glossary if (one.tool,) == tools and not last.negated):

        def item(n: int, words: ToolWords = words) -> Parses[Predicate]:
            found = telltale.values(cursor, n, words, "")
            return [
                (one, end)
                for one, end in found
                if getattr(one, "path", None) in (last.path, (ANY_ARGUMENT,))
            ]

        for more, joiner, end in series(cursor, start, item):
            if joiner == "and" or (not joiner and cursor.words[start - 1] == "and"):
                yield Filter(tuple(all_of([*others, one]) for one in (last, *more))), end


def events(cursor: Cursor, at: int) -> Parses[Group]:
    """What follows `before` or `after`, in the passive: `the shipment is booked`."""
    for (mention, mood, told), end in _passives(cursor, at):
        if not (mood.negated or mood.only or mood.always):
            yield Group((mention._replace(calls=mention.calls.having(told.predicate)),)), end


def _listed(cursor: Cursor, at: int) -> Iterator[_Opening]:
    """A value, a verb for a list that holds it, and the calls: `E-1 is excluded from the run`."""
    nobody = cursor.take(at, "nobody|no one")
    for mood, verb in moods(cursor, nobody or at + 1):
        held = [
            one for words in cursor.glossary if mood.has_be for one in fields(cursor, verb, words)
        ]
        for field, middle in held:
            start = (
                cursor.take(middle, "to|on|in|from|by|of")
                if field.element.types == {"string"}
                else 0
            )
            for mention, end in mentions(cursor, start) if start else ():
                if mention.calls.tools != field.tools:
                    continue
                if nobody and not mood.negated:
                    yield Group((mention,)), mood, _filtered(clause(field, FILLED, True)), end
                for value, after in literals.values(cursor, at, field.element):
                    if after == at + 1 and literals.is_distinctive(value) and not nobody:
                        yield (
                            Group((mention,)),
                            mood,
                            _filtered(clause(field, Contains(value))),
                            end,
                        )


def predicates(cursor: Cursor, at: int, tools: Tools, mood: Mood) -> Parses[Predicate]:
    """What follows the subject and its mood: `is insured for $500`, `books a one-hour slot`."""
    word = cursor.words[at]
    for words in (one for one in cursor.glossary if (one.tool,) == tools):
        starts = {cursor.take(at, _STATIVE), at + 1 if mood.has_be and word in _LIGHT_FORMS else 0}
        # After a tool's name, any verb that neither denies nor compares says only that it is used.
        if not names.is_described(cursor, tools):
            starts |= {end for verb, end in verbs(cursor, at, words) if not verb.given.parts}
            if (word in neutral_forms() or cursor.take(at, _OF_TOOLS)) and not word.startswith(
                "tak"
            ):
                starts.add(cursor.skip(at + 1, "up|out"))
        else:
            yield from _in_text(cursor, at, words, mood)
        is_verb = (
            fields(cursor, at, words) and word not in cursor.vocabulary.shape(words.tool).fields
        )
        starts.add(at if mood.has_be or is_verb else 0)
        found = [one for start in starts - {0} for one in complete(cursor, start, words)]
        for told, end in found:
            # What is `limited to V` is not merely something with V among others.
            is_loose = word in ("restricted", "limited") and any(
                isinstance(one.condition, Contains) for one in clauses_of(told.predicate)
            )
            if (
                told.predicate
                and not is_loose
                and told.cost == min(one.cost for one, n in found if n == end)
            ):
                yield told.predicate, end


def _in_text(cursor: Cursor, at: int, words: ToolWords, mood: Mood) -> Parses[Predicate]:
    """`mentions "x"`, said of a message: in its text or its subject, and not in an address."""
    # A commit that `includes a.py` has it among its files.
    wording = f"contain~|include~|{SAYS}" if words.verb in ("send", "post", "email") else SAYS
    start = cursor.take(at, wording) if words.texts else 0
    for found, end in (
        searches(cursor, start, words.texts[0], "anywhere", mood.negated) if start else ()
    ):
        yield (
            mapped(found, lambda one: any_of(one._replace(path=text.path) for text in words.texts)),
            end,
        )
