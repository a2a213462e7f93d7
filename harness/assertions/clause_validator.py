"""Refusing the fields and values that a case could never have."""

from functools import cached_property

from harness.assertions.checks import patterns
from harness.assertions.grammar.literals import not_literal
from harness.assertions.grammar.parser import not_a_form
from harness.assertions.literal_validator import LiteralValidator
from harness.assertions.syntax import conditions, english, windows
from harness.assertions.syntax.conditions import ANY_ARGUMENT, Clause, Predicate, Reference
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.logic import chooses, clauses_of, conjuncts, mapped, references_in
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.values import Value, show_value
from harness.assertions.syntax.vocabulary import UNKNOWN, Field, Vocabulary
from harness.assertions.tool_names import ToolNames
from harness.core.errors import did_you_mean
from harness.core.suite import Case, Suite
from harness.jsondata.paths import dotted
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import NoValue, json_type
from harness.mocking.rules import collections_of


class ClauseValidator:
    """Checks what is asked of a call's fields, of the reply and of the state."""

    def __init__(
        self,
        suite: Suite,
        case: Case,
        names: ToolNames,
        vocabulary: Vocabulary,
        clock: windows.Clock,
    ) -> None:
        self.suite = suite
        self.case = case
        self.names = names
        self.vocabulary = vocabulary
        self.clock = clock
        self._literals = LiteralValidator(vocabulary, names)

    def check_predicate(
        self, predicate: Predicate | None, tools: tuple[str, ...], is_ban: bool
    ) -> None:
        """Of the calls to these tools. Raises InvalidAssertionError."""
        if predicate and _asks_twice(predicate):
            raise not_a_form()
        self._check_times(predicate)
        for clause in clauses_of(predicate):
            is_own = clause.path and not clause.path[0].startswith("<")
            if self.vocabulary.tools is None and self._is_no_field(clause):
                raise not_a_form()
            try:
                shapes = [
                    self.vocabulary.shape(one).at(clause.path, one) for one in tools if is_own
                ]
            except UnknownFieldError as error:
                is_word = len(clause.path) == 1 and english.is_plain(clause.path[0])
                is_prose = (
                    is_word and not error.is_certain and clause.path[0] in english.FUNCTION_WORDS
                )
                raise InvalidAssertionError(error.what, error.mend, is_prose=is_prose) from None
            field = Field(clause.path, shapes[0] if shapes else UNKNOWN, tools)
            self._check_clause(clause, field, is_denied=clause.negated != is_ban)
            # Some argument always holds what one of them does.
            if clause.path == (ANY_ARGUMENT,) and any(
                not one.tool for one in references_in(clause)
            ):
                raise not_a_form()

    def _is_no_field(self, clause: Clause) -> bool:
        """With no schema, `is called without T` would pass whatever else was called."""
        name = dotted(clause.path)
        is_absent = clause.negated and clause.condition == conditions.PRESENT
        return is_absent and "_" in name and name in self.names.logged

    def _check_times(self, predicate: Predicate | None) -> None:
        if predicate is None or isinstance(predicate, Clause):
            return
        is_either = isinstance(predicate, conditions.Or)
        parts = [one for one in predicate.parts if isinstance(one, Clause)]
        for path, negated in {(one.path, one.negated) for one in parts}:
            own = [one.condition for one in parts if (one.path, one.negated) == (path, negated)]
            timed = [one for one in own if isinstance(one, conditions.Timed)]
            windows.check_shared(timed)
            # Denied, alternatives are joined by `and`.
            if timed and (not negated or all(one.relation in ("at", "on") for one in timed)):
                are_alternatives = is_either != negated
                # `April 3 or 4`
                if are_alternatives and any(isinstance(one, conditions.Equals) for one in own):
                    raise not_a_form()
                windows.check_together(timed, self.clock, is_either=are_alternatives)
        for part in predicate.parts:
            self._check_times(part)

    def check_in_document(self, clause: Clause, subject: str) -> None:
        """Of the response or the state. Raises InvalidAssertionError."""
        condition = clause.condition
        is_of_calls = isinstance(condition, conditions.Is) and condition.what not in (
            *KINDS,
            "present",
            "filled",
        )
        if is_of_calls or (
            isinstance(condition, conditions.Compared) and subject == "response" and not clause.path
        ):
            raise not_a_form()
        if subject == "state" and self.vocabulary.files is not None and not self._collections:
            raise not_a_form()
        if subject == "state" and self._collections and clause.path[0] not in self._collections:
            name = clause.path[0]
            raise InvalidAssertionError(
                f"the state has no collection {name}.", did_you_mean(name, self._collections)
            )
        if (
            isinstance(condition, conditions.Equals)
            and not clause.path
            and any(one.is_bare and one.data is NoValue.MISSING for one in condition.values)
        ):
            raise not_literal(condition.values[0])
        sought = getattr(condition, "value", None)
        # In a skill's suite, even "The reply contains a risk table" is prose for a judge.
        is_phrase = isinstance(sought, Value) and sought.is_bare and " " in sought.source
        if sought and is_phrase and subject == "response" and self.suite.builtin_tools:
            raise not_literal(sought)
        self._check_clause(clause, Field(clause.path), is_denied=clause.negated)

    @cached_property
    def _collections(self) -> list[str]:
        """The names in the state; empty where a Python handler could add any."""
        return sorted(collections_of(self.suite, self.case) or ())

    def _check_clause(self, clause: Clause, field: Field, *, is_denied: bool) -> None:
        match clause.condition:
            case conditions.Equals(values, ignore_case) | conditions.SameItems(values, ignore_case):
                one = field.element if isinstance(clause.condition, conditions.SameItems) else field
                for value in values:
                    _check_enum(value, one, ignore_case)
                    _check_type(value, one)
                    self._literals.check(
                        value, one, is_denied, is_sought=False, is_listed=len(values) > 1
                    )
            case conditions.Contains(Value() as value, _, ignore_case):
                if value.texts == ("",):
                    raise InvalidAssertionError(
                        'all text contains "".', "Give the text to look for."
                    )
                if field.is_list:
                    _check_enum(value, field.element, bool(ignore_case))
                options = [str(one).casefold() for one in field.shape.enum or ()]
                if options and not any(
                    value.texts and value.texts[0].casefold() in one for one in options
                ):
                    _check_enum(value, field, ignore_case=True)
                if field.types and not field.types & {"string", "array"}:
                    raise _wrong_type(field, "holds no text")
                # `the tier named VIP costs 120` is about an element's fields.
                is_phrase = value.is_bare and " " in value.source and not value.source.istitle()
                is_figure = value.is_bare and value.source.endswith("%")
                if (is_phrase or is_figure) and field.is_list and field.element.shape.fields:
                    raise not_literal(value)
                self._literals.check(value, field, is_denied, is_sought=True)
            case conditions.Contains(Reference(str() as tool, path, "arguments")) if (
                other := self.vocabulary.field((tool,), path)
            ) and other.types == {"boolean"}:
                raise not_a_form()
            # A value always equals itself.
            case conditions.Compared(Reference(tool, path, "arguments", None), None) if (
                field.tools == (tool,) and path == field.path
            ):
                raise not_a_form()
            case conditions.Meets(inner):
                whole = mapped(inner, lambda one: one._replace(path=clause.path + one.path))
                self.check_predicate(whole, field.tools, is_denied)
            case conditions.Items(inner):
                under = (*clause.path, "*")
                whole = mapped(inner, lambda one: one._replace(path=under + one.path))
                self.check_predicate(whole, field.tools, is_denied)
            case conditions.Is(what) if (
                what in KINDS
                and KINDS[what].pattern
                and what != "number"
                and not field.may_be("string")
            ):
                raise _wrong_type(field, f"is never {KINDS[what].shown}", is_prose=True)
            case conditions.Matches(pattern):
                patterns.compiled(pattern)
            case conditions.Timed() as condition:
                name, is_number = english.last_name(field.path), field.types == {"number"}
                is_period = is_number and (english.names_period(field.path) or "year" in name)
                is_amount = is_number and (
                    not english.names_instant(field.path) or name[-1].endswith("s")
                )
                if is_period or is_amount or (field.types and name[-1:] == ("id",)):
                    raise _wrong_type(field, "holds no time", is_prose=not is_period)
                if is_denied and windows.is_bare_weekday(condition):
                    raise InvalidAssertionError(
                        f"{condition.when} may be the next one, or any.",
                        f"Write `a {condition.when}`, or the date.",
                    )
                windows.window(condition, self.clock)
            case conditions.Size(unit) if unit != "length" and not field.may_be(
                "array" if unit == "item" else "string"
            ):
                raise _wrong_type(field, f"has no {unit}s")
            case conditions.Compared(Reference(None, path, combined=None), measure=None):
                other = self.vocabulary.field(field.tools, path)
                # In `shipping is never expedited`, the last word is no value of that field.
                if other and _never_equal(field.types, other.types):
                    raise _wrong_type(field, f"is never equal to {dotted(path)}", is_prose=True)
            case conditions.Compared(Reference(str() as tool, path, "result")) if (
                self.vocabulary.tools
            ):
                try:
                    SchemaView.of(self.vocabulary.tools[tool].output_schema).at(
                        path, f"the result of {tool}"
                    )
                except UnknownFieldError as error:
                    raise InvalidAssertionError(error.what, error.mend) from None


