"""`python:` rules: a person's own function, run where it cannot stall or outlive a trial."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from harness.core.errors import HarnessError, MockError, did_you_mean
from harness.core.suite import Suite
from harness.core.user_code import call_in_thread, describe_crash, load_module
from harness.mocking import ToolError

# A handler asks for any of these by naming its arguments so.
ARGUMENTS = ("params", "state", "now", "new_id", "tool")


class Handler:
    """The function that a `python: file.py:function` rule names, loaded and checked."""

    def __init__(self, suite: Suite, reference: str) -> None:
        """Raises HarnessError where the file, the function or its arguments are wrong."""
        file, _, name = reference.rpartition(":")
        if not file or not name:
            raise HarnessError(f"{reference} names no function.", mend="Write file.py:function.")
        if not suite.may_run_code:
            raise HarnessError(f"{reference} is not run from a saved copy of the suite.")
        namespace = vars(load_module(suite.locate(file)))
        if not callable(namespace.get(name)):
            own = (key for key, value in namespace.items() if _is_defined_in(namespace, value))
            raise HarnessError(f"{file} has no function {name}.", mend=did_you_mean(name, own))
        self._function: Callable[..., Any] = namespace[name]
        self._arguments = _arguments_of(self._function, name)
        self._name = name

    async def run(self, offered: Mapping[str, Any], seconds: float) -> Any:
        """Its return value. Raises ToolError where it does, and else MockError."""
        call = partial(self._function, **{name: offered[name] for name in self._arguments})
        with call_in_thread(partial(self._work, call, seconds)) as outcome:
            try:
                return await asyncio.wait_for(asyncio.wrap_future(outcome), seconds)
            except TimeoutError:
                raise MockError(f"{self._name} gave no answer within {seconds:g} s") from None

    def _work(self, call: Callable[[], Any], seconds: float) -> Any:
        try:
            result = call()
            if inspect.isawaitable(result):
                # On a loop of its own, a handler that blocks holds up no other trial.
                return asyncio.run(_within(seconds + 1, result))
        except ToolError:
            raise
        except BaseException as error:
            raise MockError(f"{self._name} crashed: {describe_crash(error)}") from None
        return result


async def _within(seconds: float, work: Awaitable[Any]) -> Any:
    # Unlike wait_for, this leaves no second task behind when the thread is stopped.
    async with asyncio.timeout(seconds):
        return await work


def _is_defined_in(namespace: dict[str, Any], value: Any) -> bool:
    return inspect.isfunction(value) and value.__module__ == namespace["__name__"]


def _arguments_of(function: Callable[..., Any], name: str) -> list[str]:
    wanted = []
    for argument in inspect.signature(function).parameters.values():
        if argument.kind is argument.VAR_KEYWORD:
            return list(ARGUMENTS)
        if argument.name in ARGUMENTS:
            wanted.append(argument.name)
        elif argument.default is argument.empty:
            raise HarnessError(
                f"{name} has the argument {argument.name}, which a handler is not given.",
                mend=f"Name its arguments from these: {', '.join(ARGUMENTS)}.",
            )
    return wanted
