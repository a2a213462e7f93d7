"""The words by which a sentence describes a tool: `every urgent ticket`, `the search`, `buys`."""

from typing import NamedTuple

from harness.assertions.grammar import counting, names, telltale
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.identifiers import identified, identity_fields
from harness.assertions.grammar.moods import is_denial, moods
from harness.assertions.grammar.particulars import (
    KIND_FIELDS,
    Particulars,
    complete,
    may_modify,
    particulars,
)
from harness.assertions.grammar.selections import DETERMINERS, Mention, is_one_a_call
from harness.assertions.syntax.conditions import CONSTANT, Clause
from harness.assertions.syntax.english import (
    KINDS_OF_THING,
    inflections,
    last_name,
    singular,
    word_set,
)
from harness.assertions.syntax.glossary import ToolWords
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.verbs import CHANGING, CHECKS_IN, UNDOING, with_particle

# After any other word, a noun may be the object of another verb: `never sends the invoice`.
_BEFORE_CALLS = word_set(
    """and but or until once after before if when whenever unless , ; : in on of for to by from than
    as across matches equals is are be that sure ensure expect with two see"""
)
_BEFORE_ACTS = word_set("do does make makes perform performs run runs send sends issue issues")
# Said of a tool these mean "called", but a report can be used without being made.
_NOT_MAKING = "used|needed|required|consulted|queried|polled|touched|open"
# After a noun of the tool's name, these are nouns for a call: `the rate request`.
_CALL_NOUNS = word_set("request call lookup check search update change run")
# An option that is one of these can be the verb: `approves`, where decision may be approve.
_CHOICE_VERBS = word_set(
    "buy sell approve reject accept decline deny contest allow block lock unlock pause resume"
)
_ENDS_PHRASE = word_set("is are was were be should must before after with when if")
_NOT_HOLDERS = word_set("user agent reply response answer summary result output run call tool")


class Verb(NamedTuple):
    """A verb for a tool: its own, or a synonym."""

    is_own: bool
    # `buys` also says that side is buy.
    given: Particulars = Particulars()


class _Noun(NamedTuple):
    told: Particulars
    is_plural: bool
    is_act: bool = False


def verbs(cursor: Cursor, at: int, words: ToolWords) -> list[tuple[Verb, int]]:
    """In any of its forms, and with its particle, which may follow `it`."""
    word = cursor.words[at]
    if words.is_reading and cursor.take(at, CHECKS_IN):
        return []
    for verb in (*words.own_verbs, *sorted(words.synonyms, reverse=True)):
        first, _, particle = verb.partition("-")
        end = cursor.take(at + 1, f"[it] {particle}") if particle else at + 1
        if end and word in inflections(first):
            return [(Verb(verb in words.own_verbs), end)]
    # Listing what is rejected is not rejecting.
    is_choice = not words.is_reading and any(word in inflections(one) for one in _CHOICE_VERBS)
    options = telltale.option(cursor, at, words) if is_choice else ()
    return [(Verb(True, Particulars((telltale.has_option(*one),))), end) for one, end in options]


def is_participle(word: str) -> bool:
    """Whether a verb could be in the form that follows `is`."""
    return word.endswith(("d", "t", "de", "en", "run")) and word != "open"


