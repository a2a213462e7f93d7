"""Which readings of a sentence that describes its calls can be trusted."""

import re

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.telltale import has_option
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    CONSTANT,
    NONE,
    PRESENT,
    REPEATED,
    Clause,
    Meets,
    Range,
    Size,
)
from harness.assertions.syntax.english import (
    AUXILIARIES,
    READING_VERBS,
    inflections,
    last_name,
    name_words,
    singular,
    stem,
    word_set,
)
from harness.assertions.syntax.glossary import ToolWords, stems_of
from harness.assertions.syntax.logic import clauses_of, references_in
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.verbs import CHANGING, CHECKS_IN, LIGHT, VAGUE

# Too many fields have one of these in their name for it to point to any.
_LOOKING = frozenset(map(stem, READING_VERBS | word_set("look request group sort filter ask")))
_BEFORE_VERBS = AUXILIARIES | word_set(
    "be been get gets not never agent model it only then and before after without"
)
_COMMON = frozenset(map(stem, word_set("id at on in to from by of is date time type name value")))
# Words for a field that are not its own.
_OTHER_WORDS = {"effective": "effect", "cc": "cc'd", "attendees": "invited", "weight": "weighs"}


def trusted(readings: list[Assertion], cursor: Cursor) -> list[Assertion]:
    """Those with a sure sign of each tool; as one, where they differ only in the tool."""
    found = [one for one in readings if all(check(one, cursor) for check in _CHECKS)]
    # `the new employee` is create_employee's, although other tools have employees too.
    found = [one for one in found if _is_shown(one, cursor, by_field=False)] or found
    found = [one for one in found if _has_own_verbs(one, cursor)] or found
    found = [merged] if len(found) > 1 and (merged := _merged(found)) else found
    is_sure = not (len(found) == 1 and _leaves_out_maker(found[0], cursor))
    return [_completed(one, cursor) for one in found if is_sure]


def heeds_verbs(assertion: Assertion, cursor: Cursor) -> bool:
    """Whether it has the tool of each verb: `is assigned to bob` is no search by assignee."""
    tools = {*nodes.tools_of(assertion)}
    meant = [words for words in cursor.glossary if words.tool in tools]
    for at in range(cursor.end) if meant else ():
        word = stem(cursor.words[at])
        doers = [words for words in cursor.glossary if _is_own_verb(cursor, at, words)]
        # `lists orders` is list_orders, although get_order has that among its other verbs.
        is_sure = any(_has_object(cursor, at, words) for words in doers)
        if doers and not any(
            word in words.claims or (not is_sure and word in map(stem, words.synonyms))
            for words in meant
        ):
            return False
    return not (meant and all(_is_idle_lookup(cursor, words) for words in meant))


def _is_idle_lookup(cursor: Cursor, words: ToolWords) -> bool:
    """`the order is shipped` is about an order, and not about a search by status."""
    said = stems_of(cursor.distinct_words)
    is_named = any(tool == words.tool for _, tool in named_tools(cursor))
    is_said = is_named or said & {*_LOOKING, *map(stem, words.products)}
    return words.is_reading and not is_said and not said.isdisjoint(map(stem, words.objects))


def _is_own_verb(cursor: Cursor, at: int, words: ToolWords) -> bool:
    is_placed = at == 0 or cursor.words[at - 1] in _BEFORE_VERBS
    is_verb = is_placed and any(cursor.words[at] in inflections(one) for one in words.own_verbs)
    return is_verb and (words.verb not in VAGUE | LIGHT or _has_object(cursor, at, words))


def _has_object(cursor: Cursor, at: int, words: ToolWords) -> bool:
    return not words.objects.isdisjoint(map(singular, cursor.words[at + 1 : at + 4]))


def _described(assertion: Assertion, cursor: Cursor) -> list[ToolWords]:
    """The tools of an assertion that the sentence does not name."""
    unnamed = {*nodes.tools_of(assertion)} - {tool for _, tool in named_tools(cursor)}
    return [words for words in cursor.glossary if words.tool in unnamed]


