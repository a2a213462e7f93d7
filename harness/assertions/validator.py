"""Whether a parsed sentence fits its case: the tools, their schemas, the state and the clock."""

import re
from collections.abc import Iterator
from functools import cached_property

from harness.assertions.checks import patterns, times
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import Clause, ComesFrom, Contains, Equals, Matches, Timed
from harness.assertions.syntax.literals import is_one_token
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError, without_turn
from harness.assertions.syntax.values import Value, show_value
from harness.assertions.tool_names import ToolNames
from harness.core.errors import did_you_mean
from harness.core.suite import Case, Suite
from harness.core.text import clip
from harness.jsondata.paths import dotted
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import NoValue, json_type
from harness.mocking.rules import collections_of

_UNKNOWN = SchemaView.of(None)
_REMARK = re.compile(
    r" (?:\(|(?:[a-z]+ly|if|unless|when|whenever|where|while|but|except|because|since|before|after"
    r"|until|as|too|not|otherwise|depending|every|each|please)\b)"
)
# Words that are one value: the first is none by itself, or together they are a name.
_ONE_PHRASE = re.compile(
    r"(?i:in|on|off|to|not|no|very|under|at) \S+"
    r"|[^a-z ]\S*(?: (?:(?:of|the|d[aeiu]l?|l[ae]|v[ao]n) )*[^a-z ]\S*)+"
)


class AssertionValidator:
    """Finds the names, fields and values that a case could never have."""

    def __init__(self, suite: Suite, case: Case, names: ToolNames) -> None:
        self.suite = suite
        self.case = case
        self.names = names
        declared = suite.tools_for(case)
        self.tools = None if declared is None else {tool.name: tool for tool in declared}
        self._shapes: dict[str, SchemaView] = {}

    def check(self, assertion: Assertion, sentence: str) -> None:
        """Raises NotUnderstood."""
        assertion = without_turn(assertion)
        for name in tools_of(assertion):
            self.names.check(name, sentence, self.tools)
        try:
            self._check_parts(assertion)
        except UnknownFieldError as error:
            raise InvalidAssertionError(error.what, error.mend) from None

    def _check_parts(self, assertion: Assertion) -> None:
        match assertion:
            case nodes.Fields(tool, clauses):
                for clause in clauses:
                    self._check_clause(clause, self.shape(tool).at(clause.path, tool))
            case nodes.Called(tools, count, arguments):
                for tool in tools:
                    if self.tools is None and not count.least:
                        self.names.check_unused(tool)
                    self._check_arguments(tool, arguments, is_negative=not count.least)
            case nodes.Exactly(calls):
                for tool, arguments in calls:
                    self._check_arguments(tool, arguments, is_negative=False)
            case nodes.Document(subject, clauses):
                for clause in clauses:
                    if subject == "state":
                        self._check_collection(clause.path[0])
                    self._check_clause(clause, _UNKNOWN)
            case nodes.AllValid() if self.tools is None:
                raise InvalidAssertionError(
                    "it needs the tools' schemas, and the suite declares no tools.",
                    "Add `tools` to the suite.",
                )

    def shape(self, tool: str) -> SchemaView:
        if tool not in self._shapes:
            declared = (self.tools or {}).get(tool)
            self._shapes[tool] = SchemaView.of(declared.input_schema if declared else None)
        return self._shapes[tool]

    @cached_property
    def collections(self) -> list[str]:
        """The names in the state; empty where a Python handler could add any."""
        return sorted(collections_of(self.suite, self.case) or ())

    def _check_collection(self, name: str) -> None:
        if self.collections and name not in self.collections:
            raise InvalidAssertionError(
                f"the state has no collection {name}.", did_you_mean(name, self.collections)
            )

    def _check_arguments(
        self, tool: str, arguments: tuple[nodes.Argument, ...], *, is_negative: bool
    ) -> None:
        for path, value in arguments:
            shape = self.shape(tool).at(path, tool)
            _check_enum(value, shape, dotted(path))
            if is_negative:
                _check_type(value, shape, dotted(path))
                _check_literal(value, shape)

    def _check_clause(self, clause: Clause, shape: SchemaView) -> None:
        match clause.condition:
            case Equals(values, negated, ignore_case):
                for value in values:
                    _check_enum(value, shape, dotted(clause.path), ignore_case)
                    if negated:
                        _check_literal(value, shape)
                if len(values) > 1 and shape.enum is None:
                    _check_last_option(values)
            case Contains(Value() as value, negated, ignore_case):
                if shape.types - {"null"} == {"array"}:
                    shape = shape.elements
                    _check_enum(value, shape, dotted(clause.path), ignore_case)
                if negated:
                    # In the reply's text, true and null are words like any other.
                    _check_literal(
                        value if clause.path else value._replace(data=NoValue.MISSING), shape
                    )
            case Matches(pattern):
                patterns.compiled(pattern)
            case Timed() as condition:
                times.window(condition, self.case.now, self.case.timezone)
            case ComesFrom(tool, path) if self.tools:
                SchemaView.of(self.tools[tool].output_schema).at(path, f"the result of {tool}")


