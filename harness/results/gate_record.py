"""gate.json: what `run --against` found, kept with the run for its reports."""

from harness.core.files import digest, write_atomically
from harness.core.record import Record, Text, empty_list
from harness.core.results import Summary, TrialResult
from harness.results.changes import Comparison
from harness.results.graded_run import GradedRun
from harness.storage.workspace import read_record

GATE = "gate.json"


class GateRecord(Record):
    """A gate's finding, and the trials that it rests on beyond the run's own."""

    format: int = 1
    # Of the run's own grades.
    digest: str
    baseline: Text = "the baseline"
    comparison: Comparison
    # Of the cases that were sampled again. They count in place of the run's own trials of those.
    fresh: list[TrialResult] = empty_list()


def save_gate(graded: GradedRun, comparison: Comparison, baseline: str, decided: Summary) -> None:
    """Keep the gate's finding in the run's folder. `decided` holds the trials that it compared."""
    own = {one.folder for one in graded.summary.trials}
    record = GateRecord(
        digest=_digest(graded.summary),
        baseline=baseline,
        comparison=comparison,
        fresh=[one for one in decided.trials if one.folder not in own],
    )
    write_atomically(graded.run.folder / GATE, record.model_dump_json(indent=1) + "\n")


def saved_gate(graded: GradedRun) -> GateRecord | None:
    """None where the run was no gate, or has other grades by now."""
    record = read_record(graded.run.folder / GATE, GateRecord.model_validate, "comparison")
    return record if record and record.digest == _digest(graded.summary) else None


def _digest(summary: Summary) -> str:
    return digest(
        [
            [one.model, one.case, one.sample, one.status, [v.text for v in one.verdicts]]
            for one in summary.trials
        ]
    )