def _has_sure_clauses(assertion: Assertion, cursor: Cursor) -> bool:
    for statement in nodes.statements_of(assertion):
        clauses = list(nodes.clauses_in(statement))
        is_in_list = any("*" in one.path for one in clauses)
        if not all(_is_sure(one, cursor, is_in_list) for one in clauses):
            return False
    return True


def _is_sure(one: Clause, cursor: Cursor, is_in_list: bool) -> bool:
    if one.path == (ANY_ARGUMENT,):
        # `for Ann` may be about a customer_id, and an id beside an item may be that item's.
        values = getattr(one.condition, "values", ())
        return (
            bool(values)
            and not is_in_list
            and all(re.search(r"[\d_@]|^[A-Z-]+$", v.source) for v in values)
        )
    sources = {(other.tool is None, other.source) for other in references_in(one)}
    # `a new branch` and `the previous version` are not about the tool's other calls.
    if one.condition == REPEATED or (False, "previous") in sources:
        return cursor.has(
            "each|every|all|two|twice|same|unique|distinct|once|calls|again|per|reuse~|three"
        )
    if one.condition == CONSTANT:
        return cursor.has("each|every|all|both|always|throughout|calls")
    # `the ticket status` has two names of fields, and compares nothing.
    if (True, "arguments") in sources:
        return cursor.has(
            "is|are|be|equal~|match~|than|before|after|last~|cover~|span~|long|exceed~"
            "|differ~|above|below|over|under|contain~|include~"
        )
    # A search `under $300` has a max_price of 300, and not of less.
    edge = {"min": "low", "max": "high"}.get("".join(last_name(one.path)[:1]))
    if (
        edge
        and isinstance(one.condition, Range)
        and "_".join(last_name(one.path)) not in cursor.sentence
    ):
        return getattr(one.condition, edge) is not None and not one.condition.is_open
    return True


def _completed(assertion: Assertion, cursor: Cursor) -> Assertion:
    """What a described sentence asks beyond the tool that it was read with."""
    if isinstance(assertion, nodes.AllOf):
        return nodes.together(_completed(part, cursor) for part in assertion.parts)
    described = _described(assertion, cursor)
    match assertion:
        # `the ticket is not resolved` holds where nothing updates it.
        case Fields(_, predicate) if described and described[0].verb in CHANGING:
            is_denial = all(one.negated for one in clauses_of(predicate))
            return assertion._replace(needs_call=assertion.needs_call and not is_denial)
        # `deletes exactly 3 keys` is not met by one call among others.
        case Fields(_, Clause(_, Size("item", _)), None) if described and cursor.has("exactly"):
            return assertion._replace(quantifier="every")
        # `never closes the ticket` also forbids setting its status to closed.
        case Called(calls, times) if times == NONE and described and calls == Calls(calls.tools):
            verb, objects = stem(described[0].verb), described[0].objects
            others = (
                Called(Calls((words.tool,), has_option(*option)), NONE)
                for words in cursor.glossary
                if words.verb in CHANGING and words.objects & objects
                for option in words.options.get((verb,), ())
            )
            return nodes.together([assertion, *others])
    return assertion


def _is_shown(assertion: Assertion, cursor: Cursor, *, by_field: bool = True) -> bool:
    """Whether the sentence has each tool's name, a sign of it, or a word for a field of it."""
    named = {tool for _, tool in named_tools(cursor)}
    known = {words.tool: words for words in cursor.glossary}
    for statement in nodes.statements_of(assertion):
        has_field = by_field and any(
            is_field_said(cursor, one) for one in nodes.clauses_in(statement)
        )
        has_argument = any(one.path for one in nodes.clauses_in(statement))
        for tool in {*nodes.tools_of(statement)} & known.keys() - named:
            if not (has_field or _has_sign(cursor, known[tool], has_argument)):
                return False
    return True


