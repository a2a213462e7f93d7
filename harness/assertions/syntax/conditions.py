"""What a sentence can ask of one value. Each prints as the words that follow the path."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from harness.assertions.syntax.values import Value
from harness.jsondata.paths import FieldPath, dotted

# After `is`, these begin a keyword and never a bare value.
KEYWORD_AFTER_IS = re.compile(
    r"(?:not|one of|set|present|absent|null|empty|grounded|valid json)(?: |$)"
    r"|(?:before|after|on|within|between) "
    r"|(?:[<>!]=?|at least|at most|(?:greater|less|more|fewer) than) ?-?\d",
    re.I,
)

TIME_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw])"
AMOUNT = r"[0-9]{1,9}(?:\.[0-9]+)?"
DURATION = rf"{AMOUNT} ?{TIME_UNIT}(?: ?{AMOUNT} ?{TIME_UNIT})*"

BARE_PATH = re.compile(r"(?:[\w$@][\w$@-]*|\*)(?:\.(?:[\w$@][\w$@-]*|\*)|\[(?:\d+|\*)\])*")


# `create_task is absent` must not be read as a check on a field named "is".
RESERVED = re.compile(
    "is|are|was|were|be|not|never|always|also|called|has|does|and|or|with|should|must", re.I
)


def path_as_written(path: FieldPath) -> str:
    """A path as a sentence has it, in backticks where it would not be read without them."""
    text = dotted(path)
    is_keyword = RESERVED.fullmatch(text) or text.lower() in ("call", "calls", "response")
    return text if BARE_PATH.fullmatch(text) and not is_keyword else f"`{text}`"


def tool_name(name: str) -> str:
    """A tool as a sentence has it: a plain word needs backticks to be taken for one."""
    return name if re.fullmatch(r"\w[\w.-]*\w", name) and not is_plain(name) else f"`{name}`"


def is_plain(name: str) -> bool:
    """Whether a name could also be an English word."""
    return "_" not in name and "-" not in name and name[1:] == name[1:].lower()


class Count(NamedTuple):
    """A range of whole numbers."""

    least: int
    most: int | None

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {self.least}"
        if self.least == self.most:
            return str(self.most)
        return f"between {self.least} and {self.most}" if self.least else f"at most {self.most}"

    def of(self, noun: str) -> str:
        return f"{self} {noun}{'' if (self.most or self.least) == 1 else 's'}"

    def allows(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)


class Present(NamedTuple):
    """`present`, or `absent`."""

    negated: bool = False

    def __str__(self) -> str:
        return "absent" if self.negated else "present"


class Equals(NamedTuple):
    """`is V`, `is one of …`, or their negations."""

    values: tuple[Value, ...]
    negated: bool = False
    ignore_case: bool = False

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.values)) + (" ignoring case" if self.ignore_case else "")
        if len(self.values) > 1:
            return f"is {'not ' if self.negated else ''}one of {listed}"
        if self.negated:
            return f"is not {listed}"
        return f"{'equals' if KEYWORD_AFTER_IS.match(listed) else 'is'} {listed}"


class Contains(NamedTuple):
    """`contains V`, or its negation."""

    # None stands for any UUID.
    value: Value | None
    negated: bool = False
    ignore_case: bool = False

    def __str__(self) -> str:
        verb = "does not contain" if self.negated else "contains"
        return f"{verb} {self.value or 'a UUID'}{' ignoring case' if self.ignore_case else ''}"


class Matches(NamedTuple):
    """`matches /pattern/`, or its negation."""

    # With its slashes and flags.
    pattern: str
    negated: bool = False

    def __str__(self) -> str:
        return f"{'does not match' if self.negated else 'matches'} {self.pattern}"


class Compares(NamedTuple):
    """A bound on a number: `<= 100`."""

    sign: str
    bound: Decimal

    def __str__(self) -> str:
        return f"{self.sign} {self.bound}"


class Between(NamedTuple):
    """A range of numbers, ends included."""

    least: Decimal
    most: Decimal

    def __str__(self) -> str:
        return f"is between {self.least} and {self.most}"


class Near(NamedTuple):
    """A number with a tolerance."""

    tolerance: Decimal
    target: Decimal

    def __str__(self) -> str:
        return f"is within {self.tolerance} of {self.target}"


class HasItems(NamedTuple):
    """The length of a list."""

    size: Count

    def __str__(self) -> str:
        return f"has {self.size.of('item')}"


class HasKeys(NamedTuple):
    """The keys that an object must have."""

    keys: tuple[FieldPath, ...]

    def __str__(self) -> str:
        return f"has keys {', '.join(map(path_as_written, self.keys))}"


class IsJson(NamedTuple):
    """Text that parses as JSON."""

    def __str__(self) -> str:
        return "is valid JSON"


class Timed(NamedTuple):
    """A time before, after, on or near another."""

    relation: Literal["within", "before", "after", "on"]
    # As written: what it means depends on the case's clock.
    when: str
    duration: str = ""

    def __str__(self) -> str:
        distance = f" {self.duration} of" if self.duration else ""
        return f"is {self.relation}{distance} {self.when}"


class ComesFrom(NamedTuple):
    """A value that was taken from a tool's result."""

    tool: str
    path: FieldPath

    def __str__(self) -> str:
        return f"comes from {tool_name(self.tool)} {path_as_written(self.path)}"


class Grounded(NamedTuple):
    """A value that the model was given, and did not make up."""

    def __str__(self) -> str:
        return "is grounded"


Condition = (
    Present
    | Equals
    | Contains
    | Matches
    | Compares
    | Between
    | Near
    | HasItems
    | HasKeys
    | IsJson
    | Timed
    | ComesFrom
    | Grounded
)


class Clause(NamedTuple):
    """A condition on the value at a path."""

    # Empty for the reply as a whole.
    path: FieldPath
    condition: Condition

    def __str__(self) -> str:
        return (
            f"{path_as_written(self.path)} {self.condition}" if self.path else str(self.condition)
        )

    @property
    def is_negative(self) -> bool:
        return getattr(self.condition, "negated", False)

    @property
    def needs_every(self) -> bool:
        return self.is_negative or isinstance(self.condition, ComesFrom | Grounded)
