"""What a sentence can ask of one value, and the predicates that are made of that."""

from decimal import Decimal
from typing import Literal, NamedTuple

from harness.assertions.syntax.values import Value
from harness.jsondata.paths import FieldPath

# First parts of a path that lead elsewhere than to a parameter. No sentence can spell them.
ANY_ARGUMENT = "<any argument>"
RESULT = "<result>"
TOOL_NAME = "<tool>"
# Paths that begin so lead to no one parameter.
OF_THE_CALL = (ANY_ARGUMENT, RESULT, TOOL_NAME)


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


SOME = Count(1, None)
NONE = Count(0, 0)
ONCE = Count(1, 1)


class Range(NamedTuple):
    """Bounds on a number. An open end is not itself in the range."""

    low: Decimal | None = None
    high: Decimal | None = None
    is_open: bool = False

    def __str__(self) -> str:
        if self.low is None:
            return f"{'below' if self.is_open else 'at most'} {self.high:f}"
        if self.high is None:
            return f"{'above' if self.is_open else 'at least'} {self.low:f}"
        return f"{self.low:f}" if self.is_exact else f"between {self.low:f} and {self.high:f}"

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def allows(self, number: Decimal) -> bool:
        if self.is_open and number in (self.low, self.high):
            return False
        return (self.low is None or self.low <= number) and (
            self.high is None or number <= self.high
        )

    def scaled(self, factor: Decimal | int) -> "Range":
        low, high = (end if end is None else end * factor for end in (self.low, self.high))
        return Range(high, low, self.is_open) if factor < 0 else Range(low, high, self.is_open)


class Reference(NamedTuple):
    """A value elsewhere in the trial: in the same call, or in another tool's calls or results."""

    # None for the same call.
    tool: str | None
    # Empty for any value in a result.
    path: FieldPath
    # "earlier" and "later" are the arguments of calls in such steps.
    # "previous" is those of the tool's call just before this one, and "others" of each before it.
    # "named" finds a result's key at any depth, for English such as "the id returned by T".
    source: Literal["arguments", "earlier", "later", "previous", "others", "result", "named"] = (
        "arguments"
    )
    # Just that one of the tool's calls: 1 is the first, and -1 the last.
    position: int | None = None
    # One number for each call or result, in place of its values.
    combined: Literal["sum", "count"] | None = None
    # A field that each value is multiplied by first.
    factor: FieldPath = ()
    # All of its values are to be found, and not just one.
    is_each: bool = False

    @property
    def is_result(self) -> bool:
        return self.source in ("result", "named")


class Is(NamedTuple):
    """A property that takes no operand: one of `kinds.KINDS`, or one of these."""

    # present: not null or "". filled: nor blank, [] or {}. grounded: the model was shown it.
    # repeated: as in an earlier call to the tool. constant: as in every call to the tool.
    # shared: as in every call to any tool that has the field. successful: the call got no error.
    # unfailed: the same, or the log keeps no answers. fruitless: a result that lists nothing.
    what: str


class Equals(NamedTuple):
    """Being a value, or one of several."""

    values: tuple[Value, ...]
    ignore_case: bool = False
    # The sentence named no field, so a prohibition covers the value within a longer text too.
    is_unnamed: bool = False


class SameItems(NamedTuple):
    """Being a list of just these values, in any order."""

    values: tuple[Value, ...]
    ignore_case: bool = False


class Contains(NamedTuple):
    """Holding a value, a kind of text (a name in `kinds.KINDS`), or a value from elsewhere."""

    value: Value | Reference | str
    where: Literal["anywhere", "start", "end", "heading"] = "anywhere"
    # None is the default: any case within text, and exact case at its ends and in a list.
    ignore_case: bool | None = None
    # Even a negative then leaves alone a longer word or number that has it inside.
    is_whole: bool = False


class Matches(NamedTuple):
    """Holding a match for a regular expression."""

    # With its slashes and flags.
    pattern: str
    # Where it was built from a description: that, as it follows `is`. It holds in every call.
    meaning: str = ""


class Inside(NamedTuple):
    """Being a path below a folder, once `..` is resolved."""

    folder: str


