"""The part of a `python:` check that runs in a worker process."""

from pathlib import Path
from types import CoroutineType
from typing import Any

from harness.core.results import Verdict
from harness.core.trace import Trace
from harness.workers.user_code import load_module


def list_checks(path: Path) -> list[str]:
    """The checks that a file defines. A name that it only imports is not one."""
    module = load_module(path)
    return [
        name
        for name, value in vars(module).items()
        if callable(value)
        and not name.startswith("_")
        and getattr(value, "__module__", None) in (module.__name__, "functools")
    ]


def call_check(path: Path, name: str, trace: Trace) -> dict[str, Any]:
    """What the check returned, as JSON: `passed` and any `reason`, a `verdict`, or else `other`."""
    answer = getattr(load_module(path), name)(trace)
    match answer:
        case bool():
            return {"passed": answer}
        case (bool() as passed, str() as reason):
            return {"passed": passed, "reason": reason}
        case Verdict():
            return {"verdict": answer.model_dump()}
        case CoroutineType():
            answer.close()
            return {"is_async": True}
    return {"other": repr(answer)}
