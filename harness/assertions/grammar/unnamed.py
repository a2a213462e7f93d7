"""A value whose field is not named, as in `T is called for A1234`."""

from harness.assertions.grammar import literals, names, quantities
from harness.assertions.grammar.clauses import Said, Tools, anywhere, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    Clause,
    Contains,
    Equals,
    clauses_of,
    mapped,
)
from harness.assertions.syntax.english import last_name, word_set
from harness.assertions.syntax.vocabulary import Field

ENDPOINTS = {
    "to": word_set("to destination dest recipient recipients target payee"),
    "from": word_set("from origin source src sender"),
}


def unnamed(cursor: Cursor, at: int, tools: Tools, preposition: str) -> Parses[Said]:
    """A value with no field: `for A1234`, `to production`."""
    field = implied_field(cursor, at, tools, preposition)
    if field is None or (cursor.vocabulary.tools and names.tool(cursor, at)):
        return
    # Nobody means "some argument is true".
    if field.path == (ANY_ARGUMENT,) and cursor.words[at] in ("true", "false"):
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
        is_sure = field.path != (ANY_ARGUMENT,) or all(map(literals.is_distinctive, values))
        if is_sure or (cursor.vocabulary.tools and end == at + 1 and preposition != "with"):
            yield Said(mapped(predicate, _as_unnamed), PLAIN, field, "is"), end


def _as_unnamed(one: Clause) -> Clause:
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
    fields = [
        f
        for name in (vocabulary.shape(tools[0]).fields if tools else ())
        if (f := vocabulary.field(tools, (name,)))
    ]
    typed = cursor.words[at] or str(cursor.tokens[at].content).lower()
    ends = {
        side: [f for f in fields if words & {*last_name(f.path)}]
        for side, words in ENDPOINTS.items()
    }
    if preposition in ends and any(ends.values()):
        fitting = ends[preposition]
    elif listed := [
        f for f in fields if typed in map(str.lower, map(str, f.element.shape.enum or ()))
    ]:
        fitting = listed
    elif (
        quantities.read_number(typed) is not None
        and cursor.words[at]
        and len(typed.strip("$€£")) < 4
    ):
        fitting = [f for f in fields if f.may_be("number")]
    elif literals.moment(cursor, at):
        fitting = [f for f in fields if {*last_name(f.path)} & _TIME_NAMES]
        if len(fitting) > 1:
            return None
        fitting = fitting or [anywhere(tools)]
    else:
        texts = [f for f in fields if f.may_be("string") and not f.shape.enum]
        fitting = texts if len(texts) == 1 else [anywhere(tools)]
    return fitting[0]._replace(is_shortened=fitting[0].is_list) if len(fitting) == 1 else None


_TIME_NAMES = word_set("date time start end at due when datetime timestamp day in out until since")
