"""Each trial as the page shows it: messages and calls in order, with verdicts beside calls."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from harness.core.files import to_json
from harness.core.results import TrialResult, Verdict
from harness.core.suite import Case
from harness.core.text import plural, printable
from harness.core.trace import Reply, Trace
from harness.reporting.trial_view import GradedCall, TrialEvent, telling_evidence, view_trial
from harness.reporting.wording import shortened
from harness.reporting.written_files import WrittenFile
from harness.results.graded_run import GradedRun
from harness.results.rates import by_model_and_case

_LONGEST_TEXT = 20_000
_MOST_PARAMS = 100
_DEEPEST_PATH = 6

Json = dict[str, Any]


# Sentences, paths and many values recur in every trial.
@lru_cache(maxsize=1024)
def visible(text: str, most: int = _LONGEST_TEXT) -> str:
    """Text cut to length, with its control codes escaped."""
    return printable(shortened(text, most))


def conversations_by_case(graded: GradedRun, batches: Iterable[list[str]]) -> Iterator[list[Json]]:
    """The trials of one batch of cases at a time, so that memory never holds every trace."""
    grouped = by_model_and_case(graded.summary.trials)

    def of_case(name: str) -> Json:
        case = graded.cases.get(name)
        return {
            "expected": visible(case.expected_output or "") if case else "",
            "trials": [
                [_trial(trial, graded.trace(trial), case) for trial in grouped[label].get(name, ())]
                for label in graded.summary.models
            ],
        }

    return (list(map(of_case, names)) for names in batches)


def _trial(trial: TrialResult, trace: Trace, case: Case | None) -> Json:
    view = view_trial(trial, trace, case)
    return {
        "sample": trial.sample,
        "status": trial.status,
        "reason": visible(view.reason or ""),
        "notes": list(map(visible, view.notes)),
        "spent": " · ".join(view.spent),
        "events": list(map(_event, view.events)),
        "verdicts": list(map(_verdict, view.verdicts)),
    }


def _event(event: TrialEvent) -> Json:
    if isinstance(event, GradedCall):
        return _call(event)
    kind = {Reply: "reply", WrittenFile: "file"}.get(type(event), "user")
    return {"kind": kind, "text": visible(event.text)}


def _verdict(verdict: Verdict) -> Json:
    return {
        "status": verdict.status,
        "text": visible(verdict.text) + (" (judged by a model)" if verdict.judged else ""),
        "evidence": visible(telling_evidence(verdict)),
    }


def _call(graded: GradedCall) -> Json:
    call = graded.call
    return {
        "kind": "call",
        "tool": visible(call.tool, 200),
        "params": _params(call.params, graded.wrong),
        "answer": visible(call.answer) if call.is_answered else None,
        "isMadeUp": bool(call.made_up),
        "fault": "invalid call" if call.invalid else call.error is not None and "tool error",
        "verdicts": list(map(_verdict, graded.verdicts)),
    }


def _params(params: Any, blamed: list[str]) -> list[tuple[str, str | None, bool]]:
    """Each value's path, its JSON, and whether a verdict blames it. None: it was not sent.

    The values are text already, since JavaScript would round a large integer.
    """
    leaves = list(_leaves(params, ())) if params != {} else []
    wrong, missing = set(), []
    for field in dict.fromkeys(blamed):
        steps = _steps(field)
        found = {path for path, _ in leaves if _leads_to(steps, path)}
        wrong |= found
        missing += [] if found else [(visible(".".join(steps)), None, True)]
    rows: list[tuple[str, str | None, bool]] = [
        (visible(".".join(path), 200) or "arguments", visible(to_json(value)), path in wrong)
        for index, (path, value) in enumerate(leaves)
        if index < _MOST_PARAMS or path in wrong
    ]
    if rest := len(leaves) - len(rows):
        rows.append(("…", plural(rest, "more value"), False))
    return [*rows, *missing]


def _leads_to(steps: list[str], path: tuple[str, ...]) -> bool:
    """Whether one path holds the other: a verdict may name a whole list, or a part of a value."""
    parts = [part for key in path for part in _steps(key)]
    return all(step in ("*", part) for step, part in zip(steps, parts, strict=False))


def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path) or [""]


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not value or not isinstance(value, dict | list) or len(path) == _DEEPEST_PATH:
        yield path, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(item, (*path, str(key)))
