"""harness grade"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from harness.cli import options
from harness.config.settings import defaults_of, settings_from
from harness.core.errors import HarnessError
from harness.results.graded_run import GradedRun
from harness.results.inputs import GradingInputs
from harness.results.staleness import suite_changes
from harness.storage.workspace import Run


@options.takes(
    *("judge", "allow", "max_cost", "max_total_tokens", *defaults_of("report")),
    models=options.IN_RUN,
    max_tokens="Output tokens for one reply of the judge.  [default: the run's]",
)
def command(
    run: options.RunPath,
    rest: Annotated[
        list[str] | None,
        Argument(
            metavar="[EVALS] [MODEL]...",
            help="The cases to grade by (default: the run's own suite), and the models to grade "
            "(default: all). The folders of further shards may stand here too.",
        ),
    ] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Grade the trials that are already on disk. No model is called, except a judge.

    \b
    Examples:
      harness grade
      harness grade workspaces/my-agent/iteration-2
      harness grade my-skill-workspace/iteration-1 evals.json sonnet haiku
    """
    runs, suites, names = [Run.locate(run)], [], list(given.pop("models") or ())
    for word in rest or ():
        path = Path(word)
        if path.is_dir() and Run.locate(path).read_manifest():
            runs.append(Run.locate(path))
        elif _is_suite(path):
            suites.append(path)
        else:
            names.append(word)
    if len(suites) > 1:
        raise HarnessError("a run is graded by one cases file.", where=suites[1])
    settings = settings_from(models=names, **given)
    inputs = GradingInputs(runs, settings, suites[0] if suites else None)
    with inputs.read_ahead():
        # These imports take about as long as that reading does.
        from harness.cli.results import load_printer, print_results
        from harness.reporting.progress import LiveProgress
        from harness.results.grade import grade_runs

        load_printer(as_json)
        graded = grade_runs(inputs, LiveProgress())
    raise Exit(print_results(graded, settings, as_json, _lack(graded, run)))


def _lack(graded: GradedRun, named: Path) -> str | None:
    """What keeps these trials from speaking for the suite. An iteration speaks only for itself."""
    if graded.manifest and graded.manifest.shard:
        return "The other shards are missing: name their folders too."
    if not named.samefile(graded.run.folder) and suite_changes(graded.summary, graded.manifest):
        return "The suite has changed since this run: run it again."
    return None


def _is_suite(path: Path) -> bool:
    """A model's name may be a folder's too, when the command is typed inside the run."""
    if path.is_dir():
        return (path / "evals").is_dir() or any(path.glob("evals.*"))
    return path.is_file() or path.suffix.lower() in (".json", ".yaml", ".yml")
