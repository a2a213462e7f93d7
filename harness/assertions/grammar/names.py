"""The names of tools and fields."""

import re
from functools import lru_cache

from harness.assertions.grammar import cued
from harness.assertions.grammar.cursor import Cursor, Parses, remembered
from harness.assertions.grammar.quantities import position
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    NOT_TOOLS,
    NUMBER_WORDS,
    ORDINALS,
    is_identifier,
    last_name,
    name_words,
    word_set,
)
from harness.assertions.syntax.vocabulary import Field, Vocabulary, short_name
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath, is_index, read_path

_TOOL = lazy_regex(r"\w(?:[\w.:/-]*\w)?")
_PATH = lazy_regex(r"(?:[\w$@][\w$@-]*|\*)(?:\.(?:[\w$@][\w$@-]*|\*)|\[(?:\d+|\*)\])*")
# With no schema to say otherwise, `create_task is absent` is not about a field named "is".
NOT_FIELDS = word_set(
    """is are was were be not never always also called has have does do did and or but with without
    should must call calls response the a an no any every each all that which it its 's only of
    contains includes matches equals tool function then if when"""
)
_LONGEST_ALIAS = 4
_FIRST = word_set("start starts from begin begins in pickup opens")
_LAST = word_set("end ends to until out dropoff return closes")
ALL_ARGUMENTS = "arguments|args|parameters|params|input|inputs"
SAME_ARGUMENTS = f"with [exactly] (the same|the exact same|identical) ({ALL_ARGUMENTS})"
FIELD_NOUN = (
    "argument|arg|parameter|param|field|fields|value|values|flag|option|property"
    "|attribute|list|array|object|filter"
)
ELEMENT = "item~|element~|entry|entries|value|values|address|addresses|id|ids|recipient~|member~"
_VALUE_NOUN = (
    "date|time [of day]|times|dates|timestamp|number|name|code|text|string|count|level"
    "|address|line|setting|reading|type"
)
_INSIDE = f"[{FIELD_NOUN}] (in|of|on|for|inside|within|across|among|over|under) [all] [the|its]"


def tool(cursor: Cursor, at: int) -> str | None:
    """The tool that one token names."""
    kind, name = cursor.tokens[at][:2]
    if kind not in ("word", "backticks", "quoted"):
        return None
    vocabulary = cursor.vocabulary
    if vocabulary.tools is None:
        word = cursor.words[at]
        is_keyword = word in NOT_TOOLS or word in NUMBER_WORDS or word in ORDINALS or word.isdigit()
        if word == "a" and cursor.take(at + 1, "[is|was] [not|never] called"):
            return str(name)
        # `the write is called` and `the dry-run succeeds` name no tool.
        is_noun = cursor.words[at - 1] in ("the", "a", "an") and word and not is_identifier(name)
        if is_noun and cursor.words[at + 1] not in ("tool", "call"):
            return None
        return name if kind != "quoted" and not is_keyword and _TOOL.fullmatch(name) else None
    spellings = vocabulary.spellings
    # A sentence starts with a capital, and a name with an underscore is still as it was typed.
    meant = spellings.get(name.lower() if at == 0 and name.isalpha() else name)
    meant = meant or spellings.get(name) or spellings.get(short_name(name))
    if meant and len(meant) > 1:
        cursor.object(cursor.end, f"{' and '.join(meant)} are both {name}.", "Write it in full.")
    return meant[0] if meant and len(meant) == 1 else None


def path(cursor: Cursor, at: int) -> FieldPath | None:
    """The path that one token could spell."""
    kind, text = cursor.tokens[at][:2]
    if kind in ("backticks", "quoted") and text:
        return read_path(text)
    return read_path(text) if kind == "word" and _PATH.fullmatch(text) else None