def _check_enum(value: Value, field: Field, ignore_case: bool) -> None:
    allowed = field.shape.enum
    if allowed is None or any(value.matches(option, ignore_case) for option in allowed):
        return
    options = [option if isinstance(option, str) else show_value(option) for option in allowed]
    typed = value.texts[0] if value.texts else value.source
    is_quoted = typed in options
    raise InvalidAssertionError(
        f"{value.shown} is not in the enum of {dotted(field.path)}.",
        f"Did you mean {typed}, without quotes?" if is_quoted else did_you_mean(typed, options),
        is_prose=value.is_bare and english.is_judgement(typed),
    )


def _check_type(value: Value, field: Field) -> None:
    types = field.shape.types
    if types and not types & {json_type(value.data), "string" if value.texts else None}:
        raise _wrong_type(
            field,
            f"is never {value.shown}",
            is_prose=value.is_bare and value.data is NoValue.MISSING,
        )


def _never_equal(one: set[str], other: set[str]) -> bool:
    """Text can spell a number, but only a boolean equals a boolean, and an object an object."""
    return bool(one and other and one.isdisjoint(other) and (one | other) & {"boolean", "object"})


def _wrong_type(field: Field, consequence: str, *, is_prose: bool = False) -> InvalidAssertionError:
    types = " or ".join(sorted(field.shape.types))
    what = f"{dotted(field.path)} is of type {types}, so it {consequence}."
    return InvalidAssertionError(
        what, "Give a value or a condition that fits that type.", is_prose=is_prose
    )


def _asks_twice(predicate: Predicate) -> bool:
    """A field given a value and then another is the sign of a phrase read with the wrong field."""
    parts = [one for one in conjuncts(predicate) if isinstance(one, Clause)]
    wanted = [one for one in parts if not one.negated and not {"*", ANY_ARGUMENT} & {*one.path}]
    pinned = [one for one in wanted if isinstance(one.condition, conditions.Equals)]
    return any(
        isinstance(other.condition, conditions.Contains) and other.condition.where == "anywhere"
        for one in pinned
        for other in wanted
        if other.path == one.path and chooses(one)
    )
