import json
from pathlib import Path

import pytest

from harness.core.trace import TrialId
from harness.importers.formats import ImportRequest, import_files


@pytest.fixture
def samples():
    """Made-up files. Each trace format's holds the same conversation."""
    return Path(__file__).with_name("samples")


@pytest.fixture
def save():
    def write(name, *values):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("".join(json.dumps(value) + "\n" for value in values))
        return Path(name)

    return write


@pytest.fixture
def traces():
    """Import, and read each trial back from disk, in the order of models, cases and samples."""

    def read(format, *files, **options):
        run = import_files(ImportRequest(format, Path("out"), list(files), **options)).written.run
        manifest = run.read_manifest()
        return [
            run.outputs(manifest.trial_folder(TrialId(column.label, case.name, sample))).read()
            for column in manifest.columns
            for case in manifest.suite.cases
            for sample in range(1, manifest.samples + 1)
        ]

    return read
