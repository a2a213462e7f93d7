"""A grading_summary.json of the older shape, with only `eval_names` and `models`."""

from typing import Any

from pydantic import Field, NonNegativeInt, ValidationError

from harness.analysis.summary import summarize
from harness.core.errors import HarnessError
from harness.core.files import first_fault
from harness.core.record import Record, Text
from harness.core.results import CaseInfo, ColumnInfo, Status, Summary, TrialResult, Verdict


class _Assertion(Record):
    text: Text
    passed: bool
    evidence: Text = ""


class _Case(Record):
    passed: NonNegativeInt
    total: NonNegativeInt
    assertions: list[_Assertion] = Field(default_factory=list)


class _OlderSummary(Record):
    eval_names: list[Text]
    models: dict[Text, dict[Text, _Case]]


def from_older_summary(document: Any, where: str) -> Summary:
    """It keeps no trials, so each model's result on a case counts as one sample."""
    try:
        older = _OlderSummary.model_validate(document)
    except ValidationError as error:
        fault = first_fault(error) if isinstance(document, dict) else "it is not an object"
        raise HarnessError(
            f"this is not a grading summary ({fault}).",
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
    return summarize(trials, cases, {model: ColumnInfo() for model in older.models})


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