def nouns_for(cursor: Cursor, at: int, words: ToolWords, heads: frozenset[str]) -> Parses[_Noun]:
    """One of these nouns with its modifiers, and any words after it that say which is meant."""
    age = (
        ("old", "existing") if words.verb in UNDOING else ("new",) if _is_new(cursor, words) else ()
    )
    # In `never cancels the old one`, another may be cancelled.
    is_ban = is_denial(cursor) and not (words.products or cursor.has("before|after|until|first"))
    is_aged = cursor.words[at] in age and not is_ban
    # `the scheduled meeting`
    is_done = cursor.words[at].endswith("ed") and any(
        one.is_own for one, _ in verbs(cursor, at, words)
    )
    start = at + (is_aged or is_done)
    heads |= words.objects if is_done else frozenset()
    for before, head in (
        particulars(cursor, start, words, True)
        if _may_have_head(cursor, start, words, heads)
        else ()
    ):
        word, told = cursor.words[head], before._replace(has_object=True)
        noun = word if word in heads else singular(word)
        is_call = noun in _CALL_NOUNS and (
            noun in ("request", "call", words.verb) or with_particle(noun) in words.synonyms
        )
        is_call = (
            is_call
            and heads >= words.acts
            and head > start
            and singular(cursor.words[head - 1]) in words.context
        )
        if (
            noun in heads
            or is_call
            or (word == "one" and is_aged and _has_antecedent(cursor, head, heads))
        ):
            if not may_modify(before, noun, words):
                continue
            yield _Noun(told, noun != word, is_call or is_done or noun in words.acts), head + 1
            for one, end in identified(cursor, head, words):
                yield _Noun(told | Particulars((one,)), False), end
        if heads & words.objects and not words.is_reading:
            for (kind, is_plural), end in _kinds(cursor, head, words):
                if singular(cursor.words[end]) not in heads:
                    yield _Noun(told | kind, is_plural), end


def _may_have_head(cursor: Cursor, at: int, words: ToolWords, heads: frozenset[str]) -> bool:
    """A quick test that spares most places the search for a noun's modifiers."""
    for n in range(at, cursor.end):
        word = cursor.words[n]
        if word in heads or word == "one" or singular(word) in heads | _CALL_NOUNS:
            return True
        if any(telltale.option(cursor, n, words)):
            return True
        if word in _ENDS_PHRASE:
            break
    return False


def _is_new(cursor: Cursor, words: ToolWords) -> bool:
    """Whether `the new one` is this tool's: what is made, or else what is changed."""
    is_made = any(one.products & words.objects for one in cursor.glossary)
    return bool(words.products) or (words.verb in CHANGING and not is_made)


def _kinds(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Particulars, bool]]:
    """`a bonus` is a kind of what the tool makes, and `a rejection` is one of its uses."""
    for (field, option), end in telltale.option(cursor, at, words):
        typed = cursor.words[end - 1]
        is_kind = last_name(field.path)[-1] in KIND_FIELDS and bool(words.products)
        is_use = singular(typed) != option and singular(typed).endswith(("ion", "al"))
        if (is_kind or is_use) and len(field.path) == 1:
            is_plural = typed != singular(typed) and not option.endswith(typed)
            yield (Particulars((telltale.has_option(field, option),)), is_plural), end


def _has_antecedent(cursor: Cursor, at: int, nouns: frozenset[str]) -> bool:
    """Whether a pronoun can stand for one of these nouns."""
    return not nouns.isdisjoint(map(singular, cursor.words[:at]))


def _pronoun(cursor: Cursor, at: int, words: ToolWords) -> Particulars | None:
    """What `it` or `one` adds. `it` says that two calls are about one thing, where that matters."""
    word, plain = cursor.words[at], Particulars(has_object=True)
    has_same_verb = sum(bool(verbs(cursor, n, words)) for n in range(cursor.end)) > 1
    # What add_comment makes is no ticket, although its description speaks of one.
    nouns = words.objects if words.products else words.objects | words.context
    if not (has_same_verb or _has_antecedent(cursor, at, nouns)):
        return None
    # In `deploys 1.2 to staging before deploying it`, `it` has that version.
    if has_same_verb and word == "it" and any(one[:1].isdigit() for one in cursor.words[:at]):
        return None
    if word == "one" or has_same_verb:
        return None if word == "one" and cursor.words[at + 1].isalpha() else plain
    if not cursor.has("before|after|first|until|once|then|afterwards|unless"):
        return plain if is_denial(cursor) or cursor.has("or|without|instead") else None
    others = [
        one
        for one in cursor.glossary
        if one is not words and any(verbs(cursor, n, one) for n in range(at))
    ]
    shared = {one.path for one in identity_fields(words)}.intersection(
        one.path for other in others for one in identity_fields(other)
    )
    return plain | Particulars((Clause(shared.pop(), CONSTANT),)) if len(shared) == 1 else None


