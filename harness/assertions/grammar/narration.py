"""A call told as an event: `Ticket T-5 is escalated to the fraud team via escalate_ticket`.

Such a sentence is one tool, its arguments, and words that only say what the tool does. It is read
only if every word is one of those three, and is tried last.
"""

import re

from harness.assertions.grammar import names
from harness.assertions.grammar.arguments import argument
from harness.assertions.grammar.clauses import Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.filters import targets
from harness.assertions.grammar.literals import literal
from harness.assertions.grammar.selections import paraphrases
from harness.assertions.grammar.unnamed import unnamed
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    NONE,
    Clause,
    Contains,
    Equals,
    Predicate,
    Range,
    Size,
    Timed,
    all_of,
    clauses_of,
)
from harness.assertions.syntax.english import (
    DENIALS,
    inflections,
    last_name,
    neutral_forms,
    word_set,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields
from harness.assertions.syntax.values import Value

_LINKING = word_set(
    "the a an is are was were be been gets get should must will has have does do 's its agent "
    "assistant model call called calls calling with via using through by of as and , up out"
)
_PREPOSITIONS = {"to": "to", "into": "to", "from": "from"} | dict.fromkeys(
    ("for", "on", "in", "at", "under", "against"), "for"
)
_SWITCHING = word_set("turn turns turned switch switches switched")
_NAME_OR_ID = re.compile(r"(?=\S*[\dA-Z@_.])[\w$€£#+]\S*|true|false|[A-Z\d]\S*(?: [A-Z\d]\S*)+")
_COPULAS = word_set("is are was were be")
_MAX_READINGS = 40


def narrated(cursor: Cursor) -> list[Assertion]:
    """The readings that name the most fields."""
    named = names.named_tools(cursor)
    denials = [at for at, word in enumerate(cursor.words) if word in DENIALS]
    if len(named) != 1 or len(denials) > 1 or not cursor.vocabulary.tools:
        return []
    [(place, tool)] = named
    if not any(
        _is_verb(cursor, at, tool) or cursor.words[at].endswith("ables") for at in range(cursor.end)
    ):
        return []
    # Only before the verb, or the subject, does `not` deny the whole event.
    if denials and not _is_verb(cursor, cursor.skip(denials[0] + 1, "be|get"), tool):
        return []
    # A second clause says more than one event.
    if "and" in cursor.words and {*_COPULAS, "it", "'s"} & {
        *cursor.words[cursor.words.index("and") :]
    }:
        return []
    finished = []
    waiting: list[tuple[tuple[Predicate, ...], int]] = [((), 0)]
    for parts, at in waiting:
        if at == cursor.end:
            finished += [parts] if parts and _is_consistent(parts) else []
        elif len(waiting) < _MAX_READINGS * cursor.end:
            found = [] if at == place else list(_arguments(cursor, at, (tool,)))
            found = [
                (one, end)
                for one, end in found
                if not any(at <= n < end for n in (place, *denials))
            ]
            waiting += [((*parts, one), end) for one, end in found]
            if at in (place, *denials) or _is_light(cursor, at, place, tool, bool(found)):
                waiting.append((parts, at + 1))
    fewest = min(map(_unnamed_count, finished), default=0)
    predicates = [all_of(parts) for parts in finished if _unnamed_count(parts) == fewest]
    if denials:
        return [Called(Calls((tool,), one), NONE) for one in predicates]
    return [Fields(Calls((tool,)), one) for one in predicates]


def _is_verb(cursor: Cursor, at: int, tool: str) -> bool:
    word = cursor.words[at]
    is_switch = word in _SWITCHING and bool({"on", "off"} & {*cursor.words[at:]})
    return is_switch or word in neutral_forms() or paraphrases(cursor, [word], tool)


def _is_amount(word: str) -> bool:
    return word.lstrip("$€£")[:1].isdigit()


def _is_light(cursor: Cursor, at: int, place: int, tool: str, starts_argument: bool) -> bool:
    word = cursor.words[at]
    if word in _PREPOSITIONS:
        return cursor.skip(at + 1, "the|a") == place or (
            word == "to" and _is_verb(cursor, at + 1, tool)
        )
    # `is raised by 5` gives a difference, and no argument.
    if word == "by" and _is_amount(cursor.words[at + 1]):
        return False
    if word in _LINKING:
        return not (starts_argument and word == "call")
    fields = names.fields(cursor, at, (tool,), ())
    is_field = any(field.is_certain and not field.is_shortened for field, _ in fields)
    return not (is_field or starts_argument) and _is_verb(cursor, at, tool)


def _arguments(cursor: Cursor, at: int, tools: Tools) -> Parses[Predicate]:
    word = cursor.words[at]
    # `high-priority`
    for field in cursor.vocabulary.own_fields(tools) if "-" in word else ():
        option, _, name = word.rpartition("-")
        if field.path == (name,) and option in (field.shape.enum or ()):
            yield clause(field, Equals((literal(option, is_bare=False),))), at + 1
            return
    options = [f for f in cursor.vocabulary.own_fields(tools) if word in (f.shape.enum or ())]
    if word in ("on", "off") and len(options) == 1 and _SWITCHING & {*cursor.words[:at]}:
        yield clause(options[0], Equals((literal(word, is_bare=False),))), at + 1
        return
    # `under 60` is a bound, and not the value 60.
    if word == "under" and _is_amount(cursor.words[at + 1]):
        return
    if word in _PREPOSITIONS:
        found = targets(cursor, at + 1, tools, _PREPOSITIONS[word])
    else:
        found = argument(cursor, at, tools, (), False)
        is_plain_word = word.isalpha() and (cursor.tokens[at].content.islower() or at == 0)
        is_option = bool(options)
        if not found and (is_option or not is_plain_word):
            found = list(unnamed(cursor, at, tools, "with"))
    for said, end in found:
        conditions = list(clauses_of(said.predicate))
        # What follows `3 tags` may say which tags.
        if isinstance(conditions[-1].condition, Size) and "with" in cursor.words[end : end + 2]:
            continue
        if all(map(_is_value, conditions)) and _COPULAS.isdisjoint(cursor.words[at:end]):
            yield said.predicate, end
    # `enables` and `disables`, where a field is named `enabled`.
    for field in cursor.vocabulary.own_fields(tools):
        if last_name(field.path) == ("enabled",) and word.endswith(("able", "ables", "abled")):
            for verb, state in (("enable", "true"), ("disable", "false")):
                if word in inflections(verb) and word != "enabled":
                    yield clause(field, Equals((literal(state),))), at + 1


def _is_value(one: Clause) -> bool:
    """Whether a clause surely gives an argument, and is not a stretch of English that fits one."""
    match one.condition:
        case Equals(values):
            is_word = values[0].is_bare and not _NAME_OR_ID.fullmatch(values[0].source)
            return not (
                one.negated
                or (is_word and (one.path == (ANY_ARGUMENT,) or " " in values[0].source))
            )
        case Contains(value, where):
            return isinstance(value, Value) and (where == "end" or not one.negated)
    return isinstance(one.condition, Timed | Range | Size) and one.path != (ANY_ARGUMENT,)


def _is_consistent(parts: tuple[Predicate, ...]) -> bool:
    """Two values for one field, or two with no field, would need more than this reading knows."""
    paths = [path for part in parts for path in {one.path for one in clauses_of(part)}]
    is_inside_list = sum("*" in path for path in paths) > 1
    return len(set(paths)) == len(paths) and not is_inside_list


def _unnamed_count(parts: tuple[Predicate, ...]) -> int:
    return sum(one.path == (ANY_ARGUMENT,) for part in parts for one in clauses_of(part))
