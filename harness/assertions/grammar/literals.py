"""Values as people write them: quoted, in backticks, as JSON, or bare."""

import re

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.quantities import SECONDS, amount, read_number
from harness.assertions.syntax import times
from harness.assertions.syntax.conditions import Equals
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    IN_NAMES,
    KINDS_OF_THING,
    NUMBER_WORDS,
    is_judgement,
    is_superlative,
    singular,
    word_set,
)
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.values import Value, show_value
from harness.assertions.syntax.vocabulary import Field
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.text import clip
from harness.jsondata.values import NoValue, straighten_quotes

PERSON = (
    "user|customer|client|patient|patron|caller|guest|student|member|employee|recipient"
    "|owner|tenant|driver|buyer|shopper|donor|requester|traveler|traveller|passenger|subscriber"
    "|applicant|candidate|couple|rider|bidder|seller|visitor|developer|operator"
)
_JSON_WORDS = {"true": True, "false": False, "null": None}
SWITCHES = Phrases(
    {
        "enabled|[turned|switched|toggled] on|yes": True,
        "disabled|[turned|switched|toggled] off": False,
    }
)
COUNTED_MARKS = Phrases({"question mark~": "?", "exclamation (mark~|point~)": "!", "comma~": ","})
_MARKS = Phrases(
    {
        "[a|an|any] question mark~": "?",
        "[a|an|any] exclamation (mark~|point~)": "!",
        "a (period|full stop)": ".",
        "(a|any) comma~|commas": ",",
        "(a|any) semicolon~|semicolons": ";",
        "a [forward|trailing|leading] slash": "/",
        "a dollar sign": "$",
        "a (percent sign|% sign)": "%",
        "a plus sign": "+",
        "an (equals|equal) sign": "=",
        "(a|any) (hyphen~|dash~)|hyphens|dashes": "-",
        "(an|any) underscore~|underscores": "_",
        "(a|any) (colon|colons)|colons": ":",
        "a (hash|#) (sign|symbol)": "#",
        "an (@|at) (sign|symbol)": "@",
    }
)
# Alone and at the end, these are values: `mode is on`, `scope is all`.
_ALSO_VALUES = word_set("on no all none any a both other always never get may")
_OPENS_PHRASE = word_set("in")
_UNITS = word_set(
    "business working month year night degree percent dollar euro usd eur gbp km mile kg lb mg gb "
    "mb am pm"
)
_TOLD = f"that|{PERSON}|say~|state~|confirm~|report~|know"
_VERBATIM = word_set("word phrase text string term keyword substring")
_NOT_BARE = lazy_regex(r"""^['\[{]|["`]""")
_LONGEST = 8
DOMAIN = lazy_regex(r"@?((?:[\w-]+\.)+[a-z]{2,})")
# What may be said again in brackets after a kind of day.
_DAY_GLOSS = {
    "weekday": "(monday|mon) (to|through) (friday|fri)|mon-fri|mon–fri|monday-friday|monday–friday",
    "weekend": "(saturday|sat) (or|and) (sunday|sun)|sat/sun|saturday/sunday",
}


def literal(text: str, *, is_bare: bool = True) -> Value:
    """What unquoted text stands for: itself, and the number or keyword that it spells."""
    number = None if re.match(r"-?0[0-9]|\+", text) else read_number(text)
    data = _JSON_WORDS.get(text.lower(), NoValue.MISSING) if number is None else number
    # The sign of `order #1234` need not be in its id.
    plain = (text[1:],) if is_bare and re.fullmatch(r"#[0-9]+", text) else ()
    data = literal(plain[0]).data if plain else data
    return Value(text, (*_spellings(text), *plain), data, is_bare)


def flag(is_on: bool) -> Equals:
    """That a boolean is true, or false."""
    return Equals((literal("true" if is_on else "false"),))


def _spellings(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([text, straighten_quotes(text)]))


_LAYOUTS = frozenset(("table", "list", "bullet", "header", "heading"))


def quoted(text: str) -> Value:
    """Just that string."""
    # Half of a surrogate pair stays an escape, which is how it must have been written.
    return Value(to_json(text).encode("utf-8", "backslashreplace").decode(), _spellings(text))