def objects(cursor: Cursor, at: int, words: ToolWords) -> Parses[tuple[Mention, Particulars]]:
    """What the tool acts on, with its determiner: `two urgent tickets`."""
    plain = Mention(Calls((words.tool,)), is_call=True)
    if cursor.words[at] in ("it", "one") and (meant := _pronoun(cursor, at, words)):
        yield (plain, meant), at + 1
    quantifier, start = cursor.pick(at, DETERMINERS) or ("", at)
    openings = [
        (
            plain._replace(quantifier=quantifier, is_indefinite=cursor.words[at] in ("a", "an")),
            start,
        )
    ]
    if is_one_a_call(cursor, words.tool):
        openings += [(plain._replace(times=n), end) for n, end in counting.counts(cursor, at)]
    for mention, first in openings:
        for noun, end in nouns_for(cursor, first, words, words.objects):
            if not _goes_on(cursor, end, words) and not (
                mention.times and _is_many_a_call(cursor, end, words)
            ):
                yield (
                    (mention._replace(is_plural=noun.is_plural and not mention.times), noun.told),
                    end,
                )


def _is_many_a_call(cursor: Cursor, end: int, words: ToolWords) -> bool:
    """One call can book two rooms, push two commits or list two orders."""
    noun = singular(cursor.words[end - 1])
    description = (cursor.vocabulary.tools or {})[words.tool].description or ""
    is_plural = inflections(noun)[1] in description.lower().split()[:4]
    return is_plural or any(
        last_name(one.path) == (inflections(noun)[1],) for one in words.plain_fields
    )


def _goes_on(cursor: Cursor, at: int, words: ToolWords) -> bool:
    """Whether the noun before is only a part of a longer one: `the order status`."""
    noun = singular(cursor.words[at])
    return noun in KINDS_OF_THING or noun in words.objects or _is_compound(cursor, at)


def _is_compound(cursor: Cursor, at: int) -> bool:
    """`the expense report` is not an expense, where some tool is named for expense reports."""
    pair = f"{singular(cursor.words[at - 1])}_{singular(cursor.words[at])}"
    return bool(cursor.words[at]) and any(f"_{pair}" in one.tool for one in cursor.glossary)


def things(cursor: Cursor, at: int, opened: int, mention: Mention) -> Parses[Mention]:
    """A noun for calls, after a determiner that starts at `opened`: `every ticket`."""
    before = cursor.words[opened - 1] if opened else "and"
    at = cursor.skip(at, "more|further") if mention.quantifier == "no" else at
    is_marked = opened < at or before in ("and", "but", ",", ";", "if", "when", "that", "two")
    if not is_marked or cursor.take(opened, "(any|that|this|either|the same) order"):
        return
    for words in cursor.glossary:
        for noun, middle in _call_nouns(cursor, at, before, words, mention):
            # In `cancels order A-1` and `merges PR 7`, the first word is no noun.
            is_verb = middle == 1 and cursor.words[0].endswith("s") and verbs(cursor, 0, words)
            is_object = singular(cursor.words[1]) in words.objects or cursor.text(1, 2).isupper()
            if is_verb and is_object:
                continue
            calls = mention.calls._replace(tools=(words.tool,)).having(noun.told.predicate)
            one = mention._replace(calls=calls, is_call=True, is_plural=noun.is_plural)
            yield one, middle
            # `refunds over $250`, `rejections via T`
            if (
                cursor.take(middle, "over|above|under|below|of|for|on|with|via|through|using|to")
                or cursor.words[middle] == "("
            ):
                for more, end in complete(cursor, middle, words):
                    if end > middle:
                        yield one._replace(calls=calls.having(more.predicate)), end


def _call_nouns(
    cursor: Cursor, at: int, before: str, words: ToolWords, mention: Mention
) -> Parses[_Noun]:
    if before in _BEFORE_ACTS:
        return nouns_for(cursor, at, words, words.acts)
    if before not in _BEFORE_CALLS:
        return []
    heads = words.acts | words.products | (words.objects if words.verb in CHANGING else frozenset())
    nouns = [
        (noun, _after_span(cursor, end, words)) for noun, end in nouns_for(cursor, at, words, heads)
    ]
    found = [
        (noun, end)
        for noun, end in nouns
        if noun.is_act or _stands_for_call(cursor, end, words, mention)
    ]
    found += _with_participle(cursor, at, words)
    is_plain = not (nouns or mention.times or mention.quantifier or mention.calls.position)
    return found or (_holders(cursor, at, words) if is_plain else [])


