"""English that stands for a tool: `opens a ticket`, `the ticket is filed`, `every ticket`.

Each such phrase is replaced by the one tool that it can mean, and the result is parsed like any
sentence. That is the last try, so it changes no sentence that can be read as it stands.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.moods import is_about_state, moods
from harness.assertions.grammar.selections import is_one_a_call
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import ANY_ARGUMENT, Contains, Equals, references_in
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    KINDS_OF_THING,
    READING_VERBS,
    inflections,
    last_name,
    name_words,
    singular,
    word_set,
)
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Vocabulary, Words, short_name

# What one of these verbs makes can stand for the call: `the ticket` is create_ticket's.
_MAKING = word_set(
    "create make add book schedule submit file open place issue raise send post print generate"
)
_SAME_VERBS = READING_VERBS, word_set("update change modify edit"), word_set("delete remove")
# Verbs that mean "create" only with certain nouns: one opens a ticket, but also a file.
_MADE_BY = {
    "open file raise submit log": "ticket issue case request claim return incident bug dispute",
    "book schedule set-up": "meeting event appointment reservation booking pickup visit",
    "place submit": "order",
}
_ALSO_NOUNS = word_set("transfer grant order search update change refund charge upload review")
_DETERMINER = "the|a|an|any|no|every|each|all [the]"
_CHANNELS = ("channel", "medium")
_CONJUNCTIONS = word_set("and until once after before if when unless ,")
_BEFORE_NOUNS = word_set("in on of for to by from than as matches equals is are be")
_NOT_MAKING = "used|needed|required|consulted|queried|polled|touched"
_LONGEST = 4


class NamedSentence(NamedTuple):
    """A sentence with its tools named."""

    sentence: str
    # Each tool that was put in, with the others that deal in the noun that stood for it.
    rivals: dict[str, set[str]]


class _Deed(NamedTuple):
    """The ways to say what a tool does. Nouns are in the singular."""

    tool: str
    verb: str
    synonyms: frozenset[str]
    # What it acts on, and what a call to it is known as.
    objects: frozenset[Words]
    nouns: frozenset[Words]


class _Phrase(NamedTuple):
    text: str
    end: int
    tool: str
    rivals: set[str]


def reworded(sentence: str, vocabulary: Vocabulary) -> NamedSentence | None:
    """None where no phrase stands for a tool."""
    cursor, parts = Cursor(sentence, vocabulary), []
    rivals: dict[str, set[str]] = {}
    deeds = [one for one in _deeds(vocabulary) if _may_be_meant(cursor, one)]
    at = kept = 0
    while deeds and at < cursor.end:
        rules = (_active, _passive, _noun)
        if phrase := next(filter(None, (rule(cursor, at, deeds) for rule in rules)), None):
            parts += [cursor.typed(kept, at), phrase.text]
            rivals[phrase.tool] = phrase.rivals | rivals.get(phrase.tool, set())
            at = kept = phrase.end
        else:
            at += 1
    whole = " ".join(filter(None, [*parts, cursor.typed(kept)])).replace(" 's", "'s")
    return NamedSentence(whole, rivals) if rivals else None


def is_faithful(assertion: nodes.Assertion, named: NamedSentence, vocabulary: Vocabulary) -> bool:
    """Whether each phrase was read as calls, and can have meant no other tool's."""
    rivals = named.rivals
    if not rivals.keys() <= {*nodes.tools_of(assertion)}:
        return False
    for statement in nodes.statements_of(assertion):
        clauses = list(nodes.clauses_in(statement))
        others = {other for tool in nodes.tools_of(statement) for other in rivals.get(tool, ())}
        # `the ticket has priority high`, or `the ticket comes last`, could be update_ticket's.
        shared = {(name,) for other in others for name in vocabulary.shape(other).fields}
        paths = {clause.path[:1] for clause in clauses}
        paths |= {one.path[:1] for clause in clauses for one in references_in(clause)}
        if others and (not paths or paths & {*shared, (ANY_ARGUMENT,)}):
            return False
        for clause in clauses:
            match clause.condition:
                # An address should not meet `the email mentions Ann`.
                case Contains() if clause.path == (ANY_ARGUMENT,):
                    return False
                case Contains(Value() as value) | Equals((value, *_)):
                    if any(tool in value.source for tool in rivals):
                        return False
    return True