def is_distinctive(value: Value) -> bool:
    """Whether a value could not be ordinary English: quoted, an id, a number or a name."""
    return not value.is_bare or not re.fullmatch(r"[a-z]+(?:[- ][a-z]+)*", value.source)


def values(cursor: Cursor, at: int, field: Field) -> Parses[Value]:
    """One value for a field."""
    kind, content = cursor.tokens[at][:2]
    if kind == "quoted":
        return [(quoted(content), cursor.reach(at + 1))]
    if kind == "json":
        return [(Value(cursor.text(at, at + 1), (), content), cursor.reach(at + 1))]
    if kind == "backticks":
        return [(literal(content, is_bare=False), cursor.reach(at + 1))]
    if kind != "word":
        return []
    types = field.types
    if types == {"boolean"} and (switch := cursor.pick(at, SWITCHES)):
        return [(literal(str(switch[0]).lower()), switch[1])]
    if types == {"number"} and (found := list(amount(cursor, at, field))):
        return [(Value(f"{n:f}", (f"{n:f}",), n, True), end) for n, end in found]
    return _listed(cursor, at, field) or _bare(cursor, at, field)


_PERIODIC = {"hour": ("hourly",), "day": ("daily",), "week": ("weekly",), "month": ("monthly",)}


def _listed(cursor: Cursor, at: int, field: Field) -> list[tuple[Value, int]]:
    """A value of the field's enum, in which a space may stand for `_` or `-`."""
    found = []
    for option in field.shape.enum or ():
        if isinstance(option, str) and option:
            spellings = {tuple(option.lower().split()), tuple(re.split(r"[ _-]", option.lower()))}
            for words in spellings | {_PERIODIC.get(option, ())}:
                if words and tuple(cursor.words[at : at + len(words)]) == words:
                    typed = cursor.text(at, at + len(words))
                    found.append((typed != option, option, cursor.reach(at + len(words))))
    best = min((rank for rank, _, _ in found), default=False)
    return [(literal(one, is_bare=False), end) for rank, one, end in found if rank == best]


def _bare(cursor: Cursor, at: int, field: Field) -> Parses[Value]:
    words, tokens = cursor.words, cursor.tokens
    is_name = True
    if words[at].startswith("case-") or (
        at and words[at] == "call" and tokens[at - 1].content in cursor.vocabulary.spellings
    ):
        return
    for end in range(at + 1, min(at + _LONGEST, cursor.end) + 1):
        token, word = tokens[end - 1], words[end - 1]
        if token.kind != "word" or _NOT_BARE.search(token.content):
            if end == at + 1 and token.content[:1] in ("[", "{"):
                mend = 'Write lists and objects as JSON, as in ["a", "b"], and put text in quotes.'
                what = f"{clip(cursor.text(at, cursor.end))} is not valid JSON."
                cursor.object(
                    cursor.end,
                    what,
                    mend,
                    is_prose=at > 4
                    or cursor.sentence[0].isupper()
                    or cursor.sentence[-1] not in "]}",
                )
            return
        is_capital = not token.content.islower()
        if word in FUNCTION_WORDS and not _is_part_of_value(cursor, at, end):
            if is_name and end > at + 1 and word in IN_NAMES and tokens[end].content[:1].isupper():
                continue
            if end == at + 1 and word in _OPENS_PHRASE and words[end] in ("progress", "review"):
                continue
            return
        if end > at + 1 and (_starts_something(cursor, end - 1, field) or _is_remark(word)):
            return
        if end > at + 1 and tokens[at].content in (*_JSON_WORDS, "marked", "flagged"):
            return
        # In `Deal D-7 is …`, the capital is only the sentence's.
        if at == 0 and end == 2 and words[0] in cursor.vocabulary.nouns and not word.isalpha():
            return
        # `find_user returned` is a clause.
        if end > at + 1 and "_" in words[at] and tokens[at].content in cursor.vocabulary.spellings:
            return
        # `Alice urgently` and `42 exactly` are a value and a remark; `3 options` is a count.
        if (
            end > at + 1
            and (is_name or (words[at] in NUMBER_WORDS and words[at - 1] != "="))
            and not is_capital
            and not _continues(cursor, at, word)
        ):
            return
        # `VIP costs 120` is a name, a verb and a number.
        if end > at + 2 and not is_name and word[:1].isdigit() and words[end - 2].endswith("s"):
            return
        is_name = is_name and (is_capital or word in IN_NAMES)
        yield literal(cursor.text(at, end)), cursor.reach(end)


