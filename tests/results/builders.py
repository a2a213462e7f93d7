"""Graded runs, spelled briefly: each letter is a sample that passed, failed or is an error."""

from harness.core.results import CaseInfo, ModelIdentity, TrialResult, Verdict
from harness.results.summary import summarize

ASSERTION = "create_task assignee_id is mem-001"
EVIDENCE = 'create_task #1: assignee_id was "mem-002", expected "mem-001"'
OVERLOADED = "the API is overloaded (529)"


def verdict(status="fail", **fields):
    defaults = {"text": ASSERTION, "evidence": EVIDENCE if status == "fail" else "it was"}
    about = {"pattern": "wrong_value", "tool": "create_task", "field": "assignee_id", "call": 0}
    return Verdict(status=status, **defaults | about | fields)


def trial(letter, model="haiku", case="c1", sample=1, **fields):
    status = {"P": "pass", "F": "fail", "E": "error"}[letter]
    outcome = {"reason": OVERLOADED} if letter == "E" else {"verdicts": [verdict(status)]}
    return TrialResult(model=model, case=case, sample=sample, status=status, **outcome | fields)


def summary_of(trials, threshold=1.0, columns=None, **details):
    names = dict.fromkeys(one.case for one in trials)
    cases = {name: CaseInfo(id=n, threshold=threshold) for n, name in enumerate(names, 1)}
    labels = {
        one.model: ModelIdentity(scripted=one.model.startswith("scripted:")) for one in trials
    }
    return summarize(trials, cases, labels | (columns or {}), **details)


def graded(models, costs=None, **details):
    """`graded({"haiku": "PP PF"})` is two cases of two samples. A dash is a case with no trial."""
    models = {"haiku": models} if isinstance(models, str) else models
    trials = [
        trial(letter, model, f"c{number}", sample, cost_usd=(costs or {}).get(model))
        for model, cases in models.items()
        for number, letters in enumerate(cases.split(), 1)
        for sample, letter in enumerate(letters.strip("-"), 1)
    ]
    return summary_of(trials, **details)
