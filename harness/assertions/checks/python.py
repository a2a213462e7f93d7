"""`python:` checks: people's own functions, from a trace to a verdict."""

from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from types import CoroutineType
from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.core.errors import HarnessError, did_you_mean
from harness.core.results import Verdict
from harness.core.suite import Suite
from harness.core.text import clip
from harness.core.trace import Trace
from harness.core.user_code import describe_crash, load_module

Check = Callable[[Trace], Any]

# A check that always hangs would otherwise cost its whole time limit on every trial.
MAX_TIMEOUTS = 3


class PythonChecks:
    """The functions in a suite's `graders`, loaded when first needed."""

    def __init__(self, suite: Suite, *, may_run: bool) -> None:
        self._suite = suite
        self.may_run = may_run and suite.may_run_code
        self._timeouts: Counter[str] = Counter()

    @cached_property
    def _functions(self) -> dict[str, dict[str, Check]]:
        """By name, and then by file. A name that a file only imports is not a check."""
        functions: dict[str, dict[str, Check]] = {}
        for file in self._suite.graders:
            try:
                module = load_module(self._suite.locate(file))
            except HarnessError as error:
                mend = error.mend or (
                    "Mend that file, or its path in `graders`, which starts from the cases file."
                )
                raise InvalidAssertionError(f"{error.where}: {error.what}", mend) from None
            for name, value in vars(module).items():
                is_own = getattr(value, "__module__", None) in (module.__name__, "functools")
                if callable(value) and is_own and not name.startswith("_"):
                    functions.setdefault(name, {})[file] = value
        return functions

    def find(self, name: str) -> Check:
        """Raises NotUnderstood."""
        if not self._suite.graders:
            raise InvalidAssertionError(
                "the suite has no `graders`.", f"List the file that defines {name}."
            )
        by_file = self._functions.get(name)
        if not by_file:
            mend = did_you_mean(name, self._functions)
            raise InvalidAssertionError(f"no file in `graders` defines {name}.", mend)
        if len(set(by_file.values())) > 1:
            raise InvalidAssertionError(
                f"{' and '.join(by_file)} each define {name}.", "Rename one."
            )
        return next(iter(by_file.values()))

    def run(self, name: str, view: TraceView) -> CheckResult:
        if not self.may_run:
            raise CannotGradeError(
                "Python that only a workspace names is never run. "
                "Name the cases file on the command line: harness grade RUN EVALS"
            )
        from harness.core.user_code import DEFAULT_SECONDS, call_in_thread

        lateness = f"gave no answer within {DEFAULT_SECONDS:g} s"
        if self._timeouts[name] >= MAX_TIMEOUTS:
            raise CannotGradeError(
                f"{name} was not run: it {lateness} on {MAX_TIMEOUTS} other trials."
            )
        call = partial(_answer, name, self.find(name), deepcopy(_narrowed(view)))
        with call_in_thread(call) as answer:
            try:
                return _outcome(name, answer.result(DEFAULT_SECONDS), view)
            except TimeoutError:
                self._timeouts[name] += 1
                raise CannotGradeError(f"{name} {lateness}.") from None


def _answer(name: str, check: Check, trace: Trace) -> Any:
    try:
        return check(trace)
    except BaseException as error:  # sys.exit and pytest.fail are not Exceptions.
        raise CannotGradeError(f"{name} crashed: {describe_crash(error)}") from None


def _narrowed(view: TraceView) -> Trace:
    trace = view.trace
    if view.turn is None:
        return trace
    calls = [view.calls[index] for index in view.indexes]
    messages = [one for part in view.exchanges[view.turn - 1 : view.turn] for one in part]
    return replace(trace, calls=calls, response=view.response, messages=messages, state=view.state)


def _outcome(name: str, answer: Any, view: TraceView) -> CheckResult:
    match answer:
        case bool():
            return CheckResult("pass" if answer else "fail", f"{name} returned {answer}", "other")
        case (bool() as passed, str() as reason):
            return _outcome(name, passed, view)._replace(
                evidence=reason or f"{name} gave no reason"
            )
        case Verdict():
            return CheckResult.of(answer, view)
        case CoroutineType():
            answer.close()
            raise CannotGradeError(f"{name} is async. Make it a plain function.")
    raise CannotGradeError(
        f"{name} returned {clip(repr(answer))}, not a bool, (bool, reason) or Verdict."
    )
