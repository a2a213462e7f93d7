"""Predicates joined by `and`, `or` and `but not`."""

from collections.abc import Callable, Iterator

from harness.assertions.grammar import complements, quantities
from harness.assertions.grammar.clauses import Said, clause, denial
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import PLAIN, Mood
from harness.assertions.grammar.predicates import predicates, verb_objects
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    OF_ANSWER,
    PRESENT,
    Equals,
    Is,
    Predicate,
    Range,
    Size,
    Timed,
)
from harness.assertions.syntax.logic import all_of, any_of, as_rule, chooses, clauses_of, negation
from harness.assertions.syntax.vocabulary import Field

_JOINERS = Phrases({"[,] (and|but|&&|while|as well as)|,": "and", "[,] (or|nor)": "or"})
_OF_TEXT = ("contains", "start", "end", "matches")
CONTRAST = "(,|[,] (but|and)) (not|never)|[,] (rather than|instead of)"


def chained(
    cursor: Cursor, firsts: Parses[Said], following: Callable[[int], Parses[Said]]
) -> Iterator[tuple[Said, int]]:
    """Predicates joined by `and` or by `or`. `following` reads one that has its own subject."""
    waiting: list[tuple[Said, tuple[Said, ...], str, int]] = [
        (said, (said,), "", end) for said, end in firsts
    ]
    for whole, parts, joiner, at in waiting:
        yield whole, at
        if len(waiting) > 200:
            return
        last = parts[-1]
        for said, end in _contrasted(cursor, at, last):
            waiting.append((_joined((*parts, said), "and"), (*parts, said), "and", end))
        if not (picked := cursor.pick(at, _JOINERS)):
            is_timed = isinstance(getattr(last.predicate, "condition", None), Timed)
            if (
                not is_timed
                or last.mood.negated
                or cursor.words[at] not in ("between", "before", "after", "in")
            ):
                continue
            picked = "and", at
            # `tomorrow after 2pm` is one bound, and so holds in every call.
            parts = (*parts[:-1], last._replace(predicate=as_rule(last.predicate)))
        word, start = picked
        # In `f starts with A and contains B`, the verb is said of f, and not of the call.
        is_bare = last.verb == "" and getattr(last.predicate, "condition", None) == PRESENT
        is_it = cursor.words[start] == "it"
        is_outcome = getattr(last.predicate, "condition", None) in OF_ANSWER
        own = (
            []
            if is_outcome or (is_bare and not is_it)
            else list(predicates(cursor, start + is_it, last.field))
        )
        # In `with f V and state W`, a word that could be a verb is the next field.
        # So does `, with` bring in another argument.
        is_field = any(
            cursor.words[start] in cursor.vocabulary.shape(tool).fields for tool in last.field.tools
        )
        is_field = is_field or _has_sibling(cursor, start, last.field)
        if _is_sibling_flag(cursor, start, last.field):
            own = []
        if is_field or (last.field.tools and cursor.words[start] in ("with", "without", "having")):
            own = [one for one in own if one[0].verb != "contains"]
        if not own and word == "or" and last.verb == "is" and _is_state(last.predicate):
            values = equalities(cursor, start, last.field)
            own = [(Said(one, PLAIN, last.field, "is"), end) for one, end in values]
        if (after := cursor.take(start, _LEAVES_OUT)) and last.field.tools:
            own = [(Said(clause(last.field, PRESENT, True), PLAIN, last.field), after)]
        is_lacking = cursor.words[at - 2] == "no" and not last.verb and cursor.words[start] != "no"
        ends = {end for _, end in own}
        for said, end in [*own, *(one for one in following(start) if one[1] not in ends)]:
            join = word
            # The `no` of "no f or g" covers both, and `arguments.lacking` has read that.
            if (
                word == "or"
                and is_lacking
                and getattr(said.predicate, "condition", None) == PRESENT
                and not said.mood.roles
            ):
                continue
            # In `with title or body containing V`, the verb may be said of both.
            is_marked = cursor.words[start] in ("a", "an", "the", "its")
            if is_bare and said.verb in _OF_TEXT and not (is_marked or is_it):
                continue
            if _may_share_bound(cursor, start, last, said):
                continue
            # The `not` of "does not start with A or end with B" covers both.
            if (
                word == "or"
                and last.mood.negated
                and said.field is last.field
                and not said.mood.roles
            ):
                said, join = (
                    said._replace(predicate=denial(said.predicate), mood=last.mood),
                    "and",
                )
            elif cursor.words[start - 1] == "nor" or (
                word == "or" and last.mood.negated and not said.mood.roles
            ):
                continue
            if joiner in ("", join):
                waiting.append((_joined((*parts, said), join), (*parts, said), join, end))


