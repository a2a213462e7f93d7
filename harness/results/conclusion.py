"""The words under the table: which model to ship, and whether the models differ."""

from dataclasses import dataclass
from math import comb

from harness.core.results import Difference, Summary
from harness.core.text import join_names, plural
from harness.results.phrases import (
    assertions_met,
    interval,
    model_names,
    p_value,
    percent,
    points,
    points_interval,
)
from harness.results.rates import Tally, tallies
from harness.results.replacement import PairedGap, contenders, trial_costs
from harness.results.significance import (
    FEWEST_DIFFERING,
    gain,
    paired,
    permutation_test,
    sign_flip_test,
)
from harness.results.staleness import EDITED
from harness.results.summary import clears, column_info, missed_thresholds, without_controls

LEVEL = 0.05
_MOST_NAMED = 3


def conclusion(summary: Summary, min_pass_rate: float | None = None) -> list[str]:
    """The answer, then its evidence. Only models with no errors are judged, and real ones first."""
    if summary.problems:
        return ["No conclusion: part of the suite could not be graded."]
    if not (candidates := contenders(summary)):
        return ["No conclusion: nothing was graded."]
    sound = [label for label in candidates if not summary.totals[label].errors]
    if not sound:
        errors = sum(summary.totals[label].errors for label in candidates)
        return [
            f"No conclusion: {model_names(summary, *candidates)} had {plural(errors, 'error')}."
        ]

    scope = ["in this partial run"] if summary.partial else []
    if any(note.startswith(EDITED) for note in summary.notes):
        scope.append("before the latest edits")
    tried = [label for label, cases in without_controls(summary).models.items() if cases]
    if left_out := [_with_errors(summary, label) for label in tried if label not in sound]:
        scope.append(f"leaving out {join_names(left_out)}")
    opening = ", ".join([*scope, ""])
    opening = opening[:1].upper() + opening[1:]
    if len(sound) == 1:
        lines = [f"{opening}{_alone(summary, sound[0], min_pass_rate)}."]
        if summary.margin is not None:
            lines.append("--margin needs two models with no errors to compare.")
    else:
        lines = [f"{opening}{_choice(summary, sound, min_pass_rate)}."]
        lines += [_answer(summary, one) for one in summary.differences if one.can_replace]
        lines += [f"{_standing(summary, sound)}.", *_gaps(summary)]
    lines += gain_lines(summary)
    if column_info(summary, sound[0]).scripted:
        lines.append("These results come from scripts: no model was called.")
    return lines


def gain_lines(summary: Summary) -> list[str]:
    """What the skill adds, for each column that has a control and no errors."""
    return [_gain(summary, one) for one in summary.gains if not summary.totals[one.model].errors]


def _gain(summary: Summary, gain: Difference) -> str:
    low, high = gain.interval
    verb = "gains" if gain.delta > 0 else "loses"
    change = f"{verb} {points(gain.delta)}" if gain.delta else "scores the same"
    doubt = ", which could be chance" if gain.delta and low <= 0 <= high else ""
    line = (
        f"With the skill, {model_names(summary, gain.model)} {change} on "
        f"{plural(gain.cases, 'case')} (95% interval {points_interval(gain.interval)}){doubt}."
    )
    if errors := summary.totals[gain.reference].errors:
        return f"{line} That leaves out {plural(errors, 'error')} without the skill."
    met, unaided = (assertions_met(summary, label) for label in (gain.model, gain.reference))
    return f"{line} It meets {met} assertions, against {unaided}." if met and unaided else line


def _answer(summary: Summary, difference: Difference) -> str:
    model, reference = (model_names(summary, m) for m in (difference.model, difference.reference))
    margin, bar = points((summary.margin or 0) / 100), summary.min_pass_rate
    if difference.can_replace == "yes":
        answer = f"Yes: it is no more than {margin} worse"
    elif difference.can_replace == "unknown" and difference.more_cases:
        answer = f"Not known yet; about {plural(difference.more_cases, 'more case')} would tell"
    elif difference.can_replace == "unknown":
        answer = f"Not known: the gap is too close to the margin of {margin} to tell"
    elif missed_thresholds(summary, difference.model) or (
        bar is not None and not clears(summary, difference.model, bar)
    ):
        answer = f"No: it {_shortfall(summary, difference.model, bar)}"
    else:
        answer = f"No: it is more than {margin} worse"
    return f"Can {model} replace {reference}? {answer}."


