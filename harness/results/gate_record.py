"""gate.json: what `run --against` found, kept with the run for its reports."""

from harness.core.files import digest, write_atomically
from harness.core.record import Record
from harness.core.results import Summary
from harness.results.changes import Comparison
from harness.results.graded_run import GradedRun
from harness.storage.workspace import read_record

GATE = "gate.json"


class _GateRecord(Record):
    format: int = 1
    # Of the grades that were compared.
    digest: str
    comparison: Comparison


def save_gate(graded: GradedRun, comparison: Comparison) -> None:
    """Keep the gate's finding in the run's folder."""
    record = _GateRecord(digest=_digest(graded.summary), comparison=comparison)
    write_atomically(graded.run.folder / GATE, record.model_dump_json(indent=1) + "\n")


def saved_gate(graded: GradedRun) -> Comparison | None:
    """None where the run was no gate, or has other grades by now."""
    record = read_record(graded.run.folder / GATE, _GateRecord.model_validate, "comparison")
    return record.comparison if record and record.digest == _digest(graded.summary) else None


def _digest(summary: Summary) -> str:
    return digest([[one.model, one.case, one.sample, one.status] for one in summary.trials])
