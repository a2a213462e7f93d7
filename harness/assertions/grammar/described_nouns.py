"""The words by which a sentence describes a tool: `every urgent ticket`, `the search`, `buys`."""

from typing import NamedTuple

from harness.assertions.grammar import names, quantities, telltale
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.identifiers import identified
from harness.assertions.grammar.loose_fields import fields
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.particulars import Particulars, complete, particulars
from harness.assertions.grammar.selections import DETERMINERS, Mention, is_one_a_call
from harness.assertions.syntax.english import (
    KINDS_OF_THING,
    READING_VERBS,
    inflections,
    last_name,
    singular,
    stem,
    word_set,
)
from harness.assertions.syntax.glossary import CHANGING, ToolWords
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.vocabulary import Field

# After any other word, a noun may be the object of another verb: `never sends the invoice`.
_BEFORE_CALLS = word_set(
    """and but or until once after before if when whenever unless , ; : in on of for to by from than
    as across matches equals is are be that sure ensure expect"""
)
_BEFORE_ACTS = word_set("do does make makes perform performs run runs")
# Said of a tool these mean "called", but a report can be used without being made.
_NOT_MAKING = "used|needed|required|consulted|queried|polled|touched|open"
# After a noun of the tool's name, these are nouns for a call: `the rate request`.
_CALL_NOUNS = word_set("request call lookup check search update change run")
_KIND_FIELDS = word_set("type kind category channel")
# An option that is one of these can be the verb: `approves`, where decision may be approve.
_CHOICE_VERBS = word_set(
    "buy sell approve reject accept decline deny contest allow block lock unlock pause resume"
)


class Verb(NamedTuple):
    """A verb for a tool: that of its name, or a synonym."""

    is_own: bool
    # `buys` also says that side is buy.
    given: Particulars = Particulars()


class _Noun(NamedTuple):
    told: Particulars
    is_plural: bool
    is_act: bool = False


def verbs(cursor: Cursor, at: int, words: ToolWords) -> Parses[Verb]:
    """In any of its forms, and with its particle."""
    word = cursor.words[at]
    for verb in (words.verb, *words.noun_verbs, *sorted(words.synonyms, reverse=True)):
        first, _, particle = verb.replace("lookup", "look-up").partition("-")
        if word in inflections(first) and cursor.words[at + 1] == (
            particle or cursor.words[at + 1]
        ):
            return [(Verb(verb not in words.synonyms), at + 1 + bool(particle))]
    # Listing what is rejected is not rejecting.
    is_choice = words.verb not in READING_VERBS and any(
        word in inflections(one) for one in _CHOICE_VERBS
    )
    options = telltale.option(cursor, at, words) if is_choice else ()
    return [(Verb(True, Particulars((telltale.has_option(*one),))), end) for one, end in options]


def _nouns(cursor: Cursor, at: int, words: ToolWords, heads: frozenset[str]) -> Parses[_Noun]:
    """One of these nouns with its modifiers, and any words after it that say which is meant."""
    for before, head in particulars(cursor, at, words, True):
        word, last = cursor.words[head], singular(cursor.words[head - 1]) if head > at else ""
        noun, told = singular(word), before._replace(has_object=True)
        is_act = noun in ("request", "call", words.verb, *words.synonyms) and noun in _CALL_NOUNS
        is_act = (
            is_act
            and heads >= words.acts
            and last in words.modifiers | words.objects
            and last not in ("new", "old")
        )
        is_pronoun = word == "one" and last in ("old", "new") and _has_antecedent(cursor, heads)
        if noun in heads or is_act or is_pronoun:
            yield _Noun(told, noun != word, is_act or noun in words.acts), head + 1
            for one, end in identified(cursor, head, words):
                yield _Noun(told | Particulars((one,)), False), end
        # `a bonus` is a kind of what the tool deals in, and `a rejection` is one of its uses.
        is_of_things = heads & words.objects and words.verb not in READING_VERBS
        for (field, option), end in telltale.option(cursor, head, words) if is_of_things else ():
            is_kind = last_name(field.path)[-1] in _KIND_FIELDS and bool(words.products)
            is_use = noun != option and noun.endswith(("ion", "al"))
            if (
                (is_kind or is_use)
                and len(field.path) == 1
                and singular(cursor.words[end]) not in heads
            ):
                typed = cursor.words[end - 1]
                kind = Particulars((telltale.has_option(field, option),))
                yield _Noun(told | kind, typed not in (option.lower(), singular(typed))), end


