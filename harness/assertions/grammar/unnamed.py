"""A value whose field is not named, as in `T is called for A1234`."""

import re

from harness.assertions.grammar import literals, names, quantities
from harness.assertions.grammar.clauses import Said, Tools, anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.names import ends_of_span
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    Clause,
    Contains,
    Equals,
    Predicate,
    SameItems,
)
from harness.assertions.syntax.english import (
    CHECKING_VERBS,
    KINDS_OF_THING,
    NEUTRAL_VERBS,
    NUMBER_WORDS,
    is_judgement,
    last_name,
    names_period,
    singular,
    word_set,
)
from harness.assertions.syntax.logic import clauses_of, mapped
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.values import NoValue

ENDPOINTS = {
    "to": word_set("to destination dest recipient recipients target payee"),
    "from": word_set("from origin source src sender"),
}


def unnamed(cursor: Cursor, at: int, tools: Tools, preposition: str) -> Parses[Said]:
    """A value with no field: `for A1234`, `to production`."""
    # Of a tool that is only described, `telltale` asks more of a value.
    if names.is_described(cursor, tools):
        return
    yield from _whole_list(cursor, at, tools)
    at = cursor.skip(at, "exactly|sometime|some time")
    # `an sms`
    fields = cursor.vocabulary.own_fields(tools) if cursor.words[at] in ("a", "an") else []
    at += any(
        cursor.words[at + 1] in (one.shape.enum or ())
        and cursor.words[at + 1] not in cursor.vocabulary.words[tools[0]]
        for one in fields
    )
    field = implied_field(cursor, at, tools, preposition)
    if field is None or (cursor.vocabulary.tools and names.tool(cursor, at)):
        return
    # `to verify` is a purpose.
    is_verb = (
        cursor.words[at]
        in NEUTRAL_VERBS | CHECKING_VERBS | {"succeed", "fail", "work", "happen", "occur"}
        and not field.element.shape.enum
    )
    if preposition == "to" and is_verb:
        return
    # Nobody means "some argument is true", and `just V` rules out more than that would.
    is_sole = "just" in cursor.words[at - 1 : at + 1]
    if field.path == (ANY_ARGUMENT,) and (is_sole or cursor.words[at] in ("true", "false")):
        return
    spelt = names.path(cursor, at) if cursor.words[at] and tools else None
    if spelt and spelt[0] in cursor.vocabulary.shape(tools[0]).fields:
        return
    is_code = last_name(field.path)[-1:] in (
        ("command",),
        ("cmd",),
        ("sql",),
        ("code",),
        ("script",),
    )
    if field.path != (ANY_ARGUMENT,) and (field.is_prose or is_code):
        for value, end in literals.sought(cursor, at, field):
            yield Said(clause(field, Contains(value)), PLAIN, field), end
        return
    for predicate, end in equalities(cursor, at, field, lists=False):
        values = [v for one in clauses_of(predicate) for v in getattr(one.condition, "values", ())]
        if any(_is_description(cursor, one, field) for one in values):
            continue
        is_sure = field.path != (ANY_ARGUMENT,) or all(map(literals.is_distinctive, values))
        if is_sure or (
            cursor.vocabulary.tools and end == at + 1 and _follows_call(cursor, at, preposition)
        ):
            yield Said(mapped(predicate, as_unnamed), PLAIN, field, "is"), end


