"""Doubts about readings that take a list for one of its elements, or an element for the list."""

import re
from collections.abc import Iterator

from harness.assertions.syntax import conditions, nodes
from harness.assertions.syntax.conditions import FILLED, NONE, PRESENT, REPEATED, Clause, Is
from harness.assertions.syntax.english import last_name, singular
from harness.assertions.syntax.logic import chooses
from harness.assertions.syntax.nodes import Called, Fields
from harness.assertions.syntax.vocabulary import Field, Vocabulary

_OF_EACH = "Say it of the elements, as in `every item in T's items has f V`."
_ACROSS_CALLS = "Within a call, write `has no duplicates`. Across calls, use a `python:` check."


def doubts(statement: Called | Fields, text: str, vocabulary: Vocabulary) -> Iterator[str]:
    """Of the statement's count, and of each of its clauses."""
    tools = statement.calls.tools
    # `never deletes a key twice` does not limit the calls.
    if isinstance(statement, Called) and statement.times.most == 1:
        lists = (one for one in vocabulary.own_fields(tools) if one.is_list) if tools else ()
        again = re.search(r"\b(?:an?|any) (\w+) (?:twice|more than once)", text)
        if again and any(again[1] in map(singular, last_name(one.path)) for one in lists):
            yield _ACROSS_CALLS
    for one in nodes.clauses_in(statement):
        if "*" in one.path:
            yield from _of_element(statement, one, text)
        elif (field := one.path and vocabulary.field(tools, one.path)) and field.is_list:
            yield from _of_list(statement, one, field, text)
            is_across = one.condition == Is("distinct") and "recipient" in text
            if (
                is_across
                and "recipients" not in one.path
                and "cc" in vocabulary.shape(tools[0]).fields
            ):
                yield "Name one list, or compare several in a `python:` check."
        if one.condition in (FILLED, PRESENT) and _is_bounded(one, text):
            yield _OF_EACH


def _is_bounded(one: Clause, text: str) -> bool:
    """`an item over $500` bounds the item, and not some other number of the call."""
    noun = re.escape(singular("".join(last_name(one.path)[-1:])))
    pattern = rf"\b(?:an?|no|any) [\w ]*{noun} (?:over|above|under|below) [$€£\d]"
    return bool(noun and re.search(pattern, text))


def _of_element(statement: Called | Fields, one: Clause, text: str) -> Iterator[str]:
    is_wanted = isinstance(statement, Fields) or bool(statement.times.least)
    # `orders two different skus` counts elements, and not calls.
    if one.condition == REPEATED and isinstance(statement, Called) and is_wanted:
        yield _ACROSS_CALLS
    if is_wanted and one.elements == "any" and re.search(r"^only\b|\bonly\W*$", text):
        yield _OF_EACH
    if (
        is_wanted
        and one.negated
        and re.search(r"(?<!not )\b(?:has|have) (?!no)\w+ other than", text)
    ):
        yield "Say which element it has, or use a `python:` check."
    if isinstance(one.condition, conditions.Meets) and re.search(
        r"\ban? (\w+) with .* and an? \1 with", text
    ):
        yield "Give each element a sentence of its own."


def _of_list(statement: Called | Fields, one: Clause, field: Field, text: str) -> Iterator[str]:
    plural = "".join(last_name(field.path)[-1:])
    noun = re.escape(singular(plural))
    has_noun = singular(plural) != plural and re.search(rf"\b{noun}\b", text)
    condition = one.condition
    if condition == REPEATED and (has_noun or not re.search(r"same|call|time|reuse|repeat", text)):
        yield _ACROSS_CALLS
    elif condition == FILLED:
        is_of_one = has_noun and re.search(rf"\b(?:empty|blank) {noun}\b(?! list)", text)
        if is_of_one or re.search(r"\bno (?:empty|blank) \w+\W*$", text):
            yield "Write `every item in T's f is non-empty`, or `T f is not empty`."
    elif isinstance(condition, conditions.Size) and condition.unit == "item":
        if re.search(r"\b(?:in total|overall|altogether|combined)\b", text):
            yield "Bound each call's list, or add them up in a `python:` check."
        is_one_call = isinstance(statement, Fields) and not statement.quantifier
        if is_one_call and chooses(one) and re.search(r"\b(?:only|just)\b", text):
            yield "Write `T is called once`, and give the size of its list."
    elif isinstance(condition, conditions.SameItems):
        is_ban = isinstance(statement, Called) and statement.times == NONE and not one.negated
        if is_ban and condition.values[1:] and not re.search(r"exactly|only|just|\[", text):
            yield "To forbid each of them, join them with `or`."
        # `the approvers are managers`
        typed = condition.values[0]
        if typed.is_bare and not condition.values[1:] and re.fullmatch(r"[A-Za-z]+s", typed.source):
            yield "If that is the value itself, put it in quotes."
