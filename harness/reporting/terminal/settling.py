"""The command that would tell a suspected drop from chance."""

from harness.analysis.changes import Comparison
from harness.core.text import command_line
from harness.storage.manifest import Manifest

# At five samples a side, a case that really broke is a regression by itself.
_FEWEST_SAMPLES = 5


def settling_command(
    comparison: Comparison, manifest: Manifest | None, suite: str | None
) -> str | None:
    suspects = [
        (model.after_label, case, case.after.graded)
        for model in comparison.models
        for case in model.cases
        if case.change == "suspected" and case.after
    ]
    if not suspects:
        return None
    # A label may add the prompt's name to the model's.
    typed = {column.label: column.model for column in manifest.columns} if manifest else {}
    models = dict.fromkeys(typed.get(label, label) for label, _, _ in suspects)
    ids = dict.fromkeys(case.case if case.id is None else str(case.id) for _, case, _ in suspects)
    samples = max(_FEWEST_SAMPLES, *(4 * graded for _, _, graded in suspects))
    words = ["harness", "run", *([suite] if suite else [])]
    words += ["--models", ",".join(models), "--filter", ",".join(ids), "--samples", str(samples)]
    return command_line(words)
