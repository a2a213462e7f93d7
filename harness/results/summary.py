"""From graded trials to grading_summary.json, and from that to an exit code."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from math import fsum
from statistics import median
from typing import Any, NamedTuple

from harness.core.errors import HarnessError, did_you_mean
from harness.core.results import (
    AssertionResult,
    CaseInfo,
    CaseResult,
    ModelIdentity,
    Status,
    Summary,
    Totals,
    TrialResult,
    Verdict,
)
from harness.core.trace import Usage
from harness.results.rates import Tally, by_model_and_case, pass_at_k, pass_hat_k, suite_interval

# Scripts that read `models` see only assertions, so a trial that went wrong otherwise fails this.
COMPLETED = "the trial ran to its end"
# Stands for the assertions of a case that did not load.
NOT_GRADED = "not graded"
_WORST_FIRST = {"fail": 0, "flaky": 1, "error": 2, "pass": 3}


def summarize(
    trials: list[TrialResult],
    cases: dict[str, CaseInfo],
    columns: dict[str, ModelIdentity],
    report_k: Sequence[int] = (),
    **details: Any,
) -> Summary:
    """Total the trials. `cases` and `columns` are in display order; `details` go to Summary."""
    grouped = by_model_and_case(trials)
    ks = sorted({1, *report_k})
    return Summary(
        eval_names=list(cases),
        models={
            label: {
                name: _case_result(grouped[label][name], case.threshold)
                for name, case in cases.items()
                if name in grouped[label]
            }
            for label in columns
        },
        trials=trials,
        totals={label: _totals(grouped[label].values(), ks) for label in columns},
        cases=cases,
        columns=columns,
        **details,
    )


def check_models(labels: Collection[str], known: Collection[str]) -> None:
    """Raise, with a suggestion, if --models names a label that has no results."""
    for label in labels:
        if label not in known:
            mend = did_you_mean(label, known)
            raise HarnessError(f"there are no results for {label}.", where="--models", mend=mend)


def only_models(summary: Summary, labels: Collection[str]) -> Summary:
    """The summary cut down to these models. With no labels, every model is kept."""
    if not labels:
        return summary
    kept = {
        field: {label: value for label, value in getattr(summary, field).items() if label in labels}
        for field in ("models", "totals", "columns")
    }
    trials = [trial for trial in summary.trials if trial.model in labels]
    return summary.model_copy(update=kept | {"trials": trials})


def with_trials(
    summary: Summary, fresh: list[TrialResult], problems: Iterable[str] = ()
) -> Summary:
    """The summary with these trials in place of all that their models had on their cases."""
    replaced = {(trial.model, trial.case) for trial in fresh}
    return summarize(
        [*fresh, *(one for one in summary.trials if (one.model, one.case) not in replaced)],
        summary.cases,
        {label: column_info(summary, label) for label in summary.models},
        problems=[*summary.problems, *problems],
        **summary.model_dump(include={"suite", "partial", "notes"}),
    )


def without_controls(summary: Summary) -> Summary:
    """The summary less the columns that --without-skill added, unless it has no others."""
    own = [label for label in summary.models if not column_info(summary, label).without_skill]
    return summary if len(own) == len(summary.models) else only_models(summary, own)


def tried_models(summary: Summary) -> list[str]:
    """The columns that have trials, less the controls. A shard may hold none of some model."""
    return [label for label, cases in without_controls(summary).models.items() if cases]


def column_info(summary: Summary, label: str) -> ModelIdentity:
    """What answered under a label; blank where the summary does not say."""
    return summary.columns.get(label) or ModelIdentity()


def worst_first(summary: Summary, among: Container[str] | None = None) -> list[str]:
    """The cases, or only those `among` these, with those that went worst first."""

    columns = summary.models.values()

    def rank(name: str) -> list[int]:
        ranks = [_WORST_FIRST[cases[name].status] for cases in columns if name in cases]
        return sorted(ranks) or [len(_WORST_FIRST)]

    return sorted([one for one in summary.eval_names if among is None or one in among], key=rank)


def not_passing(summary: Summary) -> list[str]:
    """The cases that did not pass on some model, worst first."""
    results = (pair for cases in summary.models.values() for pair in cases.items())
    names = {name for name, case in results if case.status != "pass"}
    return worst_first(summary, names)


def clears(summary: Summary, label: str, min_pass_rate: float | None = None) -> bool:
    """Whether a model meets the bar, if there is one, and every threshold that applies."""
    totals = summary.totals[label]
    if totals.errors or totals.pass_rate is None:
        return False
    if min_pass_rate is not None:
        return totals.pass_rate >= min_pass_rate and not missed_thresholds(summary, label)
    return all(case.status == "pass" for case in summary.models[label].values())


def missed_thresholds(summary: Summary, label: str) -> list[str]:
    """The cases with a threshold of their own that a model falls short of."""
    short = (name for name, case in summary.models[label].items() if case.status != "pass")
    return [name for name in short if name in summary.cases and summary.cases[name].required]


def exit_code(summary: Summary, min_pass_rate: float | None = None) -> int:
    """0 if every model clears the bar, 1 if not, 2 for problems or no trials, 3 for errors."""
    if summary.problems or not summary.trials:
        return 2
    if any(totals.errors for totals in summary.totals.values()):
        return 3
    return 0 if all(clears(summary, label, min_pass_rate) for label in tried_models(summary)) else 1


def unexplained(trial: TrialResult) -> str | None:
    """Why a trial did not pass, where that is more than its verdicts say."""
    if trial.status == "pass":
        return None
    if trial.reason or any(verdict.status == trial.status for verdict in trial.verdicts):
        return trial.reason
    return "no reason was recorded" if trial.status == "fail" else "nothing was checked"


def _case_result(samples: list[TrialResult], threshold: float) -> CaseResult:
    status = Tally.of(samples).status(threshold)
    assertions = [_assertion(verdicts, len(samples)) for verdicts in _by_assertion(samples)]
    reasons = [reason for trial in samples if (reason := unexplained(trial))]
    if reasons:
        assertions.append(AssertionResult(text=COMPLETED, passed=False, evidence=reasons[0]))
    statuses = [verdict.status for trial in samples for verdict in trial.verdicts]
    passed, total = statuses.count("pass"), len(statuses) + len(reasons)
    rate = None if status == "error" or not total else passed / total
    return CaseResult(
        passed=passed, total=total, pass_rate=rate, assertions=assertions, status=status
    )


def _by_assertion(samples: list[TrialResult]) -> Iterable[Sequence[Verdict]]:
    """A sentence that a case lists twice is two assertions."""
    if len(samples) == 1:
        return zip(samples[0].verdicts)
    grouped: dict[tuple[str, int], list[Verdict]] = {}
    for trial in samples:
        seen: dict[str, int] = {}
        for verdict in trial.verdicts:
            copy = seen[verdict.text] = seen.get(verdict.text, 0) + 1
            grouped.setdefault((verdict.text, copy), []).append(verdict)
    return grouped.values()


def _assertion(verdicts: Sequence[Verdict], samples: int) -> AssertionResult:
    text = verdicts[0].text
    for verdict in verdicts:
        if verdict.status != "pass":
            return _shared_result(text, False, verdict.evidence)
    if unchecked := samples - len(verdicts):
        return _shared_result(text, False, f"not checked in {unchecked} of {samples} samples")
    return _shared_result(text, True, verdicts[0].evidence)


@lru_cache(maxsize=4096)
def _shared_result(text: str, passed: bool, evidence: str) -> AssertionResult:
    return AssertionResult(text=text, passed=passed, evidence=evidence)


def _totals(cases: Collection[list[TrialResult]], ks: list[int]) -> Totals:
    by_case = [Tally.of(samples) for samples in cases]
    whole = Tally.total(by_case)
    trials = [trial for samples in cases for trial in samples]
    ran = [trial for trial in trials if not _never_ran(trial)]
    costs = [trial.cost_usd for trial in ran if trial.cost_usd is not None]
    waits = [t.seconds for t in trials if t.seconds is not None and t.status != "error"]
    return Totals(
        passed=whole.passed,
        failed=whole.failed,
        errors=whole.errors,
        pass_rate=whole.rate,
        interval=suite_interval(by_case),
        pass_at_k={str(k): pass_at_k(by_case, k) for k in ks},
        pass_hat_k={str(k): pass_hat_k(by_case, k) for k in ks},
        cost_usd=fsum(costs) if costs and len(costs) == len(ran) else None,
        invalid_calls=sum(trial.invalid_calls for trial in trials),
        usage=Usage.total([trial.usage for trial in ran]),
        median_seconds=median(waits) if waits else None,
    )


def _never_ran(trial: TrialResult) -> bool:
    return trial.status == "error" and not (trial.folder or trial.usage or trial.cost_usd)


class Issue(NamedTuple):
    """One thing to report about a trial, most often a failure or an error."""

    trial: TrialResult
    evidence: str
    # None where the trial itself went wrong: the model declined, the step limit, an API error.
    verdict: Verdict | None = None

    @property
    def assertion(self) -> str | None:
        return self.verdict.text if self.verdict else None

    @property
    def message(self) -> str:
        return f"{self.verdict.text}: {self.evidence}" if self.verdict else self.evidence


def failures_of(trials: Iterable[TrialResult]) -> Iterator[Issue]:
    """Each reason that a trial failed: a verdict, or the way that the trial ended."""
    return _issues((trial for trial in trials if trial.status == "fail"), "fail")


def errors_of(trials: Iterable[TrialResult]) -> Iterator[Issue]:
    """Each error, including the assertions of a failed trial that could not be checked."""
    return _issues((trial for trial in trials if trial.status != "pass"), "error")


def _issues(trials: Iterable[TrialResult], status: Status) -> Iterator[Issue]:
    for trial in trials:
        if trial.status == status and (reason := unexplained(trial)):
            yield Issue(trial, reason)
        for verdict in trial.verdicts:
            # For want of a mock, the trial's reason is each verdict's evidence too.
            if verdict.status == status and verdict.evidence != trial.reason:
                yield Issue(trial, verdict.evidence, verdict)
