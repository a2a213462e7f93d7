"""What the rules for conditions share: a clause, its mood, and words about case."""

from typing import NamedTuple

from harness.assertions.grammar.cursor import Cursor, Phrases
from harness.assertions.grammar.moods import Mood
from harness.assertions.syntax.conditions import ANY_ARGUMENT, Clause, Condition, Predicate
from harness.assertions.syntax.logic import as_rule, negation
from harness.assertions.syntax.vocabulary import Field

_CASE = Phrases(
    {
        "[,] (ignoring case|case-insensitive|case-insensitively|case insensitive|in any case"
        "|any case|regardless of (case|capitalization|capitalisation|casing)|ignore case"
        "|[in] any (casing|capitalization|capitalisation)|ignoring (capitalization"
        "|capitalisation)|(case|capitalization|capitalisation) (does not matter|aside"
        "|ignored)|case insensitively|in (upper|lower) or (upper|lower) case|in (either"
        "|whatever) case|whatever the case|(however|no matter how) it is (capitalized"
        "|capitalised|cased)|in any letter case)": True,
        "[,] (case-sensitive|case-sensitively|case sensitive)": False,
    }
)


def clause(field: Field, condition: Condition, negated: bool = False) -> Clause:
    """A condition on a field."""
    return Clause(field.path, condition, negated, field.elements)


def denial(predicate: Predicate) -> Predicate:
    """What `not` makes of a predicate. Like any negative, `is not missing` holds in every call."""
    return as_rule(negation(predicate))


def case_rule(cursor: Cursor, at: int) -> tuple[bool | None, int]:
    """Whether `ignoring case` or `(case-sensitive)` follows, or opens the sentence."""
    if at > 0 and (opening := cursor.pick(0, _CASE)):
        return opening[0], at
    if cursor.words[at] != "(":
        return cursor.pick(at, _CASE) or (None, at)
    picked = cursor.pick(at + 1, _CASE)
    return (picked[0], picked[1] + 1) if picked and cursor.words[picked[1]] == ")" else (None, at)


class Said(NamedTuple):
    """A predicate, with what its mood adds."""

    predicate: Predicate
    mood: Mood
    # The field that a following predicate without a subject is about, and the verb that it shares.
    field: Field
    verb: str = ""


Tools = tuple[str, ...]


def anywhere(tools: Tools) -> Field:
    """Whichever argument."""
    return Field((ANY_ARGUMENT,), tools=tools)