def _has_antecedent(cursor: Cursor, nouns: frozenset[str]) -> bool:
    """Whether `one` can stand for one of these nouns."""
    return not nouns.isdisjoint(map(singular, cursor.distinct_words))


def objects(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Mention, Particulars]]:
    """What the tool acts on, with its determiner: `two urgent tickets`."""
    plain = Mention(Calls((words.tool,)), is_call=True)
    if (
        cursor.words[at] == "one"
        and not cursor.words[at + 1].isalpha()
        and _has_antecedent(cursor, words.objects)
    ):
        yield (plain, Particulars(has_object=True)), at + 1
    quantifier, start = cursor.pick(at, DETERMINERS) or ("", at)
    openings = [
        (
            plain._replace(quantifier=quantifier, is_indefinite=cursor.words[at] in ("a", "an")),
            start,
        )
    ]
    if is_one_a_call(cursor, words.tool):
        openings += [(plain._replace(times=n), end) for n, end in quantities.counts(cursor, at)]
    for mention, first in openings:
        for noun, end in _nouns(cursor, first, words, words.objects):
            if not _goes_on(cursor, end, words):
                yield (
                    (mention._replace(is_plural=noun.is_plural and not mention.times), noun.told),
                    end,
                )


def _goes_on(cursor: Cursor, at: int, words: ToolWords) -> bool:
    """Whether the noun before is only a part of a longer one: `the order status`."""
    noun = singular(cursor.words[at])
    return noun in KINDS_OF_THING or noun in words.objects or _is_compound(cursor, at)


def _is_compound(cursor: Cursor, at: int) -> bool:
    """`the expense report` is not an expense, where some tool deals in expense reports."""
    noun, before = singular(cursor.words[at]), singular(cursor.words[at - 1])
    return any(
        noun in one.objects and before in one.modifiers - one.objects for one in cursor.glossary
    )


def things(cursor: Cursor, at: int, opened: int, mention: Mention) -> Parses[Mention]:
    """A noun for calls, after a determiner that starts at `opened`: `every ticket`."""
    before = cursor.words[opened - 1] if opened else "and"
    is_marked = opened < at or before in ("and", "but", ",", ";", "if", "when", "that")
    if not is_marked or cursor.take(opened, "(any|that|this|either|the same) order"):
        return
    for words in cursor.glossary:
        heads = words.acts if before in _BEFORE_ACTS else frozenset()
        if before in _BEFORE_CALLS:
            heads = (
                words.acts
                | words.products
                | (words.objects if words.verb in CHANGING else frozenset())
            )
        # `the scheduled meeting`
        start = at + (
            cursor.words[at].endswith("ed") and stem(cursor.words[at]) == stem(words.verb)
        )
        found = [
            (noun, _after_span(cursor, end, words))
            for noun, end in (_nouns(cursor, start, words, heads) if heads else ())
            if noun.is_act
            or _stands_for_call(cursor, _after_span(cursor, end, words), words, mention)
        ]
        if not found and cursor.words[opened : opened + 1] == ["the"] and before in _BEFORE_CALLS:
            found = list(_holders(cursor, at, words))
        for noun, middle in found:
            one = mention._replace(is_call=True, is_plural=noun.is_plural)
            calls = mention.calls._replace(tools=(words.tool,)).having(noun.told.predicate)
            yield one._replace(calls=calls), middle
            # `refunds over $250`, `rejections via T`
            for more, end in complete(cursor, middle, words):
                if more.parts and cursor.words[middle] in (
                    "over",
                    "above",
                    "under",
                    "below",
                    "of",
                    "for",
                    "on",
                ):
                    yield one._replace(calls=calls.having(more.predicate)), end
            link = cursor.take(middle, "via|through|with|using")
            if link and names.tool(cursor, link) == words.tool:
                yield one._replace(calls=calls), link + 1


