"""From a sentence to its one meaning in a case, given the tools, the state and the clock."""

from contextlib import suppress

from harness.assertions.clause_validator import ClauseValidator
from harness.assertions.doubts import doubt
from harness.assertions.folder_validator import (
    check_folder_statements,
    is_about_own_tool,
    with_trial_paths,
)
from harness.assertions.grammar.completions import completed
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.parser import Parser, not_a_form, parses
from harness.assertions.preferences import preferred
from harness.assertions.syntax import conditions, english, folder, nodes, windows
from harness.assertions.syntax.conditions import Clause
from harness.assertions.syntax.logic import clauses_of, references_in, splits_element
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError, statements_of
from harness.assertions.syntax.reading import explain
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.assertions.tool_names import ToolNames
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case, Suite

NO_NAMES = Vocabulary()
_NAMED_FILE = lazy_regex(r"(?:[Tt]he )?(?:(?:output|original|input) )?(?:file )?(?=\S+\.[a-z]+ )")


class _AmbiguousError(InvalidAssertionError):
    """A sentence with two valid readings."""


class _DoubtfulError(InvalidAssertionError):
    """A reading that `doubts` does not rely on."""


class AssertionValidator:
    """Reads sentences, and refuses those that have no valid reading, or two."""

    def __init__(self, suite: Suite, case: Case, names: ToolNames, parser: Parser) -> None:
        self.suite = suite
        self.case = case
        self.names = names
        self.vocabulary = parser.vocabulary
        self._parses = parser.parses
        self.clock = windows.Clock.of(case)
        self._clauses = ClauseValidator(suite, case, names, self.vocabulary, self.clock)

    def read(self, sentence: str) -> Assertion:
        """Raises InvalidAssertionError."""
        return completed(self._read(sentence), sentence, self.vocabulary)

    def _read(self, sentence: str) -> Assertion:
        candidates = []
        try:
            parsed = self._parses(sentence)
            if (moved := self.suite.trial_path(sentence, self.case)) != sentence and any(
                is_about_own_tool(one, self.suite) for one in parsed
            ):
                parsed = self._parses(moved)
            candidates = [with_trial_paths(one, self.suite, self.case) for one in parsed]
            return self._heeding_verbs(self._chosen(candidates, sentence), sentence)
        except InvalidAssertionError as error:
            # A reading that fits no field may have taken the tool's description for one.
            is_unfit = not isinstance(error, _AmbiguousError) and any(
                tool not in sentence for one in candidates for tool in nodes.tools_of(one)
            )
            if (error.is_prose or is_unfit) and (found := self._with_described_tools(sentence)):
                return found
            if error.is_prose and not error.mend:
                error.mend = self._as_of_a_file(sentence)
            is_misnamed = error.is_prose and not candidates
            raise (self._misnamed(sentence) if is_misnamed else None) or error from None

    def _valid(self, candidates: list[Assertion], sentence: str) -> list[Assertion]:
        fitting, errors = [], []
        for candidate in candidates:
            try:
                self._check(candidate, sentence)
                fitting.append(candidate)
            except InvalidAssertionError as error:
                errors.append(error)
        if not fitting:
            # One that knows a mend has understood more than "`file` is not a tool" has.
            alike = (one for one in errors if one.mend and one.is_prose == errors[0].is_prose)
            raise next(alike, errors[0])
        return fitting

    def _chosen(self, candidates: list[Assertion], sentence: str) -> Assertion:
        fitting = self._valid(candidates, sentence)
        fitting = preferred(fitting) if len(fitting) > 1 else fitting
        readings = {explain(one, self.clock): one for one in fitting} if len(fitting) > 1 else {}
        if len(readings) > 1:
            first, second, *_ = readings
            raise _AmbiguousError(
                "it can be read in two ways.",
                f"Either {first}.\n  Or {second}.\n  Split it, or put its values in quotes.",
            )
        return fitting[0]

    def _heeding_verbs(self, assertion: Assertion, sentence: str) -> Assertion:
        """Where only a field showed the tool, a verb may show that another was meant."""
        if self.vocabulary.tools and any(
            tool not in sentence for tool in nodes.tools_of(assertion)
        ):
            from harness.assertions.grammar.described_readings import heeds_verbs

            cursor = self._describing(sentence)
            is_named = any(map(english.is_identifier, cursor.distinct_words))
            if not (is_named or heeds_verbs(assertion, cursor)):
                raise not_a_form()
        return assertion

    def _describing(self, sentence: str) -> Cursor:
        from harness.assertions.syntax.glossary import glossary

        cursor = Cursor(sentence, self.vocabulary)
        # What a skill does with files has sentences of its own, and much of the rest is prose.
        builtin = {tool.name for tool in self.suite.builtin_tools}
        words = glossary(self.vocabulary, cursor.distinct_words)
        cursor.glossary = [one for one in words if one.tool not in builtin]
        return cursor

    def _with_described_tools(self, sentence: str) -> Assertion | None:
        """The reading of a sentence that describes its tools, if it surely has one."""
        if not (self.vocabulary.tools and (cursor := self._describing(sentence)).glossary):
            return None
        from harness.assertions.grammar.described_readings import trusted

        try:
            valid = self._valid(parses(sentence, self.vocabulary, cursor.glossary), sentence)
            found = trusted(preferred(valid), cursor)
            return self._chosen(found, sentence) if found else None
        except _DoubtfulError:
            raise
        except InvalidAssertionError:
            # Any other reason may be about a tool that was never meant.
            return None

    def _as_of_a_file(self, sentence: str) -> str | None:
        """Advice for `out.json is valid JSON`. Prose also says such things of code in a reply."""
        if not (self.suite.builtins_for(self.case) and (opening := _NAMED_FILE.match(sentence))):
            return None
        reworded = f"file {sentence[opening.end() :]}"
        with suppress(InvalidAssertionError):
            self._chosen(self._parses(reworded), reworded)
            return f"For a file that it leaves, write: {reworded}\n  Else start it with `judge:`."
        return None

    def _misnamed(self, sentence: str) -> InvalidAssertionError | None:
        """The slip in a sentence that would be valid if only its names were right."""
        if self.vocabulary.tools is None:
            return None
        with suppress(InvalidAssertionError):
            for candidate in parses(sentence, NO_NAMES)[:1]:
                try:
                    self._check(candidate, sentence)
                except InvalidAssertionError as error:
                    return None if error.is_prose else error
        return None

    def _check(self, assertion: Assertion, sentence: str) -> None:
        check_folder_statements(assertion, self.suite, self.case)
        for name in nodes.tools_of(assertion):
            self.names.check(name, sentence, self.vocabulary.tools)
        statements = list(statements_of(assertion))
        for statement in statements:
            self._check_statement(statement, sentence)
        for statement in (
            [assertion, *statements] if isinstance(assertion, nodes.If) else statements
        ):
            if mend := doubt(statement, sentence, self.vocabulary):
                raise _DoubtfulError(
                    "it may mean something other than its nearest check.", mend, is_prose=True
                )

    def _check_statement(self, statement: Assertion, sentence: str) -> None:
        is_ban = isinstance(statement, nodes.Called) and not statement.times.least
        for calls in nodes.selections_of(statement):
            self._clauses.check_predicate(calls.where, () if calls.others else calls.tools, is_ban)
            if self.vocabulary.tools is None and (
                is_ban or getattr(statement, "needs_call", True) is False
            ):
                for tool in calls.tools:
                    self.names.check_unused(tool)
        if self.vocabulary.tools is None and not isinstance(statement, nodes.Fields | nodes.Total):
            for calls in nodes.selections_of(statement):
                for tool in () if calls.where else calls.tools:
                    self.names.check_used(tool, sentence)
        match statement:
            case nodes.Called(_, conditions.Count(0, None)):
                raise InvalidAssertionError("it could never fail.", "Give a count that can.")
            case nodes.Fields(calls, predicate):
                if splits_element(calls.where, predicate):
                    raise InvalidAssertionError(
                        "its two halves may be about one element of a list, or about any two.",
                        "Name the element, as in `the item with sku A has quantity 2`.",
                        is_prose=True,
                    )
                if calls.where and any(map(_is_about_series, clauses_of(predicate))):
                    raise InvalidAssertionError(
                        "it compares calls with each other, but only some of a tool's calls.",
                        "Say it of all the calls to the tool, or use a `python:` check.",
                        is_prose=True,
                    )
                self._clauses.check_predicate(predicate, () if calls.others else calls.tools, False)
            case nodes.Document(subject, predicate):
                for clause in clauses_of(predicate):
                    self._clauses.check_in_document(clause, subject)
            case folder.FileMeets(_, predicate):
                for clause in clauses_of(predicate):
                    self._clauses.check_in_document(clause, "response")
            case nodes.AllValid() if self.vocabulary.tools is None:
                raise InvalidAssertionError(
                    "it needs the tools' schemas, and the suite declares no tools.",
                    "Add `tools` to the suite.",
                )


def forerunners(sentence: str) -> tuple[str, ...]:
    """The tools whose call a sentence wants before another's, as far as it shows by itself."""
    try:
        statements = list(statements_of(parses(sentence, NO_NAMES)[0]))
    except InvalidAssertionError:
        return ()
    found: list[str] = []
    for one in statements:
        if isinstance(one, nodes.InOrder):
            found += one.chain[0].tools
        elif isinstance(one, nodes.Called) and one.calls.before and not one.times.least:
            found += one.calls.before.tools
        elif isinstance(one, nodes.Fields):
            references = references_in(one.predicate)
            found += [
                other.tool
                for other in references
                if other.tool and other.source in ("earlier", "result", "named")
            ]
    return tuple(found)


def _is_about_series(clause: Clause) -> bool:
    sources = {reference.source for reference in references_in(clause)}
    return isinstance(clause.condition, conditions.Overlaps) or bool(
        sources & {"previous", "others"}
    )
