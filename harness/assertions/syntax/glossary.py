"""The English for each tool, worked out from its name, its description and its schema."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from harness.assertions.syntax import verbs
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    KINDS_OF_THING,
    READING_VERBS,
    last_name,
    name_words,
    singular,
    stem,
    word_set,
)
from harness.assertions.syntax.vocabulary import Field, Vocabulary, Words, short_name

_SHORT_NOUNS = {
    "certificate": "cert",
    "document": "doc",
    "repository": "repo",
    "configuration": "config",
    "database": "db",
    "sms": "text",
}
_LAST_VERBS = word_set(
    "search commit push deploy merge scan query read write create update delete list get send"
)
_BOOKED = word_set("appointment meeting event reservation lesson class interview session tour")
# Words of a field's name that need not be said.
_UNSAID = word_set(
    """is has include allow use enable require required needs only at on in id date time value
    amount count num number second minute hour day type name percent"""
)


class NamedField(NamedTuple):
    """A field, with the stems of its name and those of them that must be said."""

    field: Field
    stems: frozenset[str]
    needed: frozenset[str]


@dataclass(frozen=True, eq=False)
class ToolWords:
    """The ways to speak of one tool. Nouns are in the singular, and `-` leads to a particle."""

    tool: str
    verb: str
    # Its own verbs, such as `transfer` of create_transfer; and others that can mean it.
    own_verbs: frozenset[str]
    synonyms: frozenset[str]
    # What it acts on; those of them that a call makes; and nouns for the act: `cancellation`.
    objects: frozenset[str]
    products: frozenset[str]
    acts: frozenset[str]
    # The words of its name and description, which add nothing to those nouns.
    context: frozenset[str]
    fields: tuple[NamedField, ...]
    # By their stems, the values that its enums list.
    options: dict[Words, list[tuple[Field, str]]]
    # Things that the suite's tools only look at, and so no other call can be meant by.
    neutral_nouns: frozenset[str] = field(default_factory=frozenset)

    @property
    def is_reading(self) -> bool:
        return self.verb in READING_VERBS

    @cached_property
    def plain_fields(self) -> list[Field]:
        """Those outside any list of objects."""
        return [one.field for one in self.fields if "*" not in one.field.path]

    @cached_property
    def numbers(self) -> list[Field]:
        return [one for one in self.plain_fields if one.types == {"number"}]

    @cached_property
    def times(self) -> list[Field]:
        return [one for one in self.plain_fields if one.is_time]

    @cached_property
    def option_openers(self) -> frozenset[str]:
        """The first stem of each of its options."""
        return frozenset(key[0] for key in self.options)

    @cached_property
    def texts(self) -> list[Field]:
        """Its one main text, and then any subject line."""
        own = {one.path[0]: one for one in self.plain_fields if len(one.path) == 1}
        main = [own[name] for name in ("body", "text", "message", "content") if name in own]
        return (
            main + [own[name] for name in ("subject", "title") if name in own]
            if len(main) == 1
            else []
        )

    @cached_property
    def signs(self) -> frozenset[str]:
        """The stems that point to this tool without any of its fields."""
        own = (one.partition("-")[0] for one in self.own_verbs - verbs.VAGUE)
        return frozenset(map(stem, (*own, *self.objects, *self.acts, *name_words(self.tool)[1:])))

    @cached_property
    def claims(self) -> frozenset[str]:
        """The stems that a sentence about this tool may have, although they are another's verb."""
        own = (one.partition("-")[0] for one in self.own_verbs | self.context | self.objects)
        of_fields = () if self.is_reading else (word for one in self.fields for word in one.stems)
        return frozenset(map(stem, own)).union(of_fields, *self.options)

    @cached_property
    def cues(self) -> frozenset[str]:
        """A sentence about the tool has its name, or a word with one of these stems."""
        of_fields = (word for one in self.fields for word in one.needed)
        others = (stem(one.partition("-")[0]) for one in self.synonyms | self.own_verbs)
        return self.signs.union(of_fields, others, self.option_openers, [self.tool.lower()])


def glossary(vocabulary: Vocabulary, words: frozenset[str]) -> list[ToolWords]:
    """For the tools that these words may be about."""
    stems = words | stems_of(words)
    return [one for one in _all_words(vocabulary) if not one.cues.isdisjoint(stems)]


def stems_of(words: Iterable[str]) -> set[str]:
    """Of each word, and of each part of one that is joined."""
    return {stem(part) for word in words for part in re.split("[-_.]", word)}


def with_word(fields: Iterable[Field], words: Set[str]) -> list[Field]:
    """Those with one of these words in their name, in the singular or the plural."""
    return [f for f in fields if any({one, singular(one)} & words for one in last_name(f.path))]


@lru_cache(maxsize=16)
def _all_words(vocabulary: Vocabulary) -> list[ToolWords]:
    found = [_words_of(tool, vocabulary) for tool in vocabulary.tools or ()]
    looked_at = {
        noun for one in found if one.is_reading or one.verb == "track" for noun in one.objects
    }
    acted_on = {
        noun for one in found if not one.is_reading and one.verb != "track" for noun in one.objects
    }
    return [replace(one, neutral_nouns=frozenset(looked_at - acted_on)) for one in found]


