"""The words under the table: what passed, which model to use, and then the evidence."""

from math import comb
from typing import NamedTuple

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
from harness.results.rates import Tally, group_by, tallies
from harness.results.replacement import PairedGap, contenders, trial_costs
from harness.results.significance import (
    FEWEST_DIFFERING,
    gain,
    paired,
    permutation_test,
    sign_flip_test,
)
from harness.results.staleness import is_edit_note
from harness.results.summary import (
    clears,
    column_info,
    missed_thresholds,
    tried_models,
)

LEVEL = 0.05
SCRIPTED = "These results come from scripts: no model was called."
_MOST_NAMED = 4
_USUAL_MARGIN = 5
# Costs this close are no reason to choose one column over another.
_SAME_COST = 1.05


def answer(summary: Summary, bar: float | None = None) -> list[str]:
    """What passed, then which model to use. It holds no p-value and no interval."""
    if summary.problems:
        return ["No conclusion: part of the suite could not be graded."]
    if not (candidates := contenders(summary)):
        return ["No conclusion: nothing was graded."]
    if not (labels := _judged(summary)):
        errors = sum(summary.totals[label].errors for label in candidates)
        return [
            f"No conclusion: {model_names(summary, *candidates)} had {plural(errors, 'error')}."
        ]
    lines = [_scope(summary, labels) + _result(summary, labels, bar)]
    if replacements := [one for one in summary.differences if one.can_replace]:
        lines += [_replacement(summary, one) for one in replacements]
    elif summary.margin is not None and len(labels) == 1:
        lines.append("--margin needs two models with no errors to compare.")
    elif len(labels) > 1 and not is_scripted(summary):
        lines += _advice(summary, labels, bar)
    if unsure := _unsure(summary, labels, bar):
        lines.append(
            f"It takes more cases to be sure that {model_names(summary, *unsure)} "
            f"stay{'s' if len(unsure) == 1 else ''} above the bar."
        )
    lines += [f"{_gain(summary, one)}." for one in _gains(summary)]
    if broken := [_with_errors(summary, label) for label in _controls_with_only_errors(summary)]:
        lines.append(f"What the skill adds is not known, for lack of {join_names(broken)}.")
    return [*lines, SCRIPTED] if is_scripted(summary) else lines


def evidence(summary: Summary, bar: float | None = None) -> list[str]:
    """The tests and intervals behind the answer. A script has no chance to allow for."""
    labels = _judged(summary)
    if not labels or (is_scripted(summary) and summary.margin is None):
        return []
    lines = [f"{_standing(summary, labels)}.", *_gaps(summary)] if len(labels) > 1 else []
    lines += [
        f"The true pass rate of {model_names(summary, label)} is probably "
        f"{interval(summary.totals[label].interval)} (95% interval)."
        for label in (labels if len(labels) == 1 else _unsure(summary, labels, bar))
    ]
    return lines + [_gain_evidence(summary, one) for one in _gains(summary)]


def is_scripted(summary: Summary) -> bool:
    """Whether scripts played every trial."""
    return any(column_info(summary, label).scripted for label in contenders(summary))


def may_do_as_well(summary: Summary, bar: float | None) -> list[str]:
    """The models that cost less than any that passed, and are not shown to be worse than it."""
    labels = _judged(summary)
    costs, best = trial_costs(summary, labels), _recommended(summary, labels, bar)
    if not costs or not best:
        return []
    return [
        contest.rival
        for contest in _contests(summary, labels, best[0])
        if costs[contest.rival] < costs[best[0]] and contest.is_ahead and not contest.is_shown
    ]


def _judged(summary: Summary) -> list[str]:
    """Only models with no errors are judged, and real ones first."""
    labels = [] if summary.problems else contenders(summary)
    return [label for label in labels if not summary.totals[label].errors]


def _scope(summary: Summary, labels: list[str]) -> str:
    scope = ["in this partial run"] if summary.partial else []
    if any(map(is_edit_note, summary.notes)):
        scope.append("before the latest edits")
    tried = tried_models(summary)
    if left_out := [_with_errors(summary, label) for label in tried if label not in labels]:
        scope.append(f"leaving out {join_names(left_out)}")
    opening = ", ".join([*scope, ""])
    return opening[:1].upper() + opening[1:]


