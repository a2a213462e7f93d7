"""The English for each tool, worked out from its name, its description and its schema."""

import re
from collections.abc import Iterable, Set
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    KINDS_OF_THING,
    NEUTRAL_VERBS,
    READING_VERBS,
    last_name,
    name_words,
    singular,
    stem,
    word_set,
)
from harness.assertions.syntax.vocabulary import Field, Vocabulary, Words, short_name

# What one of these verbs makes can stand for the call: `the ticket` is create_ticket's.
_MAKING = word_set(
    """create make add book schedule submit file open place issue raise send post print generate
    draft record log save register upsert buy purchase run"""
)
CHANGING = word_set("update change modify edit set adjust")
_UNDOING = word_set("delete remove cancel void revoke terminate close release")
# Each verb of a tool's name on the left can be told by those on the right.
_SYNONYMS = {
    " ".join(READING_VERBS): " ".join(READING_VERBS) + " look-for search-for pull-up ask-for",
    " ".join(CHANGING): " ".join(CHANGING) + " switch turn",
    "delete remove": "delete remove",
    "cancel void": "cancel void",
    "create make add upsert": "create make add set-up",
    "upsert": "update set write",
    "book schedule reserve": "book schedule reserve set-up arrange make create",
    "submit file open place issue raise generate": "create make",
    "send post": "send post",
    "run execute": "run execute",
    "buy purchase": "buy purchase",
    "validate verify": "validate verify check",
    "grant": "give",
}
# Verbs that mean "create" only with certain nouns: one opens a ticket, but also a file.
_MADE_BY = {
    "open file raise submit log": "ticket issue case request claim return incident bug dispute",
    "book schedule set-up": "meeting event appointment reservation booking pickup visit",
    "place submit": "order",
    "issue": "refund invoice credit certificate",
}
_BOOKINGS = word_set("booking visit slot session")
_ALSO_NOUNS = word_set(
    """transfer grant order search update change refund charge upload review commit push deploy
    export lookup check scan query delete restart merge rollback run download click"""
)
_VERBS_OF_NOUNS = {"shipment": "ship", "payment": "pay", "reservation": "reserve"}
_VERB_NOUNS = word_set("transfer email message text refund invoice order page comment commit post")
_SHORT_NOUNS = {
    "certificate": "cert",
    "document": "doc",
    "repository": "repo",
    "configuration": "config",
    "database": "db",
}
# A word of a field's name that need not be said.
_UNSAID = frozenset(
    map(
        stem,
        word_set(
            """is has include allow use enable require required needs only at on in id date time
            value amount count num number second minute hour day type name"""
        ),
    )
)


class ToolWords(NamedTuple):
    """The ways to speak of one tool. Nouns are in the singular."""

    tool: str
    verb: str
    # Other verbs for it, with `-` before a particle.
    synonyms: frozenset[str]
    # Verbs that need no object to say which tool is meant: `transfers`, of create_transfer.
    noun_verbs: frozenset[str]
    # What it acts on; those of them that a call makes; and nouns for the act: `cancellation`.
    objects: frozenset[str]
    products: frozenset[str]
    acts: frozenset[str]
    # Words that add nothing beside one of those nouns.
    modifiers: frozenset[str]
    # The other words of its description, which add nothing before a noun: `the chat message`.
    context: frozenset[str]
    # The things that any tool's description names.
    others: frozenset[str]
    # At any depth, each with the stems of its name and those of them that must be said.
    fields: tuple[tuple[Field, frozenset[str], frozenset[str]], ...]
    # By their stems, the values that the enums list.
    options: dict[Words, list[tuple[Field, str]]]
    # Its main text, and then any subject line.
    texts: tuple[Field, ...]
    # A sentence about the tool has a word with one of these stems.
    cues: frozenset[str]

    def __hash__(self) -> int:
        return hash(self.tool)

    @property
    def plain_fields(self) -> list[Field]:
        """Those outside any list of objects."""
        return [field for field, *_ in self.fields if "*" not in field.path]


def glossary(vocabulary: Vocabulary, words: frozenset[str]) -> list[ToolWords]:
    """For the tools that these words may be about."""
    stems = {*words, *(stem(part) for word in words for part in {word, *word.split("-")})}
    return [one for one in _all_words(vocabulary) if not one.cues.isdisjoint(stems)]


@lru_cache(maxsize=16)
def _all_words(vocabulary: Vocabulary) -> list[ToolWords]:
    found = [_words_of(tool, vocabulary) for tool in vocabulary.tools or ()]
    others = frozenset().union(*(one.others | one.objects for one in found))
    return [one._replace(others=others) for one in found]