class Near(NamedTuple):
    """A number with a tolerance."""

    tolerance: Decimal
    target: Decimal


class Size(NamedTuple):
    """The length of a list or a text."""

    # item, character, word, sentence or line; or "length" for items or characters, as fits.
    unit: str
    size: Count
    # Other lists in the call, whose items count too.
    together_with: tuple[FieldPath, ...] = ()


class HasKeys(NamedTuple):
    """The keys that an object must have."""

    keys: tuple[FieldPath, ...]


TimeRelation = Literal["at", "on", "within", "before", "after", "from", "until"]


class Timed(NamedTuple):
    """A time in some relation to another. `from` and `until` include it."""

    relation: TimeRelation
    # As written: what it means depends on the case's clock.
    when: str
    duration: str = ""


class Compared(NamedTuple):
    """Being equal to a value elsewhere or, with `gap`, differing from it by that much."""

    other: Reference
    # This value less the other; in seconds for times.
    gap: Range | None = None
    # What is compared in place of the values: this one's length, their days, their ratio, or how
    # far apart they are on either side. With "plus" and "times", `gap` bounds the result.
    measure: Literal["length", "day", "percent", "ratio", "distance", "plus", "times"] | None = None


class MultipleOf(NamedTuple):
    """A number that this one divides."""

    step: Decimal


class Meets(NamedTuple):
    """Being an element whose own fields meet a predicate together."""

    predicate: "Predicate"


class Items(NamedTuple):
    """Being a list of which so many elements meet a predicate; with no count, the last does."""

    predicate: "Predicate"
    how_many: Count | None = None


class Recurs(NamedTuple):
    """Being at least the nth call to the tool with this value."""

    nth: int
    # With no other call between them.
    in_a_row: bool = False


class Overlaps(NamedTuple):
    """Starting a span, up to the field `end`, that overlaps one in an earlier call to the tool."""

    end: FieldPath


Condition = (
    Items
    | Recurs
    | Overlaps
    | Is
    | Equals
    | SameItems
    | Contains
    | Matches
    | Inside
    | Range
    | Near
    | Size
    | HasKeys
    | Timed
    | Compared
    | Meets
    | MultipleOf
)

PRESENT = Is("present")
FILLED = Is("filled")
GROUNDED = Is("grounded")
REPEATED = Is("repeated")
CONSTANT = Is("constant")
SHARED = Is("shared")
POSITIVE = Range(Decimal(0), None, True)
SUCCESSFUL = Is("successful")
UNFAILED = Is("unfailed")
FRUITLESS = Is("fruitless")
OF_ANSWER = (SUCCESSFUL, UNFAILED)


class Clause(NamedTuple):
    """A condition on the value at a path."""

    # Empty for the subject as a whole.
    path: FieldPath
    condition: Condition
    negated: bool = False
    # Which of the places under `*` must meet it, where the sentence says.
    # "every" also makes it a rule for every call, with or without a `*`.
    elements: Literal["every", "any"] | None = None

    @property
    def needs_every_element(self) -> bool:
        if self.elements or self.negated:
            return self.elements != "any"
        is_search = isinstance(self.condition, Contains) and self.condition.where == "anywhere"
        return not is_search and self.path[:1] != (ANY_ARGUMENT,)

    @property
    def is_of_answer(self) -> bool:
        """Whether it is about what the call got back."""
        return self.condition in OF_ANSWER or self.path[:1] == (RESULT,)

    @property
    def searches_text(self) -> bool:
        """Whether it looks for something in the subject as a whole."""
        condition = self.condition
        is_search = isinstance(condition, Contains) and condition.where in ("anywhere", "heading")
        return not self.path and (is_search or isinstance(condition, Matches))

    @property
    def forbids_text(self) -> bool:
        return self.negated and self.searches_text


class And(NamedTuple):
    """Predicates that all hold."""

    parts: tuple["Predicate", ...]


class Or(NamedTuple):
    """Predicates of which one or more hold."""

    parts: tuple["Predicate", ...]


Predicate = Clause | And | Or
