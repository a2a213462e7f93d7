"""Files that hold a run's counts and no trials, read as summaries.

One is our baseline: the few numbers of an accepted run that a gate needs, one line a case. The
other is a grading_summary.json that another program wrote.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, ValidationError

from harness.config.settings import MAX_SAMPLES
from harness.core.errors import HarnessError
from harness.core.files import first_error, to_json
from harness.core.record import Record, Text, empty_list
from harness.core.results import CaseInfo, ModelIdentity, Status, Summary, TrialResult, Verdict
from harness.results.rates import tallies
from harness.results.summary import column_info, summarize

# With fewer samples a case, a gate needs dozens of trials to prove that one broke.
ADVISED_SAMPLES = 4

_Score = Annotated[str, Field(pattern=r"^[0-9]{1,5}/[0-9]{1,5}$")]


class _Baseline(Record):
    baseline: Literal[1]
    suite: Text = ""
    models: dict[Text, ModelIdentity]
    # By case, then by model: the samples that passed, of how many.
    cases: dict[Text, dict[Text, _Score]]


def render_baseline(summary: Summary) -> str:
    """The file's text. It has no date, so it changes only where the results do."""
    flaws = {
        "it ran only some of the cases": summary.partial,
        "part of its suite could not be graded": summary.problems,
        "some of its trials are errors": any(t.status == "error" for t in summary.trials),
    }
    if flaw := next((flaw for flaw, applies in flaws.items() if applies), None):
        raise HarnessError(
            f"this run cannot be a baseline: {flaw}.",
            where="--baseline",
            mend="Name a full run with no errors. `harness run --resume` tries errors again.",
        )
    counted = tallies(summary.trials)
    models = {m: column_info(summary, m).model_dump(exclude_defaults=True) for m in summary.models}
    cases = {
        name: {m: f"{t.passed}/{t.graded}" for m in models if (t := counted[m].get(name))}
        for name in summary.eval_names
    }

    def table(rows: dict[str, Any]) -> str:
        lines = (f"    {to_json(name)}: {to_json(row)}" for name, row in rows.items())
        return "{\n" + ",\n".join(lines) + "\n  }"

    return (
        f'{{\n  "baseline": 1,\n  "suite": {to_json(summary.suite)},\n'
        f'  "models": {table(models)},\n  "cases": {table(cases)}\n}}\n'
    )


def is_baseline(document: Any) -> bool:
    """Whether a document means to be a baseline, well formed or not."""
    return isinstance(document, dict) and "baseline" in document


def from_baseline(document: Any, where: Path) -> Summary:
    """A summary with the baseline's counts, whose trials have no verdicts."""
    mend = "Write it again with `harness report RUN --baseline FILE`."
    try:
        saved = _Baseline.model_validate(document)
    except ValidationError as error:
        raise HarnessError(f"{first_error(error)}.", where=where, mend=mend) from None
    trials = []
    for name, scores in saved.cases.items():
        for label, score in scores.items():
            passed, samples = map(int, score.split("/"))
            if label not in saved.models or not max(passed, 1) <= samples <= MAX_SAMPLES:
                fault = f"{score} is no count" if label in saved.models else f"{label} is no model"
                raise HarnessError(f"in {name}, {fault} of this baseline.", where=where, mend=mend)
            trials += [
                TrialResult(
                    model=label, case=name, sample=n, status="pass" if n <= passed else "fail"
                )
                for n in range(1, samples + 1)
            ]
    cases = {name: CaseInfo(id=name) for name in saved.cases}
    return summarize(trials, cases, saved.models, suite=saved.suite)


class _Assertion(Record):
    text: Text
    passed: bool
    evidence: Text = ""


class _Case(Record):
    passed: NonNegativeInt
    total: NonNegativeInt
    assertions: list[_Assertion] = empty_list()


class _OlderSummary(Record):
    eval_names: list[Text]
    models: dict[Text, dict[Text, _Case]]


def from_older_summary(document: Any, where: str) -> Summary:
    """Read a summary that keeps no trials: each model's result on a case counts as one sample."""
    try:
        older = _OlderSummary.model_validate(document)
    except ValidationError as error:
        reason = first_error(error) if isinstance(document, dict) else "it is not an object"
        raise HarnessError(
            f"this is not a grading summary ({reason}).",
            where=where,
            mend="Give a run's folder or its grading_summary.json.",
        ) from None
    trials = [
        _trial(model, name, case)
        for model, cases in older.models.items()
        for name, case in cases.items()
    ]
    names = [*older.eval_names, *(trial.case for trial in trials)]
    cases = {name: CaseInfo(id=name) for name in names}
    return summarize(trials, cases, {model: ModelIdentity() for model in older.models})


def _trial(model: str, name: str, case: _Case) -> TrialResult:
    verdicts = [
        Verdict(text=one.text, status="pass" if one.passed else "fail", evidence=one.evidence)
        for one in case.assertions
    ]
    status: Status = "pass" if case.total else "error"
    reason = None
    if not all(assertion.passed for assertion in case.assertions):
        status = "fail"
    elif case.passed < case.total:
        status, reason = "fail", f"{case.passed} of {case.total} assertions passed"
    return TrialResult(
        model=model, case=name, sample=1, status=status, verdicts=verdicts, reason=reason
    )
