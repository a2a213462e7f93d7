"""Sentences as parsed. Each prints as a canonical sentence that parses back to it."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from harness.assertions.syntax.conditions import Clause, Count, path_as_written, tool_name
from harness.assertions.syntax.values import Value
from harness.core.files import to_json
from harness.jsondata.paths import FieldPath

ORDINALS = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
)
SOME = Count(1, None)
NONE = Count(0, 0)


class InvalidAssertionError(Exception):
    """A sentence that can't be graded as it stands."""

    def __init__(self, what: str, mend: str | None = None, *, is_prose: bool = False) -> None:
        super().__init__(what)
        self.what = what
        self.mend = mend
        # A judge could grade it. A slip in a sentence of the language is not prose.
        self.is_prose = is_prose


def _names(tools: Iterable[str], separator: str = ", ") -> str:
    return separator.join(map(tool_name, tools))


def _all(parts: Iterable[object]) -> str:
    return " and ".join(map(str, parts))


class Argument(NamedTuple):
    """`field=value`."""

    path: FieldPath
    value: Value

    def __str__(self) -> str:
        return f"{path_as_written(self.path)}={self.value}"


class CallPattern(NamedTuple):
    """`tool(field=value, …)`."""

    tool: str
    arguments: tuple[Argument, ...]

    def __str__(self) -> str:
        return f"{tool_name(self.tool)}({', '.join(map(str, self.arguments))})"


class Called(NamedTuple):
    """How often some tools are called."""

    # Calls to any of these are counted; with none, calls to any tool.
    tools: tuple[str, ...]
    times: Count
    arguments: tuple[Argument, ...] = ()

    def __str__(self) -> str:
        if not self.tools:
            return "no tools called" if self.times == NONE else self.times.of("tool call")
        if len(self.tools) > 1:
            return f"Agent does not call {_names(self.tools, ' or ')}"
        wordings = {SOME: "was called", NONE: "NOT called"}
        wording = wordings.get(self.times, f"called {self.times.of('time')}")
        condition = f" with {_all(self.arguments)}" if self.arguments else ""
        return f"{_names(self.tools)} {wording}{condition}"


class Only(NamedTuple):
    """`only A, B called`."""

    tools: tuple[str, ...]

    def __str__(self) -> str:
        return f"only {_names(self.tools)} called"


class Before(NamedTuple):
    """`A called before B`."""

    tools: tuple[str, str]

    def __str__(self) -> str:
        return _names(self.tools, " called before ")


class InOrder(NamedTuple):
    """`calls in order: A, B`."""

    tools: tuple[str, ...]

    def __str__(self) -> str:
        return f"calls in order: {_names(self.tools)}"


class Parallel(NamedTuple):
    """`A and B called in parallel`."""

    tools: tuple[str, ...]

    def __str__(self) -> str:
        return f"{_names(self.tools, ' and ')} called in parallel"


class Exactly(NamedTuple):
    """`calls are exactly: …`."""

    calls: tuple[CallPattern, ...]

    def __str__(self) -> str:
        return f"calls are exactly: {', '.join(map(str, self.calls))}"


class AllValid(NamedTuple):
    """`all calls are valid`."""

    def __str__(self) -> str:
        return "all calls are valid"


Which = Literal["every", "last"] | int | None


class Fields(NamedTuple):
    """Conditions on the parameters of a tool's calls."""

    tool: str
    clauses: tuple[Clause, ...]
    # A number counts from 1.
    which: Which = None

    def __str__(self) -> str:
        which = ordinal(self.which) if isinstance(self.which, int) else self.which or ""
        return f"{which} {tool_name(self.tool)} {_all(self.clauses)}".lstrip()


class Document(NamedTuple):
    """A check on the reply, or on the mocks' records."""

    subject: Literal["response", "state"]
    clauses: tuple[Clause, ...]

    def __str__(self) -> str:
        return f"{self.subject} {_all(self.clauses)}"


class Python(NamedTuple):
    """`python: name`."""

    name: str

    def __str__(self) -> str:
        return f"python: {self.name}"


class Rubric(NamedTuple):
    """Prose for a judge."""

    text: str

    def __str__(self) -> str:
        return f"judge: {self.text}"


class Bfcl(NamedTuple):
    """An imported BFCL case's answer."""

    version: str
    answer: Any

    def __str__(self) -> str:
        return f"bfcl-{self.version}: {to_json(self.answer)}"


class InTurn(NamedTuple):
    """`in turn N, …`."""

    turn: int
    assertion: "Assertion"

    def __str__(self) -> str:
        return f"in turn {self.turn}, {self.assertion}"


Assertion = (
    Called
    | Only
    | Before
    | InOrder
    | Parallel
    | Exactly
    | AllValid
    | Fields
    | Document
    | Python
    | Rubric
    | Bfcl
    | InTurn
)


def without_turn(assertion: Assertion) -> Assertion:
    """The assertion itself, less any `in turn N`."""
    return assertion.assertion if isinstance(assertion, InTurn) else assertion


def ordinal(position: int) -> str:
    """`first`, `second`, … `11th`."""
    if position <= len(ORDINALS):
        return ORDINALS[position - 1]
    endings = {} if position % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{position}{endings.get(position % 10, 'th')}"
