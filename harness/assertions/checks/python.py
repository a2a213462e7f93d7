"""`python:` checks: people's own functions, from a trace to a verdict."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from types import CoroutineType
from typing import Any

from harness.assertions.checks.trace_view import Outcome, Scene, Undecided
from harness.assertions.syntax.nodes import NotUnderstood
from harness.core.errors import HarnessError, did_you_mean
from harness.core.results import Verdict
from harness.core.suite import Suite
from harness.core.text import clip
from harness.core.trace import Trace
from harness.core.user_code import crash, load_module

Check = Callable[[Trace], Any]

# A check that always hangs would otherwise cost its whole time limit on every trial.
MAX_TIMEOUTS = 3


class PythonChecks:
    def __init__(self, suite: Suite, *, may_run: bool) -> None:
        self._suite = suite
        self.may_run = may_run and suite.path is not None
        self._timeouts: Counter[str] = Counter()

    @cached_property
    def _functions(self) -> dict[str, dict[str, Check]]:
        """By name, and then by file. A name that a file only imports is not a check."""
        functions: dict[str, dict[str, Check]] = {}
        for file in self._suite.graders:
            try:
                with redirect_stdout(sys.stderr):
                    module = load_module(self._suite.locate(file))
            except HarnessError as error:
                mend = error.mend or (
                    "Mend that file, or its path in `graders`, which starts from the cases file."
                )
                raise NotUnderstood(f"{error.where}: {error.what}", mend) from None
            for name, value in vars(module).items():
                is_own = getattr(value, "__module__", None) in (module.__name__, "functools")
                if callable(value) and is_own and not name.startswith("_"):
                    functions.setdefault(name, {})[file] = value
        return functions

    def find(self, name: str) -> Check:
        """Raises NotUnderstood."""
        if not self._suite.graders:
            raise NotUnderstood(
                "the suite has no `graders`.", f"List the file that defines {name}."
            )
        by_file = self._functions.get(name)
        if not by_file:
            mend = did_you_mean(name, self._functions)
            raise NotUnderstood(f"no file in `graders` defines {name}.", mend)
        if len(set(by_file.values())) > 1:
            raise NotUnderstood(f"{' and '.join(by_file)} each define {name}.", "Rename one.")
        return next(iter(by_file.values()))

    def run(self, name: str, scene: Scene) -> Outcome:
        if not self.may_run:
            raise Undecided(
                "Python that only a workspace names is never run. "
                "Name the cases file on the command line: harness grade RUN EVALS"
            )
        from harness.core.user_code import DEFAULT_SECONDS, called_aside

        lateness = f"gave no answer within {DEFAULT_SECONDS:g} s"
        if self._timeouts[name] >= MAX_TIMEOUTS:
            raise Undecided(f"{name} was not run: it {lateness} on {MAX_TIMEOUTS} other trials.")
        call = partial(_answer, name, self.find(name), deepcopy(_narrowed(scene)))
        # Standard output may be carrying --json.
        with redirect_stdout(sys.stderr), called_aside(call) as answer:
            try:
                return _outcome(name, answer.result(DEFAULT_SECONDS), scene)
            except TimeoutError:
                self._timeouts[name] += 1
                raise Undecided(f"{name} {lateness}.") from None


def _answer(name: str, check: Check, trace: Trace) -> Any:
    try:
        return check(trace)
    except BaseException as error:  # sys.exit and pytest.fail are not Exceptions.
        raise Undecided(f"{name} crashed: {crash(error)}") from None


def _narrowed(scene: Scene) -> Trace:
    trace = scene.trace
    if scene.turn is None:
        return trace
    calls = [scene.calls[index] for index in scene.indexes]
    messages = [one for part in scene.exchanges[scene.turn - 1 : scene.turn] for one in part]
    return replace(
        trace, calls=calls, response=scene.response, messages=messages, state=scene.state
    )


def _outcome(name: str, answer: Any, scene: Scene) -> Outcome:
    match answer:
        case bool():
            return Outcome("pass" if answer else "fail", f"{name} returned {answer}", "other")
        case (bool() as passed, str() as reason):
            return _outcome(name, passed, scene)._replace(
                evidence=reason or f"{name} gave no reason"
            )
        case Verdict():
            return Outcome.of(answer, scene)
        case CoroutineType():
            answer.close()
            raise Undecided(f"{name} is async. Make it a plain function.")
    raise Undecided(f"{name} returned {clip(repr(answer))}, not a bool, (bool, reason) or Verdict.")
