"""Readings that use every word of a sentence, and may still not be what it says.

Most of them take a list for one of its elements, or an element for the list. Each rule gives
the advice that goes with the refusal.
"""

import re
from collections.abc import Iterator

from harness.assertions.syntax import conditions, nodes
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    FILLED,
    NONE,
    PRESENT,
    REPEATED,
    Clause,
    references_in,
)
from harness.assertions.syntax.english import last_name, name_words, singular, stem
from harness.assertions.syntax.nodes import Assertion, Called, Fields
from harness.assertions.syntax.vocabulary import Field, Vocabulary

_QUOTED = re.compile(r'"[^"]*"')
_FOUND = r"(?:that (?:was|were) )?(?:(?:returned|found|listed) by|it (?:just )?\w+ed)\b"
_EACH_FOUND = re.compile(
    rf"\b(?:all|every|each)(?: of)?(?: the)? \w+ {_FOUND}"
    rf"|^(?:the agent |it )?(?:should |must )?[a-z]+ the \w+[^s]s {_FOUND}"
)
_FROM_TO = re.compile(r"\bfrom \d+ to \d+ [a-z]")
_NAME_TOOL = "Name the tool whose result decides it."
_NAME_IT = "Name the field that each value is for."
_OF_EACH = "Say it of the elements, as in `every item in T's items has f V`."
_ACROSS_CALLS = "Within a call, write `has no duplicates`. Across calls, use a `python:` check."


def doubt(statement: Assertion, sentence: str, vocabulary: Vocabulary) -> str | None:
    """How to say it better, where this reading of the sentence is not to be relied on."""
    if isinstance(statement, nodes.If):
        return _NAME_TOOL if _guesses_source(statement, sentence) else None
    if not vocabulary.tools or not isinstance(statement, Called | Fields):
        return None
    return next(_doubts(statement, sentence, vocabulary), None)


def _guesses_source(statement: nodes.If, sentence: str) -> bool:
    """`if the account shows a fine, …` does not say which tool's result would show it."""
    condition, opening = statement.condition, sentence.lower().partition(",")[0]
    if not (isinstance(condition, Called) and opening.startswith(("if the ", "when the "))):
        return False
    said = {*map(stem, re.findall("[a-z]+", opening))}
    is_of_result = any(one.path[:1] == (conditions.RESULT,) for one in nodes.clauses_in(condition))
    return is_of_result and any(
        said.isdisjoint(map(stem, name_words(tool))) for tool in condition.calls.tools
    )


def _doubts(statement: Called | Fields, sentence: str, vocabulary: Vocabulary) -> Iterator[str]:
    tools, text = statement.calls.tools, _QUOTED.sub('""', sentence.lower())
    # `never deletes a key twice` does not limit the calls.
    if isinstance(statement, Called) and statement.times.most == 1:
        lists = (one for one in vocabulary.own_fields(tools) if one.is_list) if tools else ()
        again = re.search(r"\b(?:an?|any) (\w+) (?:twice|more than once)", text)
        if again and any(again[1] in map(singular, last_name(one.path)) for one in lists):
            yield _ACROSS_CALLS
    for one in nodes.clauses_in(statement):
        if one.path == (ANY_ARGUMENT,):
            yield from _of_unnamed(statement, text, vocabulary)
        elif "*" in one.path:
            yield from _of_element(statement, one, text)
        elif (field := one.path and vocabulary.field(tools, one.path)) and field.is_list:
            yield from _of_list(statement, one, field, text)
        if one.condition in (FILLED, PRESENT) and _is_bounded(one, text):
            yield _OF_EACH
        # `scales it from 2 to 5 replicas` is a change, and no range.
        is_span = isinstance(one.condition, conditions.Range) and _FROM_TO.search(text)
        if is_span and not any(tool.lower() in text for tool in tools):
            yield "Give the new value alone, or write `between`."
        for other in references_in(one):
            if other.is_result and _EACH_FOUND.search(text) and "only" not in text:
                yield "To allow no other values, write `comes from`. To need all, use `python:`."
            is_ordered = other.position or other.source not in ("arguments", "named")
            word = "previous" if other.is_result else "(?:earlier|previous|prior)"
            if other.tool and not is_ordered and re.search(rf"\b{word} {other.tool}\b", text):
                yield "Write `the f passed to T earlier`, or `the latest T result`."


def _is_bounded(one: Clause, text: str) -> bool:
    """`an item over $500` bounds the item, and not some other number of the call."""
    noun = re.escape(singular("".join(last_name(one.path)[-1:])))
    pattern = rf"\b(?:an?|no|any) [\w ]*{noun} (?:over|above|under|below) [$€£\d]"
    return bool(noun and re.search(pattern, text))


def _of_unnamed(statement: Called | Fields, text: str, vocabulary: Vocabulary) -> Iterator[str]:
    # In `A and B as the port`, A is a port too.
    if re.search(r"\band \S+ as\b", text):
        yield _NAME_IT
    # `excludes the domain V`, beside a field exclude_domains, is not about just any argument.
    said = {*map(stem, re.findall(r"(?<![\w-])[a-z]+(?![\w-])", text))}
    used = {one.path[:1] for one in nodes.clauses_in(statement)}
    for tool in statement.calls.tools:
        for field in vocabulary.own_fields((tool,)):
            name = last_name(field.path) if field.path not in used else ()
            if name and name[0] in ("include", "exclude") and stem(name[-1]) in said:
                yield _NAME_IT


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
        if is_one_call and conditions.chooses(one) and re.search(r"\b(?:only|just)\b", text):
            yield "Write `T is called once`, and give the size of its list."
    elif isinstance(condition, conditions.SameItems):
        is_ban = isinstance(statement, Called) and statement.times == NONE and not one.negated
        if is_ban and condition.values[1:] and not re.search(r"exactly|only|just|\[", text):
            yield "To forbid each of them, join them with `or`."
        # `the approvers are managers`
        typed = condition.values[0]
        if typed.is_bare and not condition.values[1:] and re.fullmatch(r"[A-Za-z]+s", typed.source):
            yield "If that is the value itself, put it in quotes."
