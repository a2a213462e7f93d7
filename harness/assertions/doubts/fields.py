"""Doubts about whether a value is for the field that it was given to."""

import re
from collections.abc import Iterator

from harness.assertions.grammar.quantities import is_own_unit
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    Clause,
    Contains,
    Equals,
    Range,
    Timed,
)
from harness.assertions.syntax.english import last_name, singular, stem, word_set
from harness.assertions.syntax.nodes import Called, Fields
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field, Vocabulary
from harness.core.lazy_regex import lazy_regex

_NAME_IT = "Name the field that each value is for."
# With one of these, a field's name means the opposite of its other words: waive_fee.
_REVERSING = word_set(
    "waive skip exclude excluded omit ignore disable suppress hide avoid bypass allergies allergens"
)
# `for 2` alone can mean only these.
_HEADCOUNTS = word_set(
    "party guests people adults passengers seats covers attendees quantity amount price"
)
_FROM_TO = lazy_regex(r"\bfrom \d+ to \d+ [a-z]")
_TIME_OF_DAY = lazy_regex(r"(?i)morning|afternoon|evening|\d ?[ap]\.?m\b")


def doubts(statement: Called | Fields, text: str, vocabulary: Vocabulary) -> Iterator[str]:
    """Of each of a statement's clauses."""
    tools = statement.calls.tools
    # `scales it 2x`
    if re.search(r"\b\d+x\b", text) and isinstance(statement, Called) and tools:
        has_figure = any(one.types == {"number"} for one in vocabulary.own_fields(tools))
        if has_figure and not any(tool.lower() in text for tool in tools):
            yield "Write `2 times` for a count of calls, or give the field its value."
    for one in nodes.clauses_in(statement):
        if one.path == (ANY_ARGUMENT,):
            yield from _of_unnamed(statement, text, vocabulary)
        elif field := one.path and vocabulary.field(tools, one.path):
            if isinstance(one.condition, Timed):
                yield from _of_time(one.condition, field)
            if "_".join(last_name(one.path)) not in text or len(last_name(one.path)) == 1:
                yield from _of_unspelt(one, field, text)
        # `scales it from 2 to 5 replicas` is a change, and no range.
        is_span = isinstance(one.condition, Range) and _FROM_TO.search(text)
        if is_span and not any(tool.lower() in text for tool in tools):
            yield "Give the new value alone, or write `between`."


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


def _of_time(condition: Timed, field: Field) -> Iterator[str]:
    is_date = any(one.get("format") == "date" for one in field.shape.options)
    if is_date and condition.relation in ("at", "on") and _TIME_OF_DAY.search(condition.when):
        yield f"{field.path[-1]} has no time of day. Give it the date alone."


def _of_unspelt(one: Clause, field: Field, text: str) -> Iterator[str]:
    """For a field whose name the sentence may not have in full."""
    name = last_name(one.path)
    if not name:
        return
    if name[0] in _REVERSING and name[0][:4] not in text:
        yield f"Name the field: {field.path[-1]} may mean the opposite."
    if "cents" in name and not re.search(r"cent|[$€£]|dollar|euro|usd|eur", text):
        is_figure = isinstance(one.condition, Equals) and field.types == {"number"}
        yield from ["Give the unit, as in $12.50 or 1250 cents."] if is_figure else ()
    values = getattr(one.condition, "values", None) or [getattr(one.condition, "value", None)]
    for value in (value for value in values if isinstance(value, Value)):
        if _is_misplaced(value, one, field, text):
            yield _NAME_IT


def _is_misplaced(value: Value, one: Clause, field: Field, text: str) -> bool:
    name, typed = last_name(one.path), re.escape(value.source.lower())
    # `keeps failing`
    if value.is_bare and re.search(rf"\b(?:keeps?|kept) {typed}\b", text) and typed.endswith("ing"):
        return True
    if field.types == {"number"}:
        # In `2 rooms for 2 guests each`, the call's figure is for them all.
        if singular(name[-1]) != name[-1] and re.search(rf"\b{singular(name[-1])}s? each\b", text):
            return True
        # `orders for 2024` is no limit of 2024.
        is_said = any(stem(word) in text for word in name)
        is_year = re.fullmatch(r"20\d\d", typed)
        is_counted = not is_year and not _HEADCOUNTS.isdisjoint(name[-1:] + name[:1])
        is_counted = is_counted and name[0] not in ("min", "max")
        bare = re.search(rf"\bfor {typed}(?: (\w+s)\b|\W*$)", text)
        return bool(bare and not (is_said or is_counted or _is_unit(bare[1], field)))
    # `for 2 orders` gives no order_id.
    if value.source.isdigit() and field.types == {"string"}:
        return bool(re.search(rf"\b(?:for|to|on|of) {typed} (?!times|is|was|as)\w+s\b", text))
    # `the file is shared publicly` is not about what its id contains.
    is_english = (
        value.is_bare and value.source.replace("-", "").isalpha() and value.source.islower()
    )
    is_id = name[-1] == "id" and not re.search(r"(?<![a-z])ids?\b", text)
    return isinstance(one.condition, Contains) and is_english and is_id


def _is_unit(word: str | None, field: Field) -> bool:
    return bool(
        word and (word in ("dollars", "euros", "pounds") or is_own_unit(singular(word), field))
    )