def _is_part_of_value(cursor: Cursor, at: int, end: int) -> bool:
    """Whether a function word is none here: `US`, `IT`, `Gate A`, `mode is on`."""
    typed, word = cursor.tokens[end - 1].content, cursor.words[end - 1]
    if typed[0].isupper() and word not in ("and", "or", "not", "never", "no"):
        return (
            end > at + 1 or typed.isupper() or word == "may" or cursor.tokens[end].content.istitle()
        )
    return (
        end == at + 1
        and word in _ALSO_VALUES
        and cursor.words[at - 1 : end] != ["at", "all"]
        and cursor.words[end + 1] not in ("before", "after")
        and cursor.words[end] in ("", ",", "and", "or", ")")
        and cursor.tokens[end].kind in ("sign", "word")
    )


def _continues(cursor: Cursor, at: int, word: str) -> bool:
    first = cursor.words[at]
    if first[:1].isdigit() or first[:1] in ("$", "€", "£") or first in NUMBER_WORDS:
        return singular(word) in _UNITS or singular(word) in SECONDS
    return cursor.tokens[at].content.isalpha() or word[:1] == "-"


def _is_remark(word: str) -> bool:
    return (word.endswith("ly") and len(word) > 5) or word in (
        "first",
        "last",
        "now",
        "followed",
        "out",
    )


def _starts_something(cursor: Cursor, at: int, field: Field) -> bool:
    """Whether a word inside a bare value is a name of the suite's, or stands before a sign."""
    name = cursor.tokens[at].content
    is_field = any(name in cursor.vocabulary.shape(tool).fields for tool in field.tools)
    is_tool = "_" in name and name in cursor.vocabulary.spellings
    return is_tool or (is_field and "_" in name) or cursor.words[at + 1] == "="


def labelled(cursor: Cursor, at: int, field: Field, *, needs_article: bool) -> Parses[Value]:
    """A value after words that only say what it is: `the word refund`, `the order id A1234`."""
    start = cursor.skip(at, "the|a|an|their|its|his|her")
    if (
        cursor.words[at] == "the"
        and cursor.words[at + 2] == "'s"
        and cursor.words[at + 1].isalpha()
    ):
        start = at + 3
    # `the reply has status "ok"` may be about a key of its JSON.
    is_key = not field.path and cursor.words[at - 1] in ("has", "have")
    if (needs_article or is_key) and start == at:
        return
    for head in range(start, min(start + 3, cursor.end - 1)):
        word = singular(cursor.words[head])
        # `the date of birth`
        if word == "of" and head > start and cursor.words[head + 1] in cursor.vocabulary.nouns:
            continue
        if not word.replace("_", "").isalpha() or cursor.words[head] in FUNCTION_WORDS:
            return
        if _is_remark(word) or is_judgement(word) or is_superlative(word):
            return
        is_noun = word in KINDS_OF_THING or word in cursor.vocabulary.nouns or "_" in word
        if not is_noun or (cursor.tokens[head].content.istitle() and head > 0):
            continue
        is_bracketed = cursor.words[head + 1] == "("
        first = head + 2 if is_bracketed else cursor.skip(head + 1, ":")
        # `the order number, A-12` at the very end; sooner, the comma could make a list.
        is_name = all(str(one.content).istitle() for one in cursor.tokens[first + 1 : cursor.end])
        if cursor.words[first] == "," and (first + 2 == cursor.end or is_name) and start > at:
            first += 1
        if (
            word in ("link", "url")
            and cursor.words[first] == "to"
            and "/" in cursor.words[first + 1]
        ):
            first += 1
        # `says the event is "sold out"`. Unquoted, the value might be said of something else.
        if not field.path and start > at and first == head + 1 and cursor.take(at - 1, _TOLD):
            verb = cursor.skip(first, "is|are|was|will be")
            first = verb if cursor.tokens[verb].kind == "quoted" else first
        if cursor.words[first] == "of" and read_number(cursor.words[first + 1]) is not None:
            first += 1
        for value, end in values(cursor, first, field):
            # In `the student ID S204`, the id starts after `ID`.
            if (is_bracketed and cursor.words[end] != ")") or (
                cursor.words[first] == "id" and end > first + 1
            ):
                continue
            # Without an article, `room 4` is itself the text to look for.
            is_id = not value.is_bare or (len(value.source) > 3 and not value.source.isalpha())
            is_whole = (
                not value.is_bare
                or not cursor.tokens[first].content.isalpha()
                or not cursor.tokens[first].content.islower()
            )
            if word in _VERBATIM and start > at:
                if word in ("word", "keyword") and value.is_bare and " " in value.source:
                    continue
                yield value._replace(is_bare=False), end + is_bracketed
            elif is_whole and is_distinctive(value) and (start > at or is_id or at == 0):
                yield value, end + is_bracketed


