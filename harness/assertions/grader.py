"""From a case's sentences and a trace to verdicts. The one door into grading."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from harness.assertions.checks.dispatch import check
from harness.assertions.checks.python import PythonChecks
from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.folder_validator import folder_notes, known_files
from harness.assertions.grammar.parser import Parser
from harness.assertions.syntax import nodes
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError, tools_of, without_turn
from harness.assertions.syntax.reading import explain, is_open_to_doubt, looser_wording
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.assertions.syntax.windows import Clock
from harness.assertions.tool_names import ToolNames
from harness.assertions.validator import AssertionValidator
from harness.core.results import Verdict
from harness.core.spending import Price
from harness.core.suite import Case, Problem, Suite
from harness.core.text import clip, display_path, plural
from harness.core.trace import Trace
from harness.mocking.rules import collections_of
from harness.workers.cores import map_on_cores

NAMES_UNCHECKED = (
    "Tool names were not checked: the suite has no tools, prompt or script to check them against."
)


class _Invalid:
    """A sentence that can't be graded. Its mend is found only if someone is to read it."""

    def __init__(
        self, sentence: str, error: InvalidAssertionError, validator: AssertionValidator
    ) -> None:
        self._sentence = sentence
        self._error = error
        self._validator = validator

    @cached_property
    def suggestion(self) -> str | None:
        from harness.assertions.suggest import suggest

        return suggest(self._sentence, self._validator)

    def problem(
        self, where: str = "", case: str | None = None, suggestion: str | None = None
    ) -> Problem:
        mend = self._error.mend or (self.suggestion and f"Did you mean: {self.suggestion}")
        return Problem(
            where=where,
            what=f'"{clip(self._sentence, 200)}": {self._error.what}',
            mend=mend or "Reword it (see `harness check --forms`), or start it with `judge:`.",
            case=case,
            suggestion=suggestion,
            is_prose=self._error.is_prose,
        )


_Parsed = Assertion | _Invalid
_Attempt = Assertion | InvalidAssertionError


class _Context:
    """Cases with the same tools, clock, inputs and collections share what their sentences mean."""

    def __init__(self, validator: AssertionValidator) -> None:
        self.validator = validator
        self.readings: dict[str, _Parsed] = {}

    def attempt(self, sentence: str) -> _Attempt:
        try:
            return self.validator.read(sentence)
        except InvalidAssertionError as error:
            return error