def _has_sibling(cursor: Cursor, at: int, field: Field) -> bool:
    """Whether `has quantity 2` names another field of the same element."""
    noun = cursor.take(at, "(has|have) [a|an|the]") if "*" in field.path[-2:-1] else 0
    siblings = cursor.vocabulary.own_fields(field.tools, field.path[:-1]) if noun else ()
    return any(one.path[-1] == cursor.words[noun] for one in siblings)


def _is_sibling_flag(cursor: Cursor, at: int, field: Field) -> bool:
    """Whether `is fragile` names another field of the same object."""
    noun = cursor.take(at, "(is|are) [not] [marked [as]]") if field.path[1:] and field.tools else 0
    flag = noun and cursor.vocabulary.field(field.tools, (*field.path[:-1], cursor.words[noun]))
    return bool(flag and flag.types == {"boolean"})


def _may_share_bound(cursor: Cursor, at: int, last: Said, said: Said) -> bool:
    """Whether the `at most` of "at most 50 words and 3 sentences" could cover both."""
    first, second = (getattr(one.predicate, "condition", None) for one in (last, said))
    # Nor is the first number of `19 or 20 digits` a value.
    if isinstance(first, Equals) and cursor.words[at - 2].isdigit() and cursor.words[at].isdigit():
        return any(isinstance(one.condition, Size) for one in clauses_of(said.predicate))
    return (
        isinstance(first, Size)
        and isinstance(second, Size)
        and first.size.least != first.size.most
        and second.size.least == second.size.most
        and quantities.number(cursor, at) is not None
    )


def _is_state(predicate: Predicate) -> bool:
    """As in `is omitted or 0`. After a value, `equalities` reads the rest."""
    return isinstance(getattr(predicate, "condition", None), Is | Range)


def _contrasted(cursor: Cursor, at: int, last: Said) -> Parses[Said]:
    """The end of `is EUR, not USD` or of `contains A but not B`."""
    is_bracketed = cursor.words[at : at + 2] == ["(", "not"]
    start = at + 2 if is_bracketed else cursor.take(at, CONTRAST)
    if not start or last.mood.negated or not last.verb:
        return
    if last.verb in ("is", "equals"):
        found = complements.complements(cursor, start, last.field, True)
    else:
        found = iter(verb_objects(cursor, start, last.field, last.verb, True))
    for predicate, end in found:
        if not is_bracketed or cursor.words[end] == ")":
            yield Said(negation(predicate), _NOT, last.field), end + is_bracketed


_LEAVES_OUT = (
    "(omit~ it|leave~ it (out|unset)|(does|do) not (set|pass|send|include) it) [at all"
    "|entirely|altogether]"
)
_NOT = Mood(frozenset({"not"}))


def _is_needed(said: Said) -> bool:
    return "must" in said.mood.roles and getattr(said.predicate, "condition", None) == PRESENT


def _joined(parts: tuple[Said, ...], joiner: str) -> Said:
    predicate = (any_of if joiner == "or" else all_of)(part.predicate for part in parts)
    # In `must have f and g must not exceed 5`, a call without f is not let off.
    if joiner == "and" and not chooses(predicate):
        predicate = all_of(
            as_rule(one.predicate) if _is_needed(one) else one.predicate for one in parts
        )
    if all(part.mood.forbids for part in parts):
        return Said(predicate, parts[0].mood, parts[-1].field)
    always = next((part.mood for part in parts if part.mood.always or part.mood.only), PLAIN)
    return Said(predicate, always, parts[-1].field)
