"""The part of a `python:` rule that runs in a worker process. It imports little, to start fast."""

import inspect
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, did_you_mean
from harness.jsondata.values import copy_json
from harness.mocking import ToolError
from harness.workers.user_code import awaited, load_module

# A handler asks for any of these by naming its arguments so.
ARGUMENTS = ("params", "state", "now", "new_id", "tool")


def check_handler(path: Path, file: str, name: str) -> None:
    """Raise HarnessError where the function or its arguments are wrong."""
    _arguments_of(_find(path, file, name), name)


def call_handler(
    path: Path, file: str, name: str, offered: dict[str, Any], ids: dict[str, int], seed: Any
) -> dict[str, Any]:
    """Its `result` or `error`, with the `ids` and any `state` as it left them."""
    function = _find(path, file, name)
    seeded_text = cache(lambda: json.dumps(seed, ensure_ascii=False))
    offered["new_id"] = lambda prefix="id": next_id(prefix, ids, seeded_text())
    given = {argument: offered[argument] for argument in _arguments_of(function, name)}
    outcome: dict[str, Any] = {"ids": ids}
    if "state" in given:
        # It shares its records with the seed.
        outcome["state"] = given["state"] = copy_json(given["state"])
    try:
        outcome["result"] = awaited(function(**given))
    except ToolError as error:
        outcome["error"] = str(error)
    try:
        return dict(copy_json(outcome))
    except (TypeError, ValueError, RecursionError) as error:
        raise shape_error(error) from None


def shape_error(cause: Exception) -> HarnessError:
    """The error for a handler's result or state that is not JSON of the right shape."""
    detail = str(cause).splitlines()[0]
    return HarnessError(f"its result must be JSON, and its state lists of records ({detail})")


def next_id(prefix: str, counts: dict[str, int], seeded_text: str) -> str:
    """Count on to the next id that the JSON of the seeded records does not hold."""
    while True:
        count = counts[prefix] = counts.get(prefix, 0) + 1
        if json.dumps(made := f"{prefix}-{count:03}", ensure_ascii=False) not in seeded_text:
            return made


def _find(path: Path, file: str, name: str) -> Callable[..., Any]:
    namespace = vars(load_module(path))
    function: Callable[..., Any] | None = namespace.get(name)
    if not callable(function):
        own = (key for key, value in namespace.items() if _is_defined_in(namespace, value))
        raise HarnessError(f"{file} has no function {name}.", mend=did_you_mean(name, own))
    return function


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