@remembered
def fields(cursor: Cursor, at: int, tools: tuple[str, ...], under: FieldPath) -> Parses[Field]:
    """A field of these tools, by its path or in English. `under` is where the path starts."""
    for field, end in (*_named(cursor, at, tools, under), *_nth(cursor, at, tools, under)):
        cursor.reach(end)
        yield field, end
        # `checked bags (checked_bags)`
        if (
            cursor.words[end] == "("
            and cursor.words[end + 2] == ")"
            and path(cursor, end + 1) == field.path
        ):
            yield field, end + 3
        # `the path in the files` is files.*.path.
        if len(field.path) > len(under) + 1 and (link := cursor.take(end, _INSIDE)):
            for parent, after in _named(cursor, link, tools, under):
                if parent.path == field.path[: len(parent.path)] != field.path:
                    yield field, after
        if (after := _head_noun(cursor, at, end, field)) and all(
            other <= end for _, other in _named(cursor, at, tools, under)
        ):
            yield field, after
        is_inner = cursor.words[end] in field.shape.fields and "_" in "".join(
            cursor.words[at : end + 1]
        )
        if field.element.shape.fields and (
            is_inner or cursor.words[end] == "'s" or is_index(field.path[-1])
        ):
            yield from fields(cursor, cursor.skip(end, "'s"), tools, field.element.path)
        if cursor.words[end] in field.shape.fields and cursor.take(end, FIELD_NOUN):
            continue  # `the property value` is property.value.
        if after := cursor.take(end, FIELD_NOUN):
            yield field._replace(is_certain=True), after
    if start := _modifier(cursor, at, tools, under) or _aspect(cursor, at):
        yield from (one for one in fields(cursor, start, tools, under) if one[0].is_certain)


def _head_noun(cursor: Cursor, at: int, end: int, field: Field) -> int:
    """The position after a noun that only says what a field is: `due date`, `each cc address`."""
    if not field.is_certain or (field.is_shortened and not field.is_list) or field.shape.fields:
        return 0
    if not field.is_list:
        # `the technical score` is scores.technical.
        is_parent = len(field.path) > 1 and field.path[-2] == f"{cursor.words[end]}s"
        return end + 1 if is_parent else cursor.take(end, _VALUE_NOUN)
    is_quantified = cursor.words[at - 1] in ("every", "each", "any", "no", "all")
    is_partitive = cursor.words[at - 2 : at] == ["of", "the"]
    return cursor.take(end, ELEMENT) if is_quantified or is_partitive else 0


def _modifier(cursor: Cursor, at: int, tools: tuple[str, ...], under: FieldPath) -> int:
    """The position after a word that only says whose field it is: `the quiz title` of add_quiz."""
    vocabulary, word = cursor.vocabulary, cursor.words[at]
    if under or len(tools) != 1 or not vocabulary.tools or cursor.words[at - 1] != "the":
        return 0
    is_own = word == "new" or word in name_words(short_name(tools[0]))[1:]
    if not is_own or word in FUNCTION_WORDS or vocabulary.owns(tools[0], word):
        return 0
    return cursor.skip(at + 1, "'s")


def _aspect(cursor: Cursor, at: int) -> int:
    """The position after `value of`, or after `date of` where no other date is compared with it."""
    start = cursor.take(
        at,
        "parameter|argument|value (of|for|in) [the]|(value|whatever is|what is) (passed|given"
        "|sent) (as|for) [the]",
    )
    if start or "same" in cursor.words or cursor.words.count(cursor.words[at]) > 1:
        return start
    return cursor.take(at, "(date|time) [part|portion|component] of [the]|time of day of [the]")


def _nth(cursor: Cursor, at: int, tools: tuple[str, ...], under: FieldPath) -> Parses[Field]:
    """`first item` is items.0, and `first item sku` is items.0.sku."""
    if (nth := position(cursor, at)) and nth[0] > 0 and tools:
        start = cursor.skip(nth[1], "(item|entry|element|value|one) (of|in) [the]|of the")
        for field, end in _named(cursor, start, tools, under):
            if field.is_list or "*" in field.path[len(under) :]:
                whole = list(field.element.path if "*" not in field.path else field.path)
                whole[whole.index("*")] = str(nth[0] - 1)
                if found := cursor.vocabulary.field(tools, tuple(whole)):
                    yield found, end