def _whole_list(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`exactly A and B`, where just one field is a list."""
    lists = [one for one in cursor.vocabulary.own_fields(tools) if one.is_list]
    if cursor.words[at] == "exactly" and len(lists) == 1 and not lists[0].element.shape.fields:
        for found, end in equalities(cursor, at, lists[0]):
            items = getattr(found, "condition", None)
            if isinstance(items, SameItems) and items.values[1:]:
                yield Said(found, PLAIN, lists[0], "is"), end


def _follows_call(cursor: Cursor, at: int, preposition: str) -> bool:
    """After `T is called for`, a plain word is a value. After another verb it may be any noun."""
    is_called = cursor.words[at - 2] in _CALL_WORDS or bool(names.tool(cursor, max(at - 2, 0)))
    return preposition != "with" and (is_called or cursor.words[at - 1].startswith("target"))


def _is_description(cursor: Cursor, value: Value, field: Field) -> bool:
    """`to addresses` and `for 3 people` say what sort of thing an argument is, or how much."""
    if not value.is_bare or value.data is not NoValue.MISSING:
        return False
    first, *rest = value.source.split()
    if re.fullmatch(r"[\d.]+-[a-z]+", first):
        return True
    if rest and (first.islower() or first == "A"):
        return True
    if len(rest) == 1 and quantities.read_number(first) is not None:
        return True
    noun = singular(value.source.split()[-1])
    own = (cursor.vocabulary.words.get(tool, ()) for tool in field.tools)
    is_noun = noun in KINDS_OF_THING or noun in NUMBER_WORDS or any(noun in words for words in own)
    return is_noun or is_judgement(value.source)


def as_unnamed(one: Clause) -> Clause:
    """Marked as a value whose field the sentence does not give."""
    condition = one.condition
    return (
        one._replace(condition=condition._replace(is_unnamed=True))
        if isinstance(condition, Equals)
        else one
    )


def implied_field(cursor: Cursor, at: int, tools: Tools, preposition: str) -> Field | None:
    """The one field that such a value could be in, or else any. None where that would not do."""
    vocabulary = cursor.vocabulary
    if vocabulary.tools is None:
        is_word = cursor.words[at].isalpha() and cursor.words[at - 1] not in ("with", "for")
        return anywhere(tools) if preposition in ("with", "for") and not is_word else None
    fields = vocabulary.own_fields(tools)
    typed = cursor.words[at] or str(cursor.tokens[at].content).lower()
    ends = {
        side: [f for f in fields if words & {*last_name(f.path)}]
        for side, words in ENDPOINTS.items()
    }
    commands = [f for f in fields if f.path in (("command",), ("cmd",))]
    if commands and cursor.take(at - 1, "run~|execute~") == at:
        return commands[0]
    numbers = [f for f in fields if f.types == {"number"}]
    # A unit or a currency says which number is meant: `30 minutes`, `$5`, `72.50 GBP`.
    is_money = typed[:1] in ("$", "€", "£") or cursor.words[at + 1] in _MONEY
    measured = [
        f
        for f in numbers
        if any(
            end > at + 1 or not typed[-1].isdigit() for _, end in quantities.amount(cursor, at, f)
        )
    ]
    if is_money and quantities.read_number(typed) is not None:
        fitting = [f for f in numbers if PRICES & {*last_name(f.path)}] or numbers
        fitting = [f for f in fitting if f.path == ("amount",)] or fitting
    elif measured and typed[:1].isdigit() and not literals.moment(cursor, at):
        fitting = measured
    elif preposition in ends and any(ends.values()):
        fitting = ends[preposition]
    elif listed := [
        f for f in fields if typed in map(str.lower, map(str, f.element.shape.enum or ()))
    ]:
        fitting = listed
    elif (
        quantities.read_number(typed) is not None
        and cursor.words[at]
        and (len(typed) < 4 or "." in typed)
        and not literals.moment(cursor, at)
    ):
        fitting = [f for f in fields if f.may_be("number")]
    elif literals.moment(cursor, at):
        fitting = [f for f in fields if f.is_time] or [
            f for f in fields if {*last_name(f.path)} & _TIME_NAMES
        ]
        # What is scheduled for a time of day starts then.
        if (
            len(fitting) == 2
            and cursor.words[at - 1] in ("for", "at", "on")
            and (pair := ends_of_span(cursor, tools))
        ):
            fitting = [pair[0]] if last_name(pair[0].path)[0].startswith("start") else fitting
        if len(fitting) > 1 or (not fitting and any(names_period(f.path) for f in fields)):
            return None
        fitting = fitting or [anywhere(tools)]
    else:
        texts = [f for f in fields if f.element.may_be("string") and not f.element.shape.enum]
        is_word = bool(cursor.words[at]) and not any(map(str.isdigit, typed))
        is_id = bool(texts) and last_name(texts[0].path)[-1:] == ("id",)
        has_inner = any(f.element.shape.fields for f in fields)
        is_only = len(texts) == 1 and not (has_inner or (is_word and is_id and typed.isalpha()))
        is_figure = quantities.read_number(typed.removeprefix("#")) is not None
        is_only = is_only and not (numbers and is_figure)
        fitting = texts if is_only else [anywhere(tools)]
    return fitting[0]._replace(is_shortened=fitting[0].is_list) if len(fitting) == 1 else None


_CALL_WORDS = word_set(
    "call calls called used run invoked once twice times one and not never only then for each ,"
)
_NAMES = ("name", "title", "label")
_MONEY = word_set("usd eur gbp dollars euros pounds")
PRICES = word_set("amount price cost total fee budget salary")
_TIME_NAMES = word_set("date time start end at due when datetime timestamp day in out until since")


def value_in_element(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """A value whose field, in an element of the list, shows from the value itself."""
    own = cursor.vocabulary.own_fields(field.tools, field.element.path)
    typed = str(cursor.tokens[at].content)
    texts = [one for one in own if one.types == {"string"} and not one.shape.enum]
    if listed := [one for one in own if typed.lower() in (one.shape.enum or ())]:
        fitting = listed
    elif "@" in typed:
        fitting = [one for one in texts if "email" in last_name(one.path)]
    else:
        is_name = typed.replace(" ", "").isalpha()
        fitting = [one for one in texts if is_name and one.path[-1] in _NAMES] or texts
    for value, end in literals.values(cursor, at, fitting[0]) if len(fitting) == 1 else ():
        if literals.is_distinctive(value):
            yield clause(fitting[0], Equals((value,))), end
