"""`python:` checks: people's own functions, from a trace to a verdict."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError, CheckResult, TraceView
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.core.errors import HarnessError, did_you_mean
from harness.core.results import Verdict
from harness.core.suite import Suite
from harness.core.text import clip
from harness.core.trace import Trace

# A check that always hangs would otherwise cost its whole time limit on every trial.
MAX_TIMEOUTS = 3


class PythonChecks:
    """The functions in a suite's `graders`, loaded when first needed."""

    def __init__(self, suite: Suite, *, may_run: bool) -> None:
        self._suite = suite
        self.may_run = may_run and suite.may_run_code
        self._timeouts: Counter[str] = Counter()

    @cached_property
    def _files(self) -> dict[str, list[str]] | InvalidAssertionError:
        """The files that define each check, or why one did not load: that is tried only once."""
        from harness.assertions.checks.python_calls import list_checks
        from harness.workers import pool, user_code

        files: dict[str, list[str]] = {}
        for path, file in {self._suite.locate(f): f for f in self._suite.graders}.items():
            try:
                names = pool.call(list_checks, path, seconds=user_code.DEFAULT_SECONDS)
            except HarnessError as error:
                mend = error.mend or (
                    "Mend that file, or its path in `graders`, which starts from the cases file."
                )
                return InvalidAssertionError(f"{error.where}: {error.what}", mend)
            except user_code.UserCodeError as error:
                return InvalidAssertionError(f"reading {file} {error}", "Mend that file.")
            for name in names:
                files.setdefault(name, []).append(file)
        return files

    def find(self, name: str) -> str:
        """The file that defines a check. Raises InvalidAssertionError."""
        if not self._suite.graders:
            raise InvalidAssertionError(
                "the suite has no `graders`.", f"List the file that defines {name}."
            )
        if isinstance(self._files, InvalidAssertionError):
            raise self._files
        if not (files := self._files.get(name)):
            mend = did_you_mean(name, self._files)
            raise InvalidAssertionError(f"no file in `graders` defines {name}.", mend)
        if len(files) > 1:
            raise InvalidAssertionError(f"{' and '.join(files)} each define {name}.", "Rename one.")
        return files[0]

    def run(self, name: str, view: TraceView) -> CheckResult:
        if not self.may_run:
            raise CannotGradeError(
                "Python that only a workspace names is never run. "
                "Name the cases file on the command line: harness grade RUN EVALS"
            )
        from harness.assertions.checks.python_calls import call_check
        from harness.workers import pool, user_code

        seconds = user_code.DEFAULT_SECONDS
        if self._timeouts[name] >= MAX_TIMEOUTS:
            raise CannotGradeError(
                f"{name} was not run: it gave no answer within {seconds:g} s "
                f"on {MAX_TIMEOUTS} other trials."
            )
        path = self._suite.locate(self.find(name))
        try:
            answer = pool.call(call_check, path, name, _narrowed(view), seconds=seconds)
        except user_code.UserCodeTimeoutError as error:
            self._timeouts[name] += 1
            raise CannotGradeError(f"{name} {error}.") from None
        except user_code.UserCodeError as error:
            raise CannotGradeError(f"{name} {error}") from None
        except HarnessError as error:
            raise CannotGradeError(f"{name} could not be run: {error}") from None
        return _outcome(name, answer, view)


def _narrowed(view: TraceView) -> Trace:
    trace = view.trace
    if view.turn is None:
        return trace
    calls = [view.calls[index] for index in view.indexes]
    messages = [one for part in view.exchanges[view.turn - 1 : view.turn] for one in part]
    return replace(trace, calls=calls, response=view.response, messages=messages, state=view.state)


def _outcome(name: str, answer: dict[str, Any], view: TraceView) -> CheckResult:
    match answer:
        case {"passed": passed}:
            reason = answer.get("reason", f"{name} returned {passed}") or f"{name} gave no reason"
            return CheckResult("pass" if passed else "fail", reason, "other")
        case {"verdict": verdict}:
            return CheckResult.of(Verdict.model_validate(verdict), view)
        case {"is_async": True}:
            raise CannotGradeError(f"{name} is async. Make it a plain function.")
    raise CannotGradeError(
        f"{name} returned {clip(answer['other'])}, not a bool, (bool, reason) or Verdict."
    )