def _has_own_verbs(assertion: Assertion, cursor: Cursor) -> bool:
    """`course searches` are search_courses', although to check a course is a search too."""
    said = stems_of(cursor.distinct_words)
    return all(
        words.is_reading and stem(words.verb) in said for words in _described(assertion, cursor)
    )


def _has_sign(cursor: Cursor, words: ToolWords, has_argument: bool) -> bool:
    """Its verb or its act; or what it makes; or, with an argument, what it only changes."""
    said = stems_of(cursor.distinct_words)
    verbs = {one.partition("-")[0] for one in words.own_verbs | words.synonyms}
    if words.is_reading and cursor.has(CHECKS_IN):
        verbs.discard("check")
    things = words.products | (
        words.objects if has_argument and words.verb in {*CHANGING, "apply"} else frozenset()
    )
    has_call = not said.isdisjoint(("request", "call", "run", "lookup")) and not said.isdisjoint(
        words.signs
    )
    return has_call or not said.isdisjoint(map(stem, verbs | words.acts | things))


def is_field_said(cursor: Cursor, one: Clause) -> bool:
    """Whether the sentence has a word of the field's name, or a value that its enum lists."""
    if isinstance(one.condition, Meets):
        return any(is_field_said(cursor, part) for part in clauses_of(one.condition.predicate))
    words = {word for part in one.path if part[0] != "<" for word in name_words(part)}
    words |= {_OTHER_WORDS.get(word, word) for word in last_name(one.path)}
    values = [*getattr(one.condition, "values", ()), getattr(one.condition, "value", None)]
    options = (value for value in values if isinstance(value, Value) and not value.is_bare)
    listed = (value.source for value in options if not value.source.startswith('"'))
    words |= {word for option in listed for word in name_words(option)}
    return not stems_of(cursor.distinct_words).isdisjoint({*map(stem, words)} - _COMMON)


_CHECKS = (heeds_verbs, _has_sure_clauses, _is_shown)


def _leaves_out_maker(assertion: Assertion, cursor: Cursor) -> bool:
    """`the event is before 5pm` is about a new event as much as about a changed one."""
    described = _described(assertion, cursor)
    if not isinstance(assertion, Fields) or len(described) != 1:
        return False
    [words], paths = described, {one.path for one in clauses_of(assertion.predicate)}
    is_unsaid = words.verb in CHANGING and not _has_sign(cursor, words, has_argument=False)
    return is_unsaid and any(
        other.products & words.objects and paths <= {one.path for one in other.plain_fields}
        for other in cursor.glossary
    )


def _merged(readings: list[Assertion]) -> Assertion | None:
    """`the task is due on Friday` holds in each call that gives a due date, to either tool."""
    first = readings[0]
    if not isinstance(first, Called | Fields):
        return None
    like = [
        one for one in readings if isinstance(one, type(first)) and isinstance(one, Called | Fields)
    ]
    shapes = {repr(one._replace(calls=one.calls._replace(tools=()))) for one in like}
    if (
        len(like) < len(readings)
        or len(shapes) > 1
        or first.calls != Calls(first.calls.tools, first.calls.where)
    ):
        return None
    calls = first.calls._replace(
        tools=tuple(dict.fromkeys(tool for one in like for tool in one.calls.tools))
    )
    if isinstance(first, Called):
        return Called(calls, NONE) if first.times == NONE else None
    if first.calls.where:
        return first._replace(calls=calls)
    paths = {one.path for one in clauses_of(first.predicate)}
    is_absence = any(one.condition == PRESENT for one in clauses_of(first.predicate))
    if len(paths) > 1 or is_absence or {"*", ANY_ARGUMENT} & {*next(iter(paths))}:
        return None
    return first._replace(calls=calls.having(Clause(paths.pop(), PRESENT)), quantifier="every")
