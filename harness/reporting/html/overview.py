"""What the page needs before any click: the models, the heat map and the kinds of failure."""

from statistics import fmean
from typing import Any

from harness.core.results import Summary, TrialResult
from harness.core.text import printable
from harness.reporting import wording
from harness.reporting.html.conversations import visible
from harness.reporting.html.trend import rate_of
from harness.reporting.movement import Movement, told
from harness.results import phrases
from harness.results.changes import LISTED, CaseChange
from harness.results.diagnosis import diagnose
from harness.results.graded_run import GradedRun
from harness.results.rates import Tally, by_model_and_case
from harness.results.saved_run import prompts_of
from harness.results.summary import (
    column_info,
    errors_of,
    failures_of,
    without_controls,
    worst_first,
)

_LONGEST_SEARCHED = 1000
# By whether the query should trigger the skill.
_TRIGGER_FAULTS: dict[bool | None, str] = {True: "missed", False: "wrong"}


def model_row(summary: Summary, label: str) -> dict[str, Any]:
    """A model's title, pass rate and cost of 100 trials."""
    info, cost = column_info(summary, label), _cost_of_100(summary, label)
    pairs = {gain.reference: gain.model for gain in summary.gains} | _controls(summary)
    return {
        "title": printable(phrases.column_title(label, info)),
        "detail": printable(wording.column_detail(label, info)),
        "scripted": info.scripted,
        "isControl": info.without_skill and label not in without_controls(summary).models,
        "partner": list(summary.models).index(pairs[label]) if label in pairs else None,
        "rate": rate_of(summary, label),
        "cost": cost,
        "money": wording.money(cost),
    }


def _controls(summary: Summary) -> dict[str, str]:
    return {gain.model: gain.reference for gain in summary.gains}


def totals_by_heading(summary: Summary) -> dict[str, list[str]]:
    """The figures that `run` prints and, where it ran without the skill too, the skill's gain."""
    gains = {
        gain.model: f"{gain.delta * 100:+.1f} ({phrases.points_interval(gain.interval)})"
        for gain in summary.gains
        if not summary.totals[gain.model].errors
    }
    column = [gains.get(label, wording.UNKNOWN) for label in summary.models]
    extra = {"Skill's gain in points (95% interval)": column} if gains else {}
    return wording.model_figures(summary) | extra


def _cost_of_100(summary: Summary, label: str) -> float | None:
    """Of graded trials only: one that broke off early would make its model look cheap."""
    costs = [t.cost_to_play for t in summary.trials if t.model == label and t.status != "error"]
    known = [cost for cost in costs if cost is not None]
    return 100 * fmean(known) if known and len(known) == len(costs) else None


def case_rows(graded: GradedRun, movement: Movement | None) -> list[dict[str, Any]]:
    """The heat map's rows. Lists throughout, so that no name becomes a JavaScript property."""
    summary = graded.summary
    grouped = by_model_and_case(summary.trials)
    ranks = {name: rank for rank, name in enumerate(worst_first(without_controls(summary)))}
    controls = _controls(summary)

    def cell(label: str, name: str) -> dict[str, Any] | None:
        if name not in summary.models[label]:
            return None
        unaided = grouped[controls[label]].get(name, []) if label in controls else []
        change = movement.change(label, name) if movement else None
        return _cell(summary.models[label][name].status, grouped[label][name], unaided, change)

    rows = []
    for name in summary.eval_names:
        case, info = graded.cases.get(name), summary.cases.get(name)
        trials = [trial for label in summary.models for trial in grouped[label].get(name, ())]
        texts = [
            case.prompt if case else "",
            *(verdict.text for trial in trials for verdict in trial.verdicts),
            *(issue.evidence for issue in (*failures_of(trials), *errors_of(trials))),
        ]
        rows.append(
            {
                "id": printable(wording.case_title(summary, name).removesuffix(name).strip()),
                "name": printable(name),
                "tags": list(map(printable, case.tags)) if case else [],
                "needs": phrases.percent(info.threshold) if info and info.threshold < 1 else "",
                "rank": ranks[name],
                "text": "\n".join(visible(t, _LONGEST_SEARCHED) for t in dict.fromkeys(texts)),
                "fault": _TRIGGER_FAULTS.get(info.should_trigger) if info else None,
                "cells": [cell(label, name) for label in summary.models],
            }
        )
    return rows


def _cell(
    status: str, trials: list[TrialResult], unaided: list[TrialResult], change: CaseChange | None
) -> dict[str, Any]:
    tally = Tally.of(trials)
    gain = _rise(Tally.of(unaided), tally)
    rise = _rise(change.before, change.after) if change else 0
    flags = {
        "dropped": rise < 0,
        "rose": rise > 0,
        "reused": any(trial.reused for trial in trials),
        "madeUp": any(trial.made_up for trial in trials),
    }
    return {
        "status": status,
        "passed": tally.passed,
        "graded": tally.graded,
        "errors": tally.errors,
        # A failed trial has one too, if a check of it crashed.
        "firstError": next((issue.trial.sample for issue in errors_of(trials)), None),
        "gain": gain,
        "change": told(change) if change and change.change in LISTED else "",
        "flags": [flag for flag, applies in flags.items() if applies],
    }


def _rise(before: Tally | None, after: Tally | None) -> float:
    if not before or not after or before.rate is None or after.rate is None:
        return 0
    return after.rate - before.rate


def failure_groups(graded: GradedRun) -> list[dict[str, Any]]:
    """The diagnosis's groups, each with its cases as row numbers of the heat map."""
    summary = graded.summary
    models = list(summary.models)
    places = {name: place for place, name in enumerate(summary.eval_names)}
    return [
        {
            "title": visible(group.title, 120),
            "advice": visible(group.advice),
            "cases": [places[name] for name in group.cases],
            "trials": [[places[case], models.index(label), n] for label, case, n in group.trials],
        }
        for group in diagnose(summary, prompts_of(graded)).groups
    ]