def _words_of(tool: str, vocabulary: Vocabulary) -> ToolWords:
    verb, nouns, head = _parts_of_name(tool)
    told_verb, told, rest = _description(tool, vocabulary)
    told_head = {noun for noun in told[-1:] if noun not in KINDS_OF_THING - {"message"}}
    objects = _with_short_forms(head | told_head)
    if verb in verbs.MAKING and objects & _BOOKED:
        objects |= {"booking", "visit", "slot"}
    objects |= (
        {"access"} if verb in ("grant", "revoke") and objects & {"role", "permission"} else set()
    )
    is_maker = verb in verbs.MAKING
    products = (
        objects
        if is_maker or verb == "request"
        else _with_short_forms(told_head - head if told_verb in verbs.MAKING else set())
    )
    own = {
        verbs.with_particle(verb),
        *(verbs.NOUN_VERBS[one] for one in head if is_maker and one in verbs.NOUN_VERBS),
    }
    synonyms = verbs.synonyms_of(verb, objects) | ({told_verb} if told and told_verb else set())
    fields = tuple(_named(one, nouns) for one in vocabulary.all_fields(tool))
    options = _options(one.field for one in fields)
    # A word that names a choice is not a mere noun.
    choices = {key[0] for key in options if len(key) == 1}
    choices.update(*(one.needed for one in fields if one.field.types == {"boolean"}))
    context = {*nouns, *(word for word in (*told, *rest) if stem(word) not in choices)}
    return ToolWords(
        tool,
        verb,
        frozenset(own),
        frozenset(synonyms - own),
        objects,
        products | (objects & {"quote", "estimate", "report"}),
        verbs.acts_of(verb),
        _with_short_forms(context),
        fields,
        options,
    )


def _parts_of_name(tool: str) -> tuple[str, list[str], set[str]]:
    """The verb, which is last in web_search; the nouns; and the verb's object, if it has one."""
    first, *rest = name_words(short_name(tool)) or (tool,)
    if rest and first not in verbs.KNOWN and rest[-1] in _LAST_VERBS:
        first, rest = rest[-1], [first, *rest[:-1]]
    # check_in_guest neither checks a guest nor checks one out.
    if rest[1:] and rest[0] in ("in", "out", "on", "off") and first in verbs.PHRASAL:
        first, rest = f"{first}-{rest[0]}", rest[1:]
    nouns = [singular(word) for word in rest if word not in FUNCTION_WORDS - {"it"}]
    # In add_to_cart, it is not the cart that is added.
    has_object = rest[:1] not in (["to"], ["from"], ["git"])
    return first, nouns, {*nouns[-1:]} if has_object else set()


def _description(tool: str, vocabulary: Vocabulary) -> tuple[str, list[str], list[str]]:
    """The verb that opens it, the words of that verb's object, and the words after those."""
    declared = (vocabulary.tools or {})[tool]
    opening = re.split(r"[.;:(]", declared.description or "")[0].lower().replace("'s", "")
    words = re.findall(r"[a-z]+|,", opening)
    # "Approve or reject a request" names two things that a sentence could mean.
    verb = vocabulary.described_verb(tool).strip("-")
    start = 1 if verb or "or" not in words[:4] else words.index("or") + 2
    if verb and words[start : start + 1] in (["up"], ["out"], ["for"]):
        verb, start = f"{verb}-{words[start]}", start + 1
    after = [word for word in words[start:] if word not in ("a", "an", "the", "one", "some")]
    told = list(takewhile(lambda word: word not in FUNCTION_WORDS | {"now", ","}, after))
    # What follows `or` or a comma may be another choice that the tool offers.
    rest = list(takewhile(lambda word: word not in ("or", ","), after[len(told) :]))
    is_listing = after[len(told) : len(told) + 1] in ([","], ["or"], ["and"])
    nouns = [
        singular(word)
        for word in rest
        if word not in FUNCTION_WORDS and word not in verbs.KNOWN - {"order"}
    ]
    return verb, [] if is_listing else [*map(singular, told)], nouns


def _options(fields: Iterable[Field]) -> dict[Words, list[tuple[Field, str]]]:
    options: dict[Words, list[tuple[Field, str]]] = {}
    for one in fields:
        for option in one.element.shape.enum or ():
            if isinstance(option, str) and (key := tuple(map(stem, name_words(option)))):
                options.setdefault(key, []).append((one, option))
    return options


def _with_short_forms(nouns: set[str]) -> frozenset[str]:
    pairs = (pair for pair in _SHORT_NOUNS.items() if not nouns.isdisjoint(pair))
    return frozenset(nouns.union(*pairs))


def _named(one: Field, nouns: list[str]) -> NamedField:
    stems = frozenset(map(stem, last_name(one.path)))
    own = stems - {*map(stem, nouns)}
    return NamedField(one, stems, own - {*map(stem, _UNSAID)} or own or stems)
