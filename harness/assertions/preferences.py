"""Which of a sentence's valid readings someone could have meant."""

from itertools import combinations

from harness.assertions.folder_validator import is_about_folder
from harness.assertions.syntax import conditions, nodes
from harness.assertions.syntax.conditions import ANY_ARGUMENT
from harness.assertions.syntax.logic import all_of, any_of, conjuncts, negation, splits_element
from harness.assertions.syntax.nodes import Assertion, statements_of
from harness.assertions.syntax.reading import explain


def preferred(readings: list[Assertion]) -> list[Assertion]:
    """Less those readings that nobody would mean, given the others."""
    # In a shell, "never runs `rm`" is about the program, and not a tool of that name.
    readings = list(filter(is_about_folder, readings)) or readings
    # A value that one reading gives to a field is not meant of whichever argument.
    readings = [one for one in readings if not _has_unnamed_value(one)] or readings
    # Nor are two things that are said of `one of the items` meant of two items.
    readings = [one for one in readings if not _splits_element(one)] or readings
    # `an address whose state is V` asks for no more than the state.
    readings = [one for one in readings if not _names_parent(one)] or readings
    readings = [one for one in readings if not _waives_its_call(one)] or readings
    bans = {repr(one) for one in readings if isinstance(one, nodes.Called)}
    readings = [one for one in readings if repr(_as_ban(one)) not in bans]
    wholes = [one for one in readings if isinstance(one, nodes.Fields | nodes.Document)]
    return [
        one
        for one in readings
        if not any(_is_split(one, whole) or _is_looser(one, whole) for whole in wholes)
    ]


def _as_ban(assertion: Assertion) -> Assertion | None:
    """That no call need be made and each is not at some time, is that none is at that time."""
    match assertion:
        case nodes.Fields(
            calls, conditions.Clause(_, conditions.Timed(), True) as denied, "every", False
        ):
            return nodes.Called(calls.having(negation(denied)), conditions.NONE)
    return None


def _has_unnamed_value(assertion: Assertion) -> bool:
    clauses = (one for statement in statements_of(assertion) for one in nodes.clauses_in(statement))
    return any(one.path == (ANY_ARGUMENT,) for one in clauses)


def _splits_element(assertion: Assertion) -> bool:
    wholes = (one.predicate for one in statements_of(assertion) if isinstance(one, nodes.Fields))
    parts = (part for whole in wholes for part in conjuncts(whole))
    return any(splits_element(*pair) for pair in combinations(parts, 2))


def _names_parent(assertion: Assertion) -> bool:
    clauses = [one for part in statements_of(assertion) for one in nodes.clauses_in(part)]
    present = {one.path for one in clauses if one.condition == conditions.PRESENT}
    return any(one.path[:-1] in present for one in clauses)


def _is_split(assertion: Assertion, whole: nodes.Fields | nodes.Document) -> bool:
    """Whether it makes several statements of what is one predicate."""
    parts = [getattr(part, "predicate", None) for part in getattr(assertion, "parts", ())]
    if isinstance(assertion, nodes.AnyOf) and isinstance(whole, nodes.Document) and all(parts):
        return repr(any_of(filter(None, parts))) == repr(whole.predicate)
    is_split = isinstance(assertion, nodes.AllOf)
    return is_split and repr(all_of(parts)) == repr(whole.predicate)


def _waives_its_call(assertion: Assertion) -> bool:
    """Whether it asks for one call, and then says that there need not be one."""
    match getattr(assertion, "parts", None):
        case [nodes.Called(calls, (1, 1)), nodes.Fields(same, _, _, False)]:
            return calls == same
    return False


def _is_looser(assertion: Assertion, other: nodes.Fields | nodes.Document) -> bool:
    """Whether it says the same, except that it needs no call, or is of some call and not all."""
    if not (isinstance(assertion, nodes.Fields) and isinstance(other, nodes.Fields)):
        return False
    if other.quantifier == "every" and not assertion.quantifier:
        return repr(assertion._replace(quantifier="every")) == repr(other)
    is_needed = other.needs_call and not assertion.needs_call
    return is_needed and explain(assertion._replace(needs_call=True)) == explain(other)