def tools_of(assertion: Assertion) -> Iterator[str]:
    """Each tool that an assertion names."""
    if isinstance(assertion, nodes.Fields):
        yield assertion.tool
        yield from (one.tool for _, one in assertion.clauses if isinstance(one, ComesFrom))
    elif isinstance(assertion, nodes.Exactly):
        yield from (call.tool for call in assertion.calls)
    else:
        yield from getattr(assertion, "tools", ())


def _check_enum(value: Value, shape: SchemaView, field: str, ignore_case: bool = False) -> None:
    allowed = shape.enum
    if allowed is None or any(value.matches(option, ignore_case) for option in allowed):
        return
    options = [option if isinstance(option, str) else show_value(option) for option in allowed]
    typed = value.texts[0] if value.texts else value.source
    is_quoted = typed in options
    raise InvalidAssertionError(
        f"{value.shown} is not in the enum of {field}.",
        f"Did you mean {typed}, without quotes?" if is_quoted else did_you_mean(typed, options),
    )


def _check_literal(value: Value, shape: SchemaView) -> None:
    """In a negative check, words that are meant as a judgement would always pass."""
    if not value.is_bare or value.data is not NoValue.MISSING:
        return
    text = value.texts[0]
    is_listed = " " not in text and any(value.matches(one, True) for one in shape.enum or ())
    if not is_listed and not (is_one_token(value) and any(map(str.isdigit, text))):
        raise InvalidAssertionError(
            f"read literally, the bare words {clip(text)} would let this pass almost always.",
            f"For that exact text, put it in quotes: {show_value(text)}. "
            "For a judgement, start the sentence with `judge:`.",
            is_prose=True,
        )


def _check_last_option(values: tuple[Value, ...]) -> None:
    """In `is one of a, b please`, a could pass the sentence while a remark hid behind b."""
    *others, last = values
    if not last.is_bare or last.source.startswith("`") or " " not in last.source:
        return
    is_like_the_others = all(one.source.count(" ") >= last.source.count(" ") for one in others)
    if _REMARK.search(last.source) or not (
        is_like_the_others or _ONE_PHRASE.fullmatch(last.source)
    ):
        raise InvalidAssertionError(
            f"{clip(last.source)} may be a value with a remark after it.",
            f"If it is one value, put it in quotes: {show_value(last.source)}. "
            "If not, drop the remark.",
            is_prose=True,
        )


def _check_type(value: Value, shape: SchemaView, field: str) -> None:
    types = shape.types
    if types and not types & {json_type(value.data), "string" if value.texts else None}:
        raise InvalidAssertionError(
            f"{field} is of type {' or '.join(sorted(types))}, so it is never {value.shown}.",
            f"For an element, write {field}.*={value}."
            if "array" in types
            else "Give such a value.",
        )
