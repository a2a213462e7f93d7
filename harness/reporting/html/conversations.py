"""Each trial as the page shows it: messages and calls in order, with verdicts beside calls."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from harness.assertions.checks.showing import read_by
from harness.core.files import to_json
from harness.core.results import TrialResult, Verdict
from harness.core.suite import Case
from harness.core.text import plural, printable
from harness.core.trace import Effects, Reply, Trace
from harness.reporting.movement import Movement
from harness.reporting.trial_view import (
    GradedCall,
    TrialEvent,
    WrittenFile,
    telling_evidence,
    view_trial,
)
from harness.reporting.wording import read_as, shortened
from harness.results.graded_run import GradedRun
from harness.results.rates import by_model_and_case

_LONGEST_TEXT = 20_000
_MOST_PARAMS = 100
_DEEPEST_PATH = 6
_REPLACED = "Not counted: the gate sampled this case again, and went by the fresh trials."
_WHY_MADE_UP = {"no_mock": "no mock", "no_data": "no mock", "no_recording": "no recording"}

Json = dict[str, Any]


# Sentences, paths and many values recur in every trial.
@lru_cache(maxsize=1024)
def visible(text: str, most: int = _LONGEST_TEXT) -> str:
    """Text cut to length, with its control codes escaped."""
    return printable(shortened(text, most))


def conversations_by_case(
    graded: GradedRun, batches: Iterable[list[str]], movement: Movement | None = None
) -> Iterator[list[Json]]:
    """The trials of one batch of cases at a time, so that memory never holds every trace."""
    grouped = by_model_and_case(graded.summary.trials)

    def of_cell(label: str, name: str) -> list[Json]:
        replaced = movement.replaced(label, name) if movement else []
        return [
            _trial(trial, graded.trace(trial), graded.cases.get(name), is_replaced)
            for is_replaced, trials in ((True, replaced), (False, grouped[label].get(name, [])))
            for trial in trials
        ]

    def of_case(name: str) -> Json:
        case = graded.cases.get(name)
        return {
            "expected": visible(case.expected_output or "") if case else "",
            "trials": [of_cell(label, name) for label in graded.summary.models],
        }

    return (list(map(of_case, names)) for names in batches)


def _trial(trial: TrialResult, trace: Trace, case: Case | None, is_replaced: bool) -> Json:
    view = view_trial(trial, trace, case)
    return {
        "sample": trial.sample,
        "status": trial.status,
        "reason": visible(view.reason or ""),
        "notes": list(map(visible, [_REPLACED, *view.notes] if is_replaced else view.notes)),
        "isReplaced": is_replaced,
        "spent": " · ".join(view.spent),
        "events": list(map(_event, view.events)),
        "verdicts": list(map(_verdict, view.verdicts)),
    }


def _event(event: TrialEvent) -> Json:
    if isinstance(event, GradedCall):
        return _call(event)
    if isinstance(event, WrittenFile):
        parts = {"path": event.path, "change": event.change, "text": event.content}
        return {"kind": "file"} | {key: visible(text) for key, text in parts.items()}
    return {"kind": "reply" if isinstance(event, Reply) else "user", "text": visible(event.text)}


def _verdict(verdict: Verdict) -> Json:
    return {
        "status": verdict.status,
        "text": visible(verdict.text) + (" (judged by a model)" if verdict.judged else ""),
        "evidence": visible(verdict.evidence if verdict.reading else telling_evidence(verdict)),
        "reading": visible(read_as(verdict.reading)) if verdict.reading else "",
    }


def _call(graded: GradedCall) -> Json:
    call = graded.call
    return {
        "kind": "call",
        "tool": visible(call.tool, 200),
        "params": _params(_sent(graded), graded.wrong),
        "via": call.via and visible(call.via, 200),
        "effects": _effects(call.effects, read_by(call)) if call.effects else [],
        "answer": visible(call.answer) if call.is_answered else None,
        "madeUp": call.made_up and f"answer made up: {_WHY_MADE_UP[call.made_up]}",
        "fault": "invalid call" if call.invalid else call.error is not None and "tool error",
        "verdicts": list(map(_verdict, graded.verdicts)),
    }


def _sent(graded: GradedCall) -> Any:
    """A program's `argv` repeats its `args` word by word, so it is shown only where it failed."""
    params = graded.call.params
    is_program = graded.call.via and isinstance(params, dict) and "args" in params
    if not is_program or any(_steps(path)[0] == "argv" for path in graded.wrong):
        return params
    return {key: value for key, value in params.items() if key != "argv"}


def _effects(effects: Effects, reads: list[str]) -> list[tuple[str, str]]:
    parts = {
        "Ran": [shlex.join(words) for words in effects.commands],
        "Read": reads,
        "Wrote": effects.wrote,
        "Made and removed": effects.temporary,
        "No mock for": effects.missing,
        "May also have run": effects.unlogged,
    }
    return [(title, visible("\n".join(lines))) for title, lines in parts.items() if lines]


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