def _gaps(summary: Summary) -> list[str]:
    lines = []
    for one in summary.differences:
        gap = f"{points(one.delta)} {'above' if one.delta > 0 else 'below'}"
        lines.append(
            f"{model_names(summary, one.model)} is {gap if one.delta else 'level with'} "
            f"{model_names(summary, one.reference)} "
            f"(95% interval {points_interval(one.interval)})."
        )
    if lines and summary.margin is None and trial_costs(summary, contenders(summary)):
        lines.append("To learn whether you can switch, add --margin with the points you can spare.")
    return lines


def _shortfall(summary: Summary, label: str, bar: float | None) -> str:
    """Why a model does not clear the gate, as the words after its name."""
    if missed := missed_thresholds(summary, label):
        names = join_names(missed) if len(missed) <= 2 else plural(len(missed), "case")
        if bar is not None or summary.margin is not None:
            return f"misses the threshold of {names}"
    if bar is not None:
        return f"is under the {percent(bar)} bar"
    cases = summary.models[label].values()
    return f"fails {sum(case.status != 'pass' for case in cases):,} of {plural(len(cases), 'case')}"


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
        return f"{score}, and {_shortfall(summary, label, bar)}"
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
    # The paired interval lies wholly on the leader's side.
    is_apart: bool

    @staticmethod
    def of(rival: str, theirs: dict[str, Tally], leader: dict[str, Tally], of: int) -> "_Contest":
        pairs = paired(theirs, leader)
        gains = [change for pair in pairs if (change := gain(pair))]
        general, these_cases = (
            min(1.0, 2 * test(pairs).better * of) for test in (sign_flip_test, permutation_test)
        )
        is_apart = bool(pairs) and PairedGap.of(pairs).interval()[0] > 0
        return _Contest(
            rival, len(pairs), len(gains), sum(gains) > 0, general, these_cases, is_apart
        )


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
        return f"{name} does better than {rivals(beaten)} {proof(p)}{rest}"
    if beaten := [contest for contest in contests if contest.these_cases <= LEVEL]:
        p = max(contest.these_cases for contest in beaten)
        return (
            f"{name} does better than {rivals(beaten)} on these cases {proof(p)} "
            "but may not on others"
        )
    if beaten := [contest for contest in contests if contest.is_apart]:
        p = max(contest.general for contest in beaten)
        return (
            f"{name} probably does better than {rivals(beaten)}, though proof needs more cases "
            f"{proof(p)}"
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
    """Who falls short comes first, since that is what the exit code says."""
    cleared = [label for label in labels if clears(summary, label, bar)]
    short = [label for label in labels if label not in cleared]
    parts = [f"{model_names(summary, m)} {_shortfall(summary, m, bar)}" for m in short]
    if len(short) > _MOST_NAMED:
        parts = [f"{plural(len(short), 'model')} fall short"]
    if cleared:
        parts.append(_recommendation(summary, cleared, bar))
    return f"{', '.join(parts[:-1])}, and {parts[-1]}" if len(parts) > 1 else parts[0]


def _recommendation(summary: Summary, cleared: list[str], bar: float | None) -> str:
    one, many = ("passes", "pass") if bar is None else ("clears", "clear")
    goal = "every case" if bar is None else f"the {percent(bar)} bar"
    costs = trial_costs(summary, cleared)
    cheapest = [label for label, cost in costs.items() if cost == min(costs.values())]
    if len(cleared) > 1 and len(cheapest) == 1:
        claim, cleared = f"{cheapest[0]} is the cheapest that {one}", cheapest
    else:
        claim = f"{model_names(summary, *cleared)} {many if len(cleared) > 1 else one}"
    lowest = _lowest(summary, cleared)
    if bar is None or lowest >= bar:
        return f"{claim} {goal}"
    return f"{claim} {goal} (the true rate may be as low as {percent(lowest)})"


def _lowest(summary: Summary, labels: list[str]) -> float:
    return min((summary.totals[label].interval or (0, 1))[0] for label in labels)