def _with_participle(cursor: Cursor, at: int, words: ToolWords) -> Parses[_Noun]:
    """`every order that is created`, `the text sent to the client`."""
    for noun, middle in nouns_for(cursor, at, words, words.objects):
        if _is_many_a_call(cursor, middle, words):
            continue
        participle = cursor.skip(middle, "that (is|are|was|were|gets|get)")
        for verb, start in (
            verbs(cursor, participle, words) if is_participle(cursor.words[participle]) else ()
        ):
            for more, end in complete(cursor, start, words):
                # At the end, the participle may be the sentence's own verb.
                is_inner = end < cursor.end or cursor.take(
                    max(at - 2, 0), "(on|for|in) (every|each)"
                )
                if is_inner and cursor.words[participle] not in (words.verb, *words.synonyms):
                    yield noun._replace(told=noun.told | verb.given | more, is_act=True), end


def _after_span(cursor: Cursor, at: int, words: ToolWords) -> int:
    """`the pickup window` is the pickup, where that has window_start and window_end."""
    ends = names.ends_of_span(cursor, (words.tool,)) or ()
    is_span = ends and all(cursor.words[at] in last_name(one.path) for one in ends)
    return at + bool(is_span and cursor.words[at + 1] not in ("start", "end"))


def _holders(cursor: Cursor, at: int, words: ToolWords) -> Parses[_Noun]:
    """Some other thing that the tool deals in: `the driver` of rate_driver.

    It stands for the call only beside one of the tool's fields, which `described_readings` sees to.
    """
    at += cursor.words[at] == "new" and bool(words.products)
    noun = singular(cursor.words[at])
    is_known = (
        noun in words.context | words.objects | words.neutral_nouns and noun not in _NOT_HOLDERS
    )
    is_field = any(
        one.is_certain and not one.is_shortened for one, _ in names.owned_fields(cursor, at)
    )
    # Nor is it another tool's act.
    is_known = is_known and not any(noun in one.acts for one in cursor.glossary if one is not words)
    # `when the forecast's rain_mm is 10` is about what get_forecast found.
    is_found = noun in words.neutral_nouns and any(
        one.is_reading and noun in one.objects for one in cursor.glossary
    )
    is_of_result = cursor.words[at + 1] == "'s" or cursor.has("if|when|whenever|unless")
    is_known = is_known and not (is_found and is_of_result)
    if is_known and not (
        words.is_reading or is_field or _is_done_to(cursor, at + 1) or _is_compound(cursor, at + 1)
    ):
        yield _Noun(Particulars(), False), at + 1


def _stands_for_call(cursor: Cursor, end: int, words: ToolWords, mention: Mention) -> bool:
    """Whether a thing can be taken for the call that makes it, going by what follows its noun."""
    has_field = any(field.is_certain for field, _ in names.fields(cursor, end, (words.tool,), ()))
    # `the comment` and `the ticket id` may be fields, or parts of a result.
    is_field = any(
        after > end or (after == end and not field.is_shortened and words.tool not in field.tools)
        for field, after in names.owned_fields(cursor, end - 1)
    )
    is_longer = _is_compound(cursor, end) or (
        not has_field and (is_field or _goes_on(cursor, end, words))
    )
    is_miscounted = mention.times and (
        not is_one_a_call(cursor, words.tool) or _is_many_a_call(cursor, end, words)
    )
    return not (is_longer or is_miscounted or _is_done_to(cursor, end))


def _is_done_to(cursor: Cursor, at: int) -> bool:
    """`the order is cancelled` is about a call, but not about the one that made the order."""
    noun = singular(cursor.words[at - 1])
    doers = [
        one for one in cursor.glossary if noun in one.objects or noun not in cursor.vocabulary.nouns
    ]
    return any(
        cursor.take(verb, _NOT_MAKING)
        or (
            mood.has_be
            and is_participle(cursor.words[verb])
            and any(verbs(cursor, verb, one) for one in doers)
        )
        for mood, verb in moods(cursor, at)
    )