@lru_cache(maxsize=16)
def _deeds(vocabulary: Vocabulary) -> list[_Deed]:
    deeds = []
    for name, tool in (vocabulary.tools or {}).items():
        verb, *rest = map(singular, name_words(short_name(name)) or (name,))
        if not rest or not {*rest}.isdisjoint(FUNCTION_WORDS - {"it"}):
            continue
        objects = {tuple(rest[cut:]) for cut in range(len(rest))}
        synonyms = {word for group in _SAME_VERBS if verb in group for word in group}
        if verb in _MAKING - {"send", "print"}:
            groups = (verbs for verbs, nouns in _MADE_BY.items() if rest[-1] in nouns.split())
            synonyms |= {"create", "make", *" ".join(groups).split()}
        described = (tool.description or "").partition(".")[0].lower().replace(" up ", "-up ")
        if rest[-1] in described and " or " not in described and "," not in described:
            synonyms.add(described.split()[0])
        nouns = objects if verb in _MAKING else set()
        acts = {verb + "ment", verb.rstrip("e") + "ation", verb.rstrip("e") + "ion"}
        acts |= {verb + "lation", *({"booking"} if verb == "book" else ()), *_ALSO_NOUNS & {verb}}
        after = acts | (synonyms & {"lookup", "check", "search", "update", "change"})
        nouns = nouns | {(act,) for act in acts} | {(*one, act) for one in objects for act in after}
        deeds.append(_Deed(name, verb, frozenset(synonyms), frozenset(objects), frozenset(nouns)))
    return deeds


def _may_be_meant(cursor: Cursor, deed: _Deed) -> bool:
    words = {*cursor.distinct_words, *map(singular, cursor.distinct_words)}
    is_channel = any(words & options for options in _channels(cursor.vocabulary, deed).values())
    words |= {word.partition("-")[0] for word in words}
    return is_channel or any(one[-1] in words for one in deed.objects | deed.nouns)


def _channels(vocabulary: Vocabulary, deed: _Deed) -> dict[str, set[str]]:
    """The values that are nouns for what is sent: `an sms`, where `channel` may be sms."""
    fields = vocabulary.own_fields((deed.tool,)) if deed.verb == "send" else ()
    return {f.path[0]: {*map(str, f.shape.enum or ())} for f in fields if f.path[0] in _CHANNELS}


class _Thing(NamedTuple):
    """A noun phrase: `two urgent tickets`."""

    deed: _Deed
    determiner: str
    # A value of one of the tool's enums.
    option: str
    is_plural: bool
    end: int

    @property
    def as_calls(self) -> str:
        words = self.determiner, self.option, self.deed.tool, "calls" if self.is_plural else "call"
        return " ".join(filter(None, words))


def _things(cursor: Cursor, at: int, deeds: list[_Deed], *, is_object: bool) -> Iterator[_Thing]:
    counted = max((end for _, end in quantities.counts(cursor, at)), default=0)
    middle = counted or cursor.skip(at, _DETERMINER)
    for deed in deeds:
        fields = cursor.vocabulary.own_fields((deed.tool,))
        if counted and not is_one_a_call(cursor, deed.tool):
            continue
        start = cursor.skip(middle, "new") if deed.verb in _MAKING else middle
        # `the scheduled meeting`
        is_participle = cursor.words[start].endswith("ed") and start > at and not is_object
        start += is_participle and cursor.words[start] in inflections(deed.verb)
        word = cursor.words[start]
        option = word if any(word in (field.shape.enum or ()) for field in fields) else ""
        channels = set().union(*_channels(cursor.vocabulary, deed).values())
        nouns = deed.objects if is_object else deed.nouns
        for end in range(min(start + _LONGEST, cursor.end), start, -1):
            noun = tuple(map(singular, cursor.words[start + bool(option) : end]))
            channel = next((one for one in channels if word in (one, one + "s")), "")
            if noun in nouns or (channel and end == start + 1):
                last = cursor.words[end - 1]
                is_plural = last != singular(last) and last != channel
                yield _Thing(deed, cursor.typed(at, middle), option or channel, is_plural, end)
                break


def _verb_end(cursor: Cursor, at: int, verb: str) -> int:
    first, _, particle = verb.partition("-")
    if cursor.words[at] not in inflections(first):
        return 0
    return cursor.take(at + 1, particle) if particle else at + 1


def _doers(cursor: Cursor, at: int, deeds: list[_Deed]) -> Iterator[tuple[list[_Deed], int]]:
    """The tools that a verb may name: first by their own verb, and then by any."""
    for is_own in (True, False):
        verbs = (
            (deed, verb) for deed in deeds for verb in ([deed.verb] if is_own else deed.synonyms)
        )
        ends = {deed: end for deed, verb in verbs if (end := _verb_end(cursor, at, verb))}
        for end in set(ends.values()):
            yield [deed for deed in ends if ends[deed] == end], end