def _result(summary: Summary, labels: list[str], bar: float | None) -> str:
    """Who falls short comes first, since that is what the exit code says."""
    cleared = [label for label in labels if clears(summary, label, bar)]
    goal = "every case" if bar is None else f"the {percent(bar)} bar"
    if len(labels) > _MOST_NAMED:
        verb = "passed" if bar is None else "cleared"
        return f"{len(cleared)} of {len(labels)} models {verb} {goal}."
    short = [label for label in labels if label not in cleared]
    if bar is not None:
        parts = [f"{_with_rate(summary, m)} {_shortfall(summary, m, bar)}" for m in short]
        if cleared:
            names = join_names([_with_rate(summary, label) for label in cleared])
            parts.append(f"{names} clear{'s' if len(cleared) == 1 else ''} {goal}")
        return " ".join(f"{part}." for part in parts)
    scores = group_by([*short, *cleared], lambda label: _score(summary, label))
    return " ".join(
        f"{model_names(summary, *alike)} {'each ' if len(alike) > 1 else ''}passed {score}."
        for score, alike in scores.items()
    )


def _score(summary: Summary, label: str) -> str:
    cases = summary.models[label].values()
    passed = sum(case.status == "pass" for case in cases)
    if passed == len(cases) > 1:
        return "both cases" if passed == 2 else f"all {passed:,} cases"
    # Without this, 9 of 10 samples in every case would read as nothing but "0 of 5 cases".
    flaky = sum(case.status == "flaky" for case in cases)
    sometimes = f" ({flaky:,} more only sometimes)" if flaky else ""
    return f"{passed:,} of {plural(len(cases), 'case')}{sometimes}"


def _with_rate(summary: Summary, label: str) -> str:
    return f"{model_names(summary, label)} ({percent(summary.totals[label].pass_rate)})"


def _recommended(summary: Summary, labels: list[str], bar: float | None) -> list[str]:
    """The cheapest that passed or, where a price is unknown, all that did."""
    cleared = [label for label in labels if clears(summary, label, bar)]
    costs = trial_costs(summary, cleared)
    return [label for label in costs if costs[label] <= _SAME_COST * min(costs.values())] or cleared


def _advice(summary: Summary, labels: list[str], bar: float | None) -> list[str]:
    goal = "passed every case" if bar is None else "clears the bar"
    if any(summary.models[m].keys() != summary.models[labels[0]].keys() for m in labels):
        return ["They ran different cases, so none is recommended."]
    if not (best := _recommended(summary, labels, bar)):
        leader = _leader(summary, labels)
        contests = _contests(summary, labels, leader)
        if not all(contest.is_ahead for contest in contests):
            return [f"No model {goal}, and none is ahead."]
        doubt = "" if all(one.is_shown for one in contests) else ", but that may be chance"
        return [f"No model {goal}. {model_names(summary, leader)} came closest{doubt}."]
    if len(best) > 1:
        names = ", ".join(model_names(summary, label) for label in best[:-1])
        is_priced = trial_costs(summary, best)
        cost = "They cost about the same" if is_priced else "Their cost is not known"
        return [f"Use {names} or {model_names(summary, best[-1])}. {cost}."]
    is_alone = sum(clears(summary, label, bar) for label in labels) == 1
    lines = [f"Use {best[0]}: it is the {'only one' if is_alone else 'cheapest'} that {goal}."]
    if close := may_do_as_well(summary, bar):
        costs = "costs" if len(close) == 1 else "cost"
        lines.append(f"{join_names(close)} {costs} less, and may be behind only by chance.")
    lines += [
        f"It is not proven as good as {one.reference} on other requests: "
        f"--margin {_USUAL_MARGIN} tests that."
        for one in summary.differences
        if one.model == best[0] and not is_alone and one.interval[0] * 100 < -_USUAL_MARGIN
    ]
    return lines


def _unsure(summary: Summary, labels: list[str], bar: float | None) -> list[str]:
    """The recommended models whose true pass rate may lie under the bar."""
    if bar is None or is_scripted(summary):
        return []
    best = _recommended(summary, labels, bar)
    return [label for label in best if (summary.totals[label].interval or (0, 1))[0] < bar]


def gain_lines(summary: Summary) -> list[str]:
    """What the skill adds, for each column that has a control and no errors."""
    return [f"{_gain(summary, one)}. {_gain_evidence(summary, one)}" for one in _gains(summary)]


def _gains(summary: Summary) -> list[Difference]:
    return [one for one in summary.gains if not summary.totals[one.model].errors]