def _words_of(tool: str, vocabulary: Vocabulary) -> ToolWords:
    verb, nouns = _verb_and_nouns(tool)
    told_verb, told, others = _description(tool, vocabulary)
    told_head = {noun for noun in told[-1:] if noun not in KINDS_OF_THING - {"message"}}
    # In get_order_status, the order is not what is got. In git_push, there is no noun.
    head = set() if name_words(short_name(tool))[0] in ("git",) else {*nouns[-1:]}
    objects = _with_short_forms(head | told_head)
    synonyms = {
        one for own, each in _SYNONYMS.items() if verb in own.split() for one in each.split()
    }
    is_maker = verb in _MAKING
    for verbs, made in _MADE_BY.items() if is_maker and verb not in ("send", "print") else ():
        synonyms.update(verbs.split() if head & {*made.split()} else ())
    objects |= _BOOKINGS if verb in ("book", "schedule", "reserve") else set()
    synonyms.update([told_verb] if told and told_verb[0] != "-" else ())
    noun_verbs = {_VERBS_OF_NOUNS.get(one, one) for one in head & {*_VERB_NOUNS, *_VERBS_OF_NOUNS}}
    products = (
        objects
        if is_maker
        else _with_short_forms(told_head - head)
        if told_verb in _MAKING
        else frozenset()
    )
    root = verb.removesuffix("e")
    acts = {verb + "ment", root + "ation", root + "ion", root + "al", verb + "lation"}
    acts |= {verb[:-1] + "ssion"} if verb.endswith("mit") else set()
    acts |= {"booking"} if verb == "book" else _ALSO_NOUNS & {verb}
    fields = tuple(_named(field, nouns) for field in vocabulary.all_fields(tool))
    options: dict[Words, list[tuple[Field, str]]] = {}
    for field, *_ in fields:
        for option in field.element.shape.enum or ():
            if isinstance(option, str) and (key := tuple(map(stem, name_words(option)))):
                options.setdefault(key, []).append((field, option))
    # A word that names a choice is not a mere noun.
    choices = {key[0] for key in options if len(key) == 1}
    choices.update(*(said for field, _, said in fields if field.types == {"boolean"}))
    context = frozenset(word for word in others if stem(word) not in choices)
    told = [word for word in told if stem(word) not in choices]
    age = (
        {"new"} if is_maker or verb in CHANGING else {"old", "existing"} if verb in _UNDOING else ()
    )
    noun_verbs = noun_verbs if is_maker else set()
    verbs_of_fields = {
        word
        for field, *_ in fields
        for word in last_name(field.path)
        if word.endswith(("ed", "es"))
    }
    cues = {*verbs_of_fields, verb, *objects, *acts, *noun_verbs, *nouns, told_verb, *synonyms}
    return ToolWords(
        tool,
        verb,
        frozenset(synonyms - {verb}),
        frozenset(noun_verbs),
        objects,
        products,
        frozenset(acts),
        _with_short_forms({*nouns, *told, *age}),
        context,
        context,
        fields,
        options,
        _texts(tool, vocabulary),
        frozenset({tool.lower(), *(stem(one.partition("-")[0]) for one in cues), *choices}),
    )


def with_word(fields: Iterable[Field], words: Set[str]) -> list[Field]:
    """Those with one of these words in their name, in the singular or the plural."""
    return [f for f in fields if any({one, singular(one)} & words for one in last_name(f.path))]


def _texts(tool: str, vocabulary: Vocabulary) -> tuple[Field, ...]:
    own = {field.path[0]: field for field in vocabulary.own_fields((tool,))}
    main = [own[name] for name in ("body", "text", "message", "content") if name in own]
    return (
        (*main, *(own[name] for name in ("subject", "title") if name in own))
        if len(main) == 1
        else ()
    )


def _verb_and_nouns(tool: str) -> tuple[str, list[str]]:
    """The verb is last in web_search."""
    first, *rest = name_words(short_name(tool)) or (tool,)
    verbs = NEUTRAL_VERBS | _ALSO_NOUNS | _MAKING | _UNDOING
    if rest and first not in verbs and rest[-1] in verbs - _VERB_NOUNS | {"commit"}:
        first, rest = rest[-1], [first, *rest[:-1]]
    return first, [singular(word) for word in rest if word not in FUNCTION_WORDS - {"it"}]


def _description(tool: str, vocabulary: Vocabulary) -> tuple[str, list[str], list[str]]:
    """The verb that opens it, the words of that verb's object, and the nouns after those."""
    declared = (vocabulary.tools or {})[tool]
    opening = re.split(r"[.;:(]", declared.description or "")[0].lower().replace("'s", "")
    words = re.findall(r"[a-z]+|,", opening)
    # "Approve or reject a request" names two things that a sentence could mean.
    verb = vocabulary.described_verb(tool)
    start = 1 if verb != "-" or "or" not in words[:4] else words.index("or") + 2
    if words[start : start + 1] in (["up"], ["out"], ["for"]):
        verb, start = f"{verb}-{words[start]}", start + 1
    rest = [word for word in words[start:] if word not in ("a", "an", "the", "one", "some")]
    told = list(
        takewhile(lambda word: word.isalpha() and word not in FUNCTION_WORDS | {"now"}, rest)
    )
    others = [word for word in rest[len(told) :] if word.isalpha() and word not in FUNCTION_WORDS]
    is_listing = rest[len(told) : len(told) + 1] in ([","], ["or"], ["and"]) and rest[-2:-1] != [
        "schedule"
    ]
    return verb, [] if is_listing else [*map(singular, told)], [*map(singular, others)]


def _with_short_forms(nouns: set[str]) -> frozenset[str]:
    pairs = (pair for pair in _SHORT_NOUNS.items() if not nouns.isdisjoint(pair))
    return frozenset(nouns.union(*pairs))


def _named(field: Field, nouns: list[str]) -> tuple[Field, frozenset[str], frozenset[str]]:
    stems = frozenset(map(stem, last_name(field.path)))
    said = stems - _UNSAID - {*map(stem, nouns)}
    return field, stems, said or stems - {*map(stem, nouns)} or stems