def _active(cursor: Cursor, at: int, deeds: list[_Deed]) -> _Phrase | None:
    """`opens a ticket` is `calls T`."""
    word = cursor.words[at]
    # To open the ticket may be to read it.
    if (at and cursor.take(at - 1, f"{_DETERMINER}|newly")) or cursor.take(at, "open~ the"):
        return None
    for doers, start in _doers(cursor, at, deeds):
        found = _things(cursor, start, doers, is_object=True)
        things = [one for one in found if _ends_noun(cursor.words[one.end])]
        # In `cancels job-117`, the id holds the noun.
        noun, _, number = cursor.words[start].partition("-")
        owners = [one for one in doers if (noun,) in one.objects and number.isdigit()]
        things += [_Thing(one, "", "", False, start) for one in owners]
        if len(things) > 1:
            return None
        for thing in things:
            ending = next((one for one in ("ing", "ed", "s") if word.endswith(one)), "")
            if not thing.option and thing.determiner.lower() in ("", "a", "an", "the", "any"):
                text = f"call{ending} {thing.deed.tool}{_link_to_object(cursor, thing)}"
                return _Phrase(text, thing.end, thing.deed.tool, set())
            # `cancels every order` speaks of the orders, and not of the calls.
            if not cursor.take(start, "every|each|all"):
                verb = {"ing": "making", "ed": "made", "s": "makes", "": "make"}[ending]
                return _Phrase(f"{verb} {thing.as_calls}", thing.end, thing.deed.tool, set())
    return None


def _link_to_object(cursor: Cursor, thing: _Thing) -> str:
    """In `cancels order A-12`, the id says which one."""
    word = cursor.words[thing.end]
    if not re.fullmatch(r"[a-z][\w-]*\d[\w-]*|#?\d{3,}", word):
        return ""
    named = names.fields(cursor, thing.end - 1, (thing.deed.tool,), ())
    ids = [one.path for one, _ in named if one.is_certain and len(one.path) == 1]
    return f" with {ids[0][0]}" if len(ids) == 1 and "id" in last_name(ids[0]) else " for"


def _passive(cursor: Cursor, at: int, deeds: list[_Deed]) -> _Phrase | None:
    """`no ticket is opened` is `no T call is made`."""
    if not _starts_noun(cursor, at) or cursor.take(at, "every|each|all") or is_about_state(cursor):
        return None
    things = list(_things(cursor, at, deeds, is_object=True))
    longest = max((one.end for one in things), default=0)
    things = [one for one in things if one.end == longest]
    # `order A-12 is cancelled`
    link = _link_to_object(cursor, things[0]) if things else ""
    middle = longest + bool(link)
    for mood, verb in moods(cursor, middle) if things else ():
        is_passive = mood.has_be and cursor.words[verb].endswith(("d", "t", "de", "en"))
        if not is_passive or cursor.words[verb] == "open":
            continue
        for doers, end in _doers(cursor, verb, [one.deed for one in things]):
            if len(doers) > 1:
                return None
            [thing] = [one for one in things if one.deed == doers[0]]
            subject = thing.deed.tool if link else thing.as_calls
            which = f"{_link_to_object(cursor, thing)} {cursor.typed(longest, middle)}"
            done = "called" if link else "made"
            text = f"{subject} {cursor.typed(middle, verb)} {done}{which}".rstrip()
            if link and (thing.option or thing.determiner.lower() not in ("", "the")):
                return None
            return _Phrase(text, end, thing.deed.tool, set())
    return None


def _noun(cursor: Cursor, at: int, deeds: list[_Deed]) -> _Phrase | None:
    """`every ticket` is `every T call`."""
    things = list(_things(cursor, at, deeds, is_object=False)) if _starts_noun(cursor, at) else []
    # The invoice is create_invoice's before it is send_invoice's.
    things = [one for one in things if one.deed.verb == "create"] or things
    if len(things) != 1:
        return None
    [thing] = things
    tool, end = thing.deed.tool, thing.end
    # `the comment` and `the ticket id` may be fields, or parts of a result.
    is_field = any(
        after > end or (after == end and not field.is_shortened)
        for field, after in names.owned_fields(cursor, end - 1)
    )
    is_own = any(field.is_certain for field, _ in names.fields(cursor, end, (tool,), ()))
    if not is_own and (is_field or singular(cursor.words[end]) in KINDS_OF_THING):
        return None
    # Said of a tool these mean "called", but a report can be used without being made.
    if any(cursor.take(verb, _NOT_MAKING) for _, verb in moods(cursor, end)):
        return None
    noun = singular(cursor.words[end - 1])
    rivals = {other for other, words in cursor.vocabulary.words.items() if noun in words}
    return _Phrase(thing.as_calls, end, tool, rivals - {tool})


def _ends_noun(word: str) -> bool:
    """Whether the word after a noun is no part of it, as `status` is in `the order status`."""
    return not word.isalpha() or word in FUNCTION_WORDS or word in ("first", "last")


def _starts_noun(cursor: Cursor, at: int) -> bool:
    """Not after a verb: `never sends the invoice` forbids no call to create_invoice."""
    before = cursor.words[at - 1] if at else "and"
    if before in _CONJUNCTIONS:
        return True
    is_marked = cursor.take(at, _DETERMINER) or next(iter(quantities.counts(cursor, at)), None)
    return bool(is_marked) and before in _BEFORE_NOUNS and not cursor.take(at, "any order")