def _controls_with_only_errors(summary: Summary) -> list[str]:
    compared = {one.reference for one in summary.gains}
    return [
        label
        for label, totals in summary.totals.items()
        if column_info(summary, label).without_skill and totals.errors and label not in compared
    ]


def _gain(summary: Summary, gain: Difference) -> str:
    low, high = gain.interval
    verb = "gains" if gain.delta > 0 else "loses"
    change = f"{verb} {points(gain.delta)}" if gain.delta else "scores the same"
    doubt = ", which could be chance" if gain.delta and low <= 0 <= high else ""
    name, cases = model_names(summary, gain.model), plural(gain.cases, "case")
    line = f"With the skill, {name} {change} on {cases}{doubt}"
    if errors := summary.totals[gain.reference].errors:
        return f"{line}. That leaves out {plural(errors, 'error')} without the skill"
    met, unaided = (assertions_met(summary, label) for label in (gain.model, gain.reference))
    return f"{line}. It meets {met} assertions, against {unaided}" if met and unaided else line


def _gain_evidence(summary: Summary, gain: Difference) -> str:
    return (
        f"The skill's true effect on {model_names(summary, gain.model)} is probably "
        f"{points_interval(gain.interval)} points (95% interval)."
    )


def _replacement(summary: Summary, difference: Difference) -> str:
    model, reference = (model_names(summary, m) for m in (difference.model, difference.reference))
    margin, bar = points((summary.margin or 0) / 100), summary.min_pass_rate
    if difference.can_replace == "yes":
        reply = f"Yes: it is no more than {margin} worse"
    elif difference.can_replace == "unknown" and difference.more_cases:
        more = f"about {plural(difference.more_cases, 'more case')} like these would show that"
        if -difference.delta * 100 > (summary.margin or 0):
            reply = f"Probably not: it is {points(difference.delta)} worse, and {more} it cannot"
        else:
            reply = f"Not known yet; {more} it can"
    elif difference.can_replace == "unknown":
        reply = f"Not known: the gap is too close to the margin of {margin} to tell"
    elif missed_thresholds(summary, difference.model) or (
        bar is not None and not clears(summary, difference.model, bar)
    ):
        reply = f"No: it {_shortfall(summary, difference.model, bar)}"
    else:
        reply = f"No: it is more than {margin} worse"
    return f"Can {model} replace {reference}? {reply}."


def _gaps(summary: Summary) -> list[str]:
    lines = []
    for one in summary.differences:
        gap = f"{points(one.delta)} {'above' if one.delta > 0 else 'below'}"
        lines.append(
            f"{model_names(summary, one.model)} is {gap if one.delta else 'level with'} "
            f"{model_names(summary, one.reference)} "
            f"(95% interval {points_interval(one.interval)})."
        )
    return lines


def _shortfall(summary: Summary, label: str, bar: float | None) -> str:
    """Why a model does not clear the bar or a threshold, as the words after its name."""
    if missed := missed_thresholds(summary, label):
        names = join_names(missed) if len(missed) <= 2 else plural(len(missed), "case")
        return f"misses the threshold of {names}"
    return f"is under the {percent(bar)} bar"


def _with_errors(summary: Summary, label: str) -> str:
    errors = summary.totals[label].errors
    return model_names(summary, label) + (f" ({plural(errors, 'error')})" if errors else "")


class _Contest(NamedTuple):
    """The leader against one rival. The p values allow for every pair that could have been."""

    rival: str
    shared: int
    differing: int
    is_ahead: bool
    general: float
    these_cases: float
    # The paired interval lies wholly on the leader's side.
    is_apart: bool

    @property
    def is_shown(self) -> bool:
        """Whether the lead is more than chance, at least on these cases."""
        return self.is_apart or min(self.general, self.these_cases) <= LEVEL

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


def _leader(summary: Summary, labels: list[str]) -> str:
    return max(labels, key=lambda label: summary.totals[label].pass_at_k.get("1") or 0)


def _contests(summary: Summary, labels: list[str], leader: str) -> list[_Contest]:
    counted, pairs = tallies(summary.trials), comb(len(labels), 2)
    rivals = (label for label in labels if label != leader)
    return [_Contest.of(rival, counted[rival], counted[leader], pairs) for rival in rivals]


def _standing(summary: Summary, labels: list[str]) -> str:
    leader = _leader(summary, labels)
    contests = _contests(summary, labels, leader)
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
        return f"The lead of {name} over {rivals(ahead)} could be chance {proof(p)}"
    return f"{name} is level with {rivals(contests)} but fails other cases"