def _named(cursor: Cursor, at: int, tools: tuple[str, ...], under: FieldPath) -> Parses[Field]:
    vocabulary, word = cursor.vocabulary, cursor.words[at]
    spelt = path(cursor, at)
    # `add-ons`
    if "-" in word and tools and word.replace("-", "_") in vocabulary.shape(tools[0]).fields:
        spelt = (word.replace("-", "_"),)
    field = vocabulary.field(tools, under + spelt) if spelt else None
    if field and spelt:
        is_listed = field.is_certain and (not under or bool(field.shape.options))
        is_marked = not word or len(spelt) > 1 or is_identifier(spelt[0])
        if is_listed or word not in NOT_FIELDS:
            is_certain = is_listed or (is_marked and cursor.tokens[at].kind != "quoted")
            yield field._replace(is_certain=is_certain and not word[:1].isdigit()), at + 1
    if not tools or vocabulary.tools is None or not word:
        return
    aliases = vocabulary.aliases(tools[0], under)
    if not under:
        yield from cued.described_names(cursor, at, tools)
    seen = set()
    # Longest first: `line item` is line_items, and not `line` with the value "item".
    for end in range(min(at + _LONGEST_ALIAS, cursor.end), at, -1):
        alias = aliases.get(tuple(cursor.words[at:end]))
        if not alias or alias.path in seen or (field and end == at + 1):
            continue
        if vocabulary.field(tools, alias.path):
            seen.add(alias.path)
            yield alias._replace(tools=tools), end


def owned_fields(cursor: Cursor, at: int) -> Parses[Field]:
    """A field whose tool is not named, with every declared tool that has it."""
    word = cursor.words[at] or str(cursor.tokens[at].content)
    owners = cursor.vocabulary.owners(re.split(r"[.\[]", word)[0])
    found: dict[tuple[FieldPath, int], Field] = {}
    for owner in owners if word not in FUNCTION_WORDS else ():
        for field, end in fields(cursor, at, (owner,), ()):
            known = found.get((field.path, end))
            if field.is_certain:
                found[field.path, end] = (
                    known._replace(tools=(*known.tools, owner)) if known else field
                )
    whole = {end for (_, end), field in found.items() if not field.is_shortened}
    return [(f, end) for (_, end), f in found.items() if not f.is_shortened or end not in whole]


def ends_of_span(
    cursor: Cursor, tools: tuple[str, ...], under: FieldPath = ()
) -> tuple[Field, Field] | None:
    """The fields for a start and an end, where a tool has just one of each."""
    return _ends_of_span(cursor.vocabulary, tools, under)


@lru_cache(maxsize=256)
def _ends_of_span(
    vocabulary: Vocabulary, tools: tuple[str, ...], under: FieldPath
) -> tuple[Field, Field] | None:
    moments = [field for field in vocabulary.own_fields(tools, under) if _is_moment(field)]
    firsts, lasts = (
        [field for field in moments if words & {*last_name(field.path)}]
        for words in (_FIRST, _LAST)
    )
    return (firsts[0], lasts[0]) if len(firsts) == len(lasts) == 1 and firsts != lasts else None


def _is_moment(field: Field) -> bool:
    """Many schemas give a start and an end no format."""
    name = "_".join(last_name(field.path)).removesuffix("_time")
    return field.is_time or (field.types == {"string"} and name in ("start", "end"))


def main_number(fields: list[Field]) -> Field | None:
    """The field that a number with no name is of: the only number, or the one named `amount`."""
    numbers = [field for field in fields if field.types == {"number"}]
    amounts = [field for field in numbers if field.path[-1] == "amount"]
    return next(iter(numbers if len(numbers) == 1 else amounts), None)


def is_described(cursor: Cursor, tools: tuple[str, ...]) -> bool:
    """Whether the sentence speaks of these tools in English only."""
    return bool(cursor.glossary and tools) and all(
        one not in tools for _, one in named_tools(cursor)
    )


def named_tools(cursor: Cursor) -> list[tuple[int, str]]:
    """Where the sentence names a tool, other than in quotes."""
    places = (at for at in range(cursor.end) if cursor.tokens[at].kind != "quoted")
    return [(at, name) for at in places if (name := tool(cursor, at))]