class Grader:
    """Reads a suite's sentences once, and gives their verdicts on any trace."""

    def __init__(
        self,
        suite: Suite,
        *,
        logged_tools: Collection[str] = (),
        run_python: bool = True,
        judge_prose: bool = False,
    ) -> None:
        self._suite = suite
        self._names = ToolNames(suite, logged_tools)
        self._python = PythonChecks(suite, may_run=run_python)
        self._judge_prose = judge_prose
        self._contexts: dict[object, _Context] = {}
        self._parsers: dict[object, Parser] = {}

    @cached_property
    def notes(self) -> list[str]:
        """Things to say once."""
        undeclared = (case for case in self._suite.cases if self._suite.tools_for(case) is None)
        readings = (reading for case in undeclared for _, reading in self._read(case))
        assertions = (without_turn(one) for one in readings if not isinstance(one, _Invalid))
        names_tools = any(any(tools_of(assertion)) for assertion in assertions)
        notes = [NAMES_UNCHECKED] if names_tools and not self._names.can_check else []
        unlike = {(self._context_of(one), *one.expectations): one for one in self._suite.cases}
        for case in unlike.values():
            notes += folder_notes(self.assertions(case).values(), self._suite, case)
        return list(dict.fromkeys(notes))

    def problems(self, case: Case) -> list[Problem]:
        """Each sentence that is not understood, or does not fit the case's tools."""
        refused = [
            (position, reading)
            for position, (_, reading) in enumerate(self._read(case), 1)
            if isinstance(reading, _Invalid)
        ]
        file = f"{display_path(self._suite.path)}: " if refused and self._suite.path else ""
        return [
            refusal.problem(
                f"{file}case {case.name}, expectation {position}", case.name, refusal.suggestion
            )
            for position, refusal in refused
        ]

    def rubrics(self, case: Case) -> list[str]:
        """The sentences, as written, that need a judge."""
        return [
            sentence
            for sentence, reading in self._read(case)
            if not isinstance(reading, _Invalid) and isinstance(without_turn(reading), nodes.Rubric)
        ]

    def assertions(self, case: Case) -> dict[str, Assertion]:
        """The sentences that are understood, each as parsed."""
        return {text: one for text, one in self._read(case) if not isinstance(one, _Invalid)}

    def explanations(self, case: Case) -> dict[str, str]:
        """The sentences that are understood, each with what it is taken to mean."""
        clock = Clock.of(case)
        return {sentence: explain(one, clock) for sentence, one in self.assertions(case).items()}

    def grade(
        self,
        case: Case,
        trace: Trace,
        judged: Mapping[str, Verdict] | None = None,
        price: Price | None = None,
    ) -> list[Verdict]:
        """One verdict a sentence, in order. Never raises."""
        return list(self.verdicts(case, trace, judged or {}, price))

    def verdicts(
        self, case: Case, trace: Trace, judged: Mapping[str, Verdict], price: Price | None
    ) -> Iterator[Verdict]:
        """As `grade`, one at a time."""
        view = TraceView(self._suite, case, trace, price=price)
        for sentence, reading in self._read(case):
            try:
                verdict = self._verdict(sentence, reading, view, judged)
            except CannotGradeError as error:
                verdict = Verdict(text=sentence, status="error", evidence=str(error))
            except Exception as error:  # One sentence must not cost a run all its other results.
                evidence = f"it could not be graded: {type(error).__name__}: {clip(str(error))}"
                verdict = Verdict(text=sentence, status="error", evidence=evidence)
            yield verdict

    def _verdict(
        self, sentence: str, reading: _Parsed, view: TraceView, judged: Mapping[str, Verdict]
    ) -> Verdict:
        prefix = ""
        if isinstance(reading, nodes.InTurn):
            if reading.turn > (turns := view.turn_count) and None not in view.turns:
                evidence = (
                    f"expected a turn {reading.turn}, but the trial has {plural(turns, 'turn')}"
                )
                return Verdict(text=sentence, status="fail", evidence=evidence, pattern="other")
            prefix = f"turn {reading.turn}: "
            view, reading = view.in_turn(reading.turn), reading.assertion
        if isinstance(reading, _Invalid):
            problem = reading.problem()
            raise CannotGradeError(f"{problem.what} {' '.join(str(problem.advice).split())}")
        if isinstance(reading, nodes.Python):
            outcome = self._python.run(reading.name, view)
        elif isinstance(reading, nodes.Bfcl):
            outcome = _bfcl(reading, view)
        elif not isinstance(reading, nodes.Rubric):
            outcome = check(reading, view)
        elif sentence in judged:
            return judged[sentence].model_copy(update={"text": sentence, "judged": True})
        else:
            raise CannotGradeError("it needs a judge: pass --judge MODEL.")
        is_doubtful = outcome.status == "fail" and is_open_to_doubt(reading, len(view.indexes))
        meaning = explain(reading, view.clock) if is_doubtful else None
        # No wording makes up for a call that was never made.
        is_undone = outcome.pattern == "missing_call"
        if is_doubtful and not is_undone and (looser := looser_wording(reading)):
            outcome = outcome._replace(evidence=f"{outcome.evidence}. {looser}")
        return _shared_verdict(sentence, prefix, outcome, meaning)

    def _context_of(self, case: Case) -> object:
        # Equal times may have different offsets, and the offset is the case's zone.
        clock = case.now and case.now.isoformat(), case.timezone
        inputs = (*case.workdir, *case.files)
        # Mocks matter only for the collections that they keep.
        kept = frozenset(collections_of(self._suite, case) or ()) if case.mocks else None
        return _own_tools(case), clock, inputs, kept, *case.state

    def read_ahead(self, cases: Iterable[Case]) -> None:
        """Read the sentences of all these cases at once, which a large suite does on every core."""
        lists = dict.fromkeys((self._context(case), tuple(case.expectations)) for case in cases)
        pairs = dict.fromkeys((context, text) for context, texts in lists for text in texts)
        unread = [(context, text) for context, text in pairs if text not in context.readings]
        attempts = map_on_cores(lambda chunk: [one.attempt(text) for one, text in chunk], unread)
        for (context, sentence), attempt in zip(unread, attempts, strict=True):
            context.readings[sentence] = self._understand(sentence, attempt, context.validator)

    def _context(self, case: Case) -> _Context:
        key = self._context_of(case)
        if not (context := self._contexts.get(key)):
            context = self._contexts[key] = _Context(
                AssertionValidator(self._suite, case.model_copy(), self._names, self._parser(case))
            )
        return context

    def _parser(self, case: Case) -> Parser:
        files = known_files(self._suite, case)
        if (key := (_own_tools(case), files)) not in self._parsers:
            self._parsers[key] = Parser(Vocabulary(self._suite.tools_for(case), files))
        return self._parsers[key]

    def _read(self, case: Case) -> Iterator[tuple[str, _Parsed]]:
        """Each of its sentences, with what that means in this case."""
        context = self._context(case)
        readings = context.readings
        for sentence in case.expectations:
            if sentence not in readings:
                attempt = context.attempt(sentence)
                readings[sentence] = self._understand(sentence, attempt, context.validator)
            yield sentence, readings[sentence]

    def _understand(
        self, sentence: str, attempt: _Attempt, validator: AssertionValidator
    ) -> _Parsed:
        if isinstance(attempt, InvalidAssertionError):
            is_judged = self._judge_prose and attempt.is_prose and sentence.strip()
            return nodes.Rubric(sentence) if is_judged else _Invalid(sentence, attempt, validator)
        if isinstance(inner := without_turn(attempt), nodes.Python) and self._python.may_run:
            try:
                self._python.find(inner.name)
            except InvalidAssertionError as error:
                return _Invalid(sentence, error, validator)
        return attempt


def _own_tools(case: Case) -> tuple[int, ...] | None:
    """A key that cases share if they name one file of tools. Its context keeps them alive."""
    return None if case.tools is None else tuple(map(id, case.tools))


@lru_cache(maxsize=4096)
def _shared_verdict(sentence: str, prefix: str, found: CheckResult, reading: str | None) -> Verdict:
    """Most trials of a case fare alike, and their verdicts are most of a large run's memory."""
    return Verdict(
        text=sentence,
        status=found.status,
        evidence=prefix + found.evidence,
        pattern=found.pattern,
        tool=found.tool,
        field=found.field,
        call=found.call,
        marks=list(found.marks) or None,
        reading=reading,
    )


def _bfcl(assertion: nodes.Bfcl, view: TraceView) -> CheckResult:
    from harness.assertions.checks.bfcl import check as check_answer

    calls = [view.trace.calls[index] for index in view.indexes]
    verdict = check_answer(
        assertion.version, assertion.answer, calls, view.suite.tools_for(view.case)
    )
    return CheckResult.of(verdict, view)
