"""Graded runs on disk, and commands run on them in this process."""

from typer.testing import CliRunner

from harness.cli.app import build_app
from harness.core.suite import Case, Suite
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Workspace


def save(workspace, summary, prompt="Be brief."):
    cases = [Case(id=case.id, name=name, prompt="Book it.") for name, case in summary.cases.items()]
    columns = [Column(label=label, model=label.split("@")[0]) for label in summary.models]
    suite = Suite(name="demo", cases=cases, prompt=prompt)
    run = Workspace(workspace).new_run(Manifest.of(suite, columns, partial=summary.partial))
    run.write_summary(summary)
    return run


def invoke(name, *arguments):
    """A HarnessError is raised, not printed."""
    words = [name, *map(str, arguments)]
    return CliRunner().invoke(build_app([name]), words, catch_exceptions=False)