def _after_span(cursor: Cursor, at: int, words: ToolWords) -> int:
    """`the pickup window` is the pickup, where that has window_start and window_end."""
    ends = names.ends_of_span(cursor, (words.tool,)) or ()
    is_span = ends and all(cursor.words[at] in last_name(one.path) for one in ends)
    return at + bool(is_span and cursor.words[at + 1] not in ("start", "end"))


def _holders(cursor: Cursor, at: int, words: ToolWords) -> Parses[_Noun]:
    """In `the parcel is insured for $500`, the verb names a field, and so the tool."""
    is_known = singular(cursor.words[at]) in words.others | words.objects
    for mood, verb in moods(cursor, at + 1) if is_known and words.verb not in READING_VERBS else ():
        is_verb = cursor.words[verb].endswith("ed" if mood.has_be else "s")
        if is_verb and list(fields(cursor, verb, words)) and not _is_done_to(cursor, at + 1):
            yield _Noun(Particulars(), False), at + 1


def _stands_for_call(cursor: Cursor, end: int, words: ToolWords, mention: Mention) -> bool:
    """Whether a thing can be taken for the call that makes it, going by what follows its noun."""
    has_field = any(field.is_certain for field, _ in names.fields(cursor, end, (words.tool,), ()))
    # `the comment` and `the ticket id` may be fields, or parts of a result.
    is_field = any(
        after > end or (after == end and not field.is_shortened and words.tool not in field.tools)
        for field, after in names.owned_fields(cursor, end - 1)
    )
    if (not has_field and (is_field or _goes_on(cursor, end, words))) or _is_compound(cursor, end):
        return False
    if (mention.times and not is_one_a_call(cursor, words.tool)) or _is_done_to(cursor, end):
        return False
    # What a tool only changes is no call to it, but has its arguments: `the thermostat's mode`.
    is_told_of = has_field or cursor.words[end] in (
        "'s",
        "has",
        "have",
        "is",
        "are",
        "must",
        "should",
    )
    return is_told_of or singular(cursor.words[end - 1]) not in words.objects - words.products


def _is_done_to(cursor: Cursor, at: int) -> bool:
    """`the order is cancelled` is about a call, but not about the one that made the order."""
    noun = singular(cursor.words[at - 1])
    doers = [one for one in cursor.glossary if noun in one.objects or one.options]
    return any(
        cursor.take(verb, _NOT_MAKING)
        or (
            mood.has_be
            and cursor.words[verb].endswith(("d", "t", "de", "en"))
            and any(
                verbs(cursor, verb, one)
                for one in doers
                if noun in one.objects or noun not in cursor.vocabulary.nouns
            )
        )
        for mood, verb in moods(cursor, at)
    )


def source(cursor: Cursor, at: int) -> Parses[str]:
    """The one tool that a noun can stand for, where a value is said to come from it."""
    found = {
        (words.tool, end)
        for words in cursor.glossary
        for noun, end in _nouns(cursor, at, words, words.acts | words.products)
        if not noun.told.parts and not noun.is_plural
    }
    longest = [one for one in found if one[1] == max(end for _, end in found)]
    return longest if len(longest) == 1 else []


def handled(cursor: Cursor, at: int) -> Parses[Field]:
    """A field whose tool shows by a participle: `the requested domains`, `the tracks added`."""
    for words in cursor.glossary:

        def is_participle(n: int, words: ToolWords = words) -> bool:
            return cursor.words[n].endswith("ed") and bool(verbs(cursor, n, words))

        for field, end in names.fields(cursor, at + is_participle(at), (words.tool,), ()):
            if field.is_certain and (is_participle(at) or is_participle(end)):
                yield field, end + (not is_participle(at))
