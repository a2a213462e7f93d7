"""Several shards' folders, taken as one run."""

from harness.core.errors import HarnessError
from harness.core.files import shown
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run


def manifest_of(runs: list[Run]) -> Manifest | None:
    """Shards are graded against the whole run's plan, so that a lost one shows as errors."""
    first = runs[0].read_manifest()
    if len(runs) == 1:
        return first
    shapes = []
    for run in runs:
        manifest = run.read_manifest()
        if not first or not manifest or not manifest.shard:
            raise HarnessError(
                "this is not a shard, and only shards are graded together.",
                where=shown(run.folder),
                mend="Grade one run at a time, and set them side by side with `harness compare`.",
            )
        columns = [(column.label, column.info.id) for column in manifest.columns]
        shapes.append((manifest.digests, manifest.samples, manifest.shard[1], columns))
        if shapes[-1] != shapes[0]:
            raise HarnessError(
                f"this shard's suite or options differ from those of {shown(runs[0].folder)}.",
                where=shown(run.folder),
            )
    return first and first.model_copy(update={"shard": None})
