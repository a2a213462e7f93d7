"""Sentences as parsed. Wordings that mean the same give the same tree."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from harness.assertions.syntax.conditions import Clause, Count, Predicate, Range
from harness.assertions.syntax.folder import FolderStatement
from harness.assertions.syntax.logic import all_of, clauses_of, references_in
from harness.jsondata.paths import FieldPath


class InvalidAssertionError(Exception):
    """A sentence that can't be graded as it stands."""

    def __init__(self, what: str, mend: str | None = None, *, is_prose: bool = False) -> None:
        super().__init__(what)
        self.what = what
        self.mend = mend
        # A judge could grade it. A slip in a sentence of the language is not prose.
        self.is_prose = is_prose


class Calls(NamedTuple):
    """A selection of a trial's calls."""

    # With none, the model's own calls to any tool.
    tools: tuple[str, ...] = ()
    where: Predicate | None = None
    # Just this one of them: 1 is the first, and -1 the last.
    position: int | None = None
    # The calls to every tool but those.
    others: bool = False
    # Only those in a later step than the first of `after`, or no later than the first of `before`.
    after: "Calls | None" = None
    before: "Calls | None" = None
    # Only those for which the latest earlier call to these tools is one of these. A call that
    # gives another value to one of their arguments is about something else, and is passed over.
    latest: "Calls | None" = None

    def having(self, predicate: Predicate | None) -> "Calls":
        return self._replace(where=all_of([self.where, predicate])) if predicate else self


class Called(NamedTuple):
    """How many calls there are."""

    calls: Calls
    times: Count


class Balanced(NamedTuple):
    """How the number of some calls compares with that of others."""

    calls: Calls
    other: Calls
    # The first number less the second.
    gap: Range


class Covered(NamedTuple):
    """Each thing in one tool's results has a call to another, with its id at `path`."""

    calls: Calls
    path: FieldPath
    source: Calls
    # Just one, and there is no call for anything else.
    is_once: bool


class Fields(NamedTuple):
    """A predicate on calls."""

    calls: Calls
    predicate: Predicate
    # With neither, the parts that choose calls hold in one, and the rest in each that they choose.
    quantifier: Literal["every", "some"] | None = None
    # False for a prohibition, which holds where there is no such call.
    needs_call: bool = True


Figure = Literal["sum", "average", "maximum", "minimum"]


class Total(NamedTuple):
    """One figure for a field over calls."""

    calls: Calls
    path: FieldPath
    bounds: Range
    figure: Figure = "sum"


class InOrder(NamedTuple):
    """A call of each selection, in ever later steps, and none of them ahead of its turn."""

    chain: tuple[Calls, ...]


class Paired(NamedTuple):
    """Each of some calls has a partner of its own, on one side of it."""

    each: Calls
    partner: Calls
    side: Literal["before", "after"]
    # In the very next step.
    is_adjacent: bool = False


class Parallel(NamedTuple):
    """One step holds a call of each selection."""

    group: tuple[Calls, ...]


class Exactly(NamedTuple):
    """The calls pair off one to one with these."""

    group: tuple[Calls, ...]


class Placed(NamedTuple):
    """The trial's call at a position is one of these."""

    calls: Calls
    position: int


class Only(NamedTuple):
    """There is a call, and none to another tool."""

    tools: tuple[str, ...]


class AllValid(NamedTuple):
    """Every call fits its tool's schema."""

    tools: tuple[str, ...] = ()


class Document(NamedTuple):
    """A predicate on the reply, or on the mocks' records."""

    subject: Literal["response", "state"]
    predicate: Predicate
    # A negative then reads the closing text alone, and not all that the model said.
    is_final: bool = False
    # A skill's `output` is also the files that it wrote, where text is sought or banned.
    is_output: bool = False


class Limit(NamedTuple):
    """Bounds on what the trial used."""

    # dollars, tokens, input tokens, output tokens, steps, turns or seconds.
    measure: str
    bounds: Range


class AllOf(NamedTuple):
    """Assertions that all hold."""

    parts: tuple["Assertion", ...]


class AnyOf(NamedTuple):
    """Assertions of which one or more hold."""

    parts: tuple["Assertion", ...]


class If(NamedTuple):
    """An assertion that must hold where another may."""

    condition: Called | Document
    then: "Assertion"


class InTurn(NamedTuple):
    """`in turn N, …`."""

    turn: int
    assertion: "Assertion"


class Python(NamedTuple):
    """`python: name`."""

    name: str


class Rubric(NamedTuple):
    """Prose for a judge."""

    text: str


class Bfcl(NamedTuple):
    """An imported BFCL case's answer."""

    version: str
    answer: Any


Assertion = (
    Called
    | Balanced
    | Covered
    | Fields
    | Total
    | InOrder
    | Paired
    | Parallel
    | Exactly
    | Placed
    | Only
    | AllValid
    | Document
    | Limit
    | AllOf
    | AnyOf
    | If
    | InTurn
    | Python
    | Rubric
    | Bfcl
    | FolderStatement
)


def together(parts: Iterable[Assertion]) -> Assertion:
    """The conjunction, flattened, with each part once."""
    flat = [one for part in parts for one in (part.parts if isinstance(part, AllOf) else [part])]
    if len(flat) > 1:
        # By repr, since tuples of different classes can be equal.
        flat = list({repr(part): part for part in flat}.values())
    return flat[0] if len(flat) == 1 else AllOf(tuple(flat))


def together_if_all(parts: list[Assertion | None]) -> Assertion | None:
    """The conjunction, or None if any part has no reading."""
    known = [part for part in parts if part is not None]
    return together(known) if len(known) == len(parts) else None


def without_turn(assertion: Assertion) -> Assertion:
    """The assertion itself, less any `in turn N`."""
    return assertion.assertion if isinstance(assertion, InTurn) else assertion


def statements_of(assertion: Assertion) -> Iterator[Assertion]:
    """The assertions that `and`, `or`, `if` and `in turn` are applied to."""
    if isinstance(assertion, AllOf | AnyOf):
        for part in assertion.parts:
            yield from statements_of(part)
    elif isinstance(assertion, If):
        yield assertion.condition
        yield from statements_of(assertion.then)
    elif isinstance(assertion, InTurn):
        yield from statements_of(assertion.assertion)
    else:
        yield assertion


def selections_of(statement: Assertion) -> list[Calls]:
    """Each selection in one statement."""
    match statement:
        case Called(calls) | Fields(calls) | Total(calls) | Placed(calls):
            found = [calls]
        case InOrder(group) | Parallel(group) | Exactly(group):
            found = list(group)
        case Paired(each, partner) | Balanced(each, partner) | Covered(each, _, partner):
            found = [each, partner]
        case Only(tools) | AllValid(tools):
            found = [Calls(tools)]
        case _:
            found = []
    return found + [edge for one in found for edge in (one.after, one.before, one.latest) if edge]


def tools_of(assertion: Assertion) -> Iterator[str]:
    """Each tool that an assertion names."""
    for statement in statements_of(assertion):
        yield from (tool for calls in selections_of(statement) for tool in calls.tools)
        for clause in clauses_in(statement):
            yield from (one.tool for one in references_in(clause) if one.tool)


def clauses_in(statement: Assertion) -> Iterator[Clause]:
    """Those that one statement asks for, and those that select its calls."""
    yield from clauses_of(getattr(statement, "predicate", None))
    for calls in selections_of(statement):
        yield from clauses_of(calls.where)
