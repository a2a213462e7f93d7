"""The one sentence under the table: whether the models differ, and which to ship."""

from dataclasses import dataclass
from math import comb

from harness.core.results import Summary
from harness.core.text import join_names, plural
from harness.results.phrases import interval, model_names, p_value, percent
from harness.results.rates import Tally, tallies
from harness.results.significance import (
    FEWEST_DIFFERING,
    gain,
    paired,
    permutation_test,
    sign_flip_test,
)
from harness.results.summary import clears, column_info

LEVEL = 0.05


def conclusion(summary: Summary, min_pass_rate: float | None = None) -> str:
    """Judge the models that had no errors, preferring real ones to scripted ones."""
    if summary.problems:
        return "No conclusion: part of the suite could not be graded."
    tried = [label for label, cases in summary.models.items() if cases]
    if not tried:
        return "No conclusion: nothing was graded."
    scripts = [label for label in tried if column_info(summary, label).scripted]
    candidates = [label for label in tried if label not in scripts] or scripts
    sound = [label for label in candidates if not summary.totals[label].errors]
    if not sound:
        errors = sum(summary.totals[label].errors for label in candidates)
        return f"No conclusion: {model_names(summary, *candidates)} had {plural(errors, 'error')}."

    scope = ["in this partial run"] if summary.partial else []
    if candidates == scripts:
        scope.append("going by scripts and no real model")
    if left_out := [_with_errors(summary, label) for label in tried if label not in sound]:
        scope.append(f"leaving out {join_names(left_out)}")
    opening = ", ".join([*scope, ""])
    if len(sound) == 1:
        finding = _alone(summary, sound[0], min_pass_rate)
    else:
        finding = f"{_standing(summary, sound)}, and {_choice(summary, sound, min_pass_rate)}"
    return f"{opening[:1].upper()}{opening[1:]}{finding}."


def _with_errors(summary: Summary, label: str) -> str:
    errors = summary.totals[label].errors
    return model_names(summary, label) + (f" ({plural(errors, 'error')})" if errors else "")


def _alone(summary: Summary, label: str, bar: float | None) -> str:
    totals = summary.totals[label]
    trials = plural(totals.passed + totals.failed, "trial")
    score = (
        f"{model_names(summary, label)} passed {totals.passed:,} of {trials} "
        f"(95% interval {interval(totals.interval)})"
    )
    if bar is None:
        return score
    if not clears(summary, label, bar):
        return f"{score}, which is under the {percent(bar)} bar"
    doubt = ", though its true rate may not" if _lowest(summary, [label]) < bar else ""
    return f"{score}, which clears the {percent(bar)} bar{doubt}"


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
            min(1.0, 2 * test(pairs).better * of) for test in (sign_flip_test, permutation_test)
        )
        return _Contest(rival, len(pairs), len(gains), sum(gains) > 0, general, these_cases)


def _standing(summary: Summary, labels: list[str]) -> str:
    counted, pairs = tallies(summary.trials), comb(len(labels), 2)
    leader = max(labels, key=lambda label: summary.totals[label].pass_at_k.get("1") or 0)
    contests = [
        _Contest.of(rival, counted[rival], counted[leader], pairs)
        for rival in labels
        if rival != leader
    ]
    if not any(contest.shared for contest in contests):
        return f"{model_names(summary, *labels)} have no case in common"
    if all(contest.shared and not contest.differing for contest in contests):
        return f"{model_names(summary, *labels)} scored the same on every case"
    return _lead(summary, leader, contests)


def _lead(summary: Summary, leader: str, contests: list[_Contest]) -> str:
    def rivals(some: list[_Contest]) -> str:
        return model_names(summary, *(contest.rival for contest in some))

    def proof(p: float) -> str:
        return f"({'adjusted ' if len(contests) > 1 else ''}{p_value(p)})"

    name = model_names(summary, leader)
    if beaten := [contest for contest in contests if contest.general <= LEVEL]:
        p = max(contest.general for contest in beaten)
        close = [contest for contest in contests if contest not in beaten]
        rest = f" but is not proven better than {rivals(close)}" if close else ""
        return f"{name} really does better than {rivals(beaten)} {proof(p)}{rest}"
    if beaten := [contest for contest in contests if contest.these_cases <= LEVEL]:
        p = max(contest.these_cases for contest in beaten)
        return (
            f"{name} does better than {rivals(beaten)} on these cases {proof(p)} "
            "but may not on others"
        )
    differing = max(contest.differing for contest in contests)
    if differing < FEWEST_DIFFERING:
        count = f"{'at most' if len(contests) > 1 else 'only'} {plural(differing, 'case')}"
        return f"{name} differs from {rivals(contests)} on {count}, too few to tell which is better"
    if ahead := [contest for contest in contests if contest.is_ahead]:
        p = min(contest.general for contest in ahead)
        return f"{name} leads {rivals(ahead)} by what could be chance {proof(p)}"
    return f"{name} is level with {rivals(contests)} but fails other cases"


def _choice(summary: Summary, labels: list[str], bar: float | None) -> str:
    cleared = [label for label in labels if clears(summary, label, bar)]
    one, many = ("passes", "pass") if bar is None else ("clears", "clear")
    goal = "every case" if bar is None else f"the {percent(bar)} bar"
    if not cleared:
        return f"{'neither' if len(labels) == 2 else 'none'} {one} {goal}"
    if len(cleared) == 1:
        claim = f"only {model_names(summary, *cleared)} {one}"
    elif cheapest := _cheapest(summary, cleared):
        claim, cleared = f"{cheapest} is the cheapest that {one}", [cheapest]
    elif cleared == labels:
        claim = f"{'both' if len(labels) == 2 else 'all'} {many}"
    else:
        claim = f"{model_names(summary, *cleared)} {many}"
    lowest = _lowest(summary, cleared)
    if bar is None or lowest >= bar:
        return f"{claim} {goal}"
    return f"{claim} {goal} (the true rate may be as low as {percent(lowest)})"


def _cheapest(summary: Summary, labels: list[str]) -> str | None:
    """By the cost of a trial, where real models ran the same cases and every cost is known."""
    costs = {}
    for label in labels:
        totals = summary.totals[label]
        is_alike = summary.models[label].keys() == summary.models[labels[0]].keys()
        if totals.cost_usd is None or column_info(summary, label).scripted or not is_alike:
            return None
        costs[label] = totals.cost_usd / (totals.passed + totals.failed)
    cheapest = [label for label in labels if costs[label] == min(costs.values())]
    return cheapest[0] if len(cheapest) == 1 else None


def _lowest(summary: Summary, labels: list[str]) -> float:
    return min((summary.totals[label].interval or (0, 1))[0] for label in labels)