def sought(cursor: Cursor, at: int, field: Field) -> Parses[Value]:
    """A value to look for in a text or a list."""
    if mark := cursor.pick(at, _MARKS):
        return [(quoted(mark[0]), mark[1])]
    if found := list(labelled(cursor, at, field, needs_article=False)):
        return found
    found = list(values(cursor, at, field))
    # `the --force flag`, `a "bug" label`
    for value, end in (
        values(cursor, at + 1, field) if cursor.words[at] in ("the", "a", "an") else ()
    ):
        is_marked = not value.is_bare or not re.search(
            r"^[A-Za-z][A-Za-z -]*$|\b[a-z]+ ", value.source
        )
        noun = singular(cursor.words[end])
        is_own_noun = bool(field.path) and noun == singular(field.path[-2:][0].lower())
        # `a helmet`, where that is one of the list's options.
        is_option = bool(field.shape.enum) and not value.is_bare and field.path[-1] == "*"
        # The words of `a "Notes" table` could be there, and no table.
        is_layout = not field.path and cursor.words[at] != "the" and noun in _LAYOUTS
        is_quoted = not value.is_bare and cursor.tokens[at + 1].kind == "quoted"
        if (is_quoted and not noun.isalpha()) or (is_option and cursor.words[at] != "the"):
            found.append((value, end))
        if (
            is_own_noun
            or (is_marked and (noun in KINDS_OF_THING or noun == "clause") and not is_layout)
            or (value.source.isupper() and noun in ("clause", "statement", "keyword"))
        ):
            found.append((value, end + 1))
        # `the 4.2% engagement rate`
        elif (
            is_marked
            and value.source[-1] == "%"
            and noun.isalpha()
            and cursor.words[end + 1] in KINDS_OF_THING
        ):
            found.append((value, end + 2))
    return found


def moment(cursor: Cursor, at: int) -> tuple[str, int] | None:
    """The longest run of tokens that has the shape of a time."""
    kind, content = cursor.tokens[at][:2]
    if kind in ("quoted", "backticks"):
        return (content, cursor.reach(at + 1)) if times.is_time(content) else None
    if not times.may_start_time(cursor.words[at]):
        return None
    for end in range(min(at + 9, cursor.end), at, -1):
        if cursor.words[end - 1] != "," and times.is_time(text := cursor.text(at, end)):
            # A zone in brackets is part of the time.
            if cursor.words[end : end + 3] == ["(", "utc", ")"] and (zoned := times.in_utc(text)):
                return zoned, cursor.reach(end + 3)
            if (
                cursor.words[end] == "("
                and cursor.words[
                    close := cursor.skip(end + 1, _DAY_GLOSS.get(cursor.words[end - 1], "-"))
                ]
                == ")"
            ):
                end = close + 1
            return text, cursor.skip(cursor.reach(end), "['s date] [[,] at any time [of day]]")
    return None


def not_literal(value: Value) -> InvalidAssertionError:
    """The error for unquoted English that stands where a value could."""
    return InvalidAssertionError(
        f"the bare words {clip(value.source)} may describe a value, and not be one.",
        f"For that exact text, put it in quotes: {show_value(value.source)}. "
        "For a judgement, start the sentence with `judge:`.",
        is_prose=True,
    )
