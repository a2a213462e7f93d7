"""The one sentence under the table: whether the models differ, and which to ship."""

from dataclasses import dataclass
from math import comb

from harness.analysis.phrases import column_title, interval, listed, p_value, percent
from harness.analysis.rates import Tally, tallies
from harness.analysis.significance import FEWEST_DIFFERING, gain, in_general, on_these_cases, paired
from harness.analysis.summary import clears
from harness.core.results import Summary
from harness.core.text import plural

LEVEL = 0.05


def conclusion(summary: Summary, min_pass_rate: float | None = None) -> str:
    if summary.problems:
        return "No conclusion: part of the suite could not be graded."
    tried = [label for label, cases in summary.models.items() if cases]
    if not tried:
        return "No conclusion: nothing was graded."
    real = [label for label in tried if not _is_scripted(summary, label)]
    faulty = [label for label in real or tried if summary.totals[label].errors]
    sound = [label for label in real or tried if label not in faulty]
    if not sound:
        errors = sum(summary.totals[label].errors for label in faulty)
        return f"No conclusion: {_names(summary, faulty)} had {plural(errors, 'error')}."

    clauses = [_standing(summary, sound), _choice(summary, sound, min_pass_rate)]
    if faulty:
        clauses.append(f"errors rule out {_names(summary, faulty)}")
    if not real:
        clauses.append("scripted results say nothing about a real model")
    elif scripts := [label for label in tried if label not in real]:
        clauses.append(f"this leaves out {_names(summary, scripts)}")
    opening = "In this partial run, " if summary.partial else ""
    return opening + "; ".join(filter(None, clauses)) + "."


def _is_scripted(summary: Summary, label: str) -> bool:
    return label in summary.columns and summary.columns[label].scripted


def _names(summary: Summary, labels: list[str]) -> str:
    return listed([column_title(label, summary.columns.get(label)) for label in labels])


@dataclass(frozen=True)
class _Contest:
    """The leader against one rival. The p values allow for every pair that could have been."""

    rival: str
    shared: int
    differing: int
    is_ahead: bool
    general: float
    these_cases: float

    @staticmethod
    def of(rival: str, theirs: dict[str, Tally], leader: dict[str, Tally], of: int) -> "_Contest":
        pairs = paired(theirs, leader)
        gains = [change for pair in pairs if (change := gain(pair))]
        general, these_cases = (
            min(1.0, 2 * test(pairs).better * of) for test in (in_general, on_these_cases)
        )
        return _Contest(rival, len(pairs), len(gains), sum(gains) > 0, general, these_cases)


def _standing(summary: Summary, labels: list[str]) -> str:
    if len(labels) == 1:
        totals = summary.totals[labels[0]]
        trials = plural(totals.passed + totals.failed, "trial")
        return (
            f"{_names(summary, labels)} passed {totals.passed:,} of {trials} "
            f"(95% interval {interval(totals.interval)})"
        )
    counted, pairs = tallies(summary.trials), comb(len(labels), 2)
    leader = max(labels, key=lambda label: summary.totals[label].pass_at_k.get("1") or 0)
    contests = [
        _Contest.of(rival, counted[rival], counted[leader], pairs)
        for rival in labels
        if rival != leader
    ]
    if not any(contest.shared for contest in contests):
        return f"{_names(summary, labels)} ran different cases, so they cannot be compared"
    if all(contest.shared and not contest.differing for contest in contests):
        return f"{_names(summary, labels)} scored the same on every case"
    return _lead(summary, leader, contests, f" over {pairs} comparisons" if pairs > 1 else "")


def _lead(summary: Summary, leader: str, contests: list[_Contest], adjusted: str) -> str:
    def rivals(some: list[_Contest]) -> str:
        return _names(summary, [contest.rival for contest in some])

    name = _names(summary, [leader])
    if beaten := [contest for contest in contests if contest.general <= LEVEL]:
        p = p_value(max(contest.general for contest in beaten))
        close = [contest for contest in contests if contest not in beaten]
        rest = f", but is not proven better than {rivals(close)}" if close else ""
        return f"{name} really does better than {rivals(beaten)} ({p}{adjusted}){rest}"
    if beaten := [contest for contest in contests if contest.these_cases <= LEVEL]:
        p = p_value(max(contest.these_cases for contest in beaten))
        return (
            f"{name} does better than {rivals(beaten)} on these cases ({p}{adjusted}), "
            "but there are too few cases to tell whether it does in general"
        )
    differing = max(contest.differing for contest in contests)
    if differing < FEWEST_DIFFERING:
        return (
            f"{name} differs from {rivals(contests)} on "
            f"{'at most' if len(contests) > 1 else 'only'} {plural(differing, 'case')}: "
            "too few cases to tell which is better"
        )
    p = p_value(min(contest.general for contest in contests))
    if ahead := [contest for contest in contests if contest.is_ahead]:
        return f"{name} is ahead of {rivals(ahead)}, but that could be chance ({p}{adjusted})"
    return f"{name} and {rivals(contests)} fail different cases, and none is ahead"


def _choice(summary: Summary, labels: list[str], bar: float | None) -> str:
    cleared = [label for label in labels if clears(summary, label, bar)]
    one, many = ("passes", "pass") if bar is None else ("clears", "clear")
    goal = "every case" if bar is None else f"the {percent(bar)} bar"
    if len(labels) == 1 and bar is None:
        return ""
    if not cleared:
        nobody = {1: "it does not clear", 2: f"neither {one}"}.get(len(labels), f"none {one}")
        return f"{nobody} {goal}"
    if len(cleared) == 1:
        subject = "it" if len(labels) == 1 else f"only {_names(summary, cleared)}"
        return f"{subject} {one} {goal}{_doubt(summary, cleared, bar)}"
    if cheapest := _cheapest(summary, cleared):
        doubt = _doubt(summary, [cheapest], bar)
        return f"{cheapest} is the cheapest that {one} {goal}{doubt}"
    everyone = "both" if len(labels) == 2 else "all"
    subject = everyone if cleared == labels else _names(summary, cleared)
    return f"{subject} {many} {goal}{_doubt(summary, cleared, bar)}"


def _cheapest(summary: Summary, labels: list[str]) -> str | None:
    """By the cost of a trial, where real models ran the same cases and every cost is known."""
    costs = {}
    for label in labels:
        totals = summary.totals[label]
        is_alike = summary.models[label].keys() == summary.models[labels[0]].keys()
        if totals.cost_usd is None or _is_scripted(summary, label) or not is_alike:
            return None
        costs[label] = totals.cost_usd / (totals.passed + totals.failed)
    cheapest = [label for label in labels if costs[label] == min(costs.values())]
    return cheapest[0] if len(cheapest) == 1 else None


def _doubt(summary: Summary, labels: list[str], bar: float | None) -> str:
    lowest = min((summary.totals[label].interval or (0, 1))[0] for label in labels)
    if bar is None or lowest >= bar:
        return ""
    return f" here, though the true rate may be as low as {int(lowest * 100)}%"
