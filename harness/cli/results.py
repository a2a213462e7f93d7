"""How commands print their results, and the command that resumes them."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from harness.config.settings import Settings
from harness.core.results import Summary
from harness.core.stdout import echo, print_json
from harness.core.text import command_line, display_path
from harness.results.graded_run import GradedRun
from harness.results.summary import exit_code

INTERRUPTED = "\nInterrupted; every reply so far is saved. To go on"


def _change_since_last(graded: GradedRun) -> str | None:
    from harness.results.saved_run import compare_with_last

    last = compare_with_last(graded)
    return f"Since {last[0]}: {last[1].headline}" if last else None


def load_printer(as_json: bool) -> None:
    """Import what `print_results` will need, for a command that has the time now."""
    if not as_json:
        import_module("harness.reporting.terminal.summary")


def print_results(
    graded: GradedRun,
    settings: Settings,
    as_json: bool,
    lack: str | None = None,
    again: Sequence[str] = (),
) -> int:
    """Print a graded run as tables or JSON, and return its exit code.

    `lack` says what evidence is missing, which makes a pass exit 3. `again` is the command that
    made the run, up to its options; a new run is also set against the one before it.
    """
    bar = settings.min_pass_rate
    if as_json:
        print_json(graded.summary)
        for problem in graded.chosen.problems:
            echo(f"error: {problem}", err=True)
        if lack:
            echo(lack, err=True)
    else:
        from harness.reporting.terminal.page import make_console
        from harness.reporting.terminal.summary import print_summary

        change = _change_since_last(graded) if again else None
        print_summary(
            graded.chosen,
            make_console(),
            min_pass_rate=bar,
            run=display_path(graded.run.folder),
            remarks=[remark for remark in (lack, change) if remark],
            is_lacking=bool(lack),
            again=again,
        )
    return exit_code(graded.chosen, bar) or (3 if lack else 0)


def has_unfinished(summary: Summary) -> bool:
    """Whether some trial ended in an error that --resume would try again."""
    return any(trial.status == "error" and not trial.verdicts for trial in summary.trials)


def print_resume(lead: str, command: str, suite: Path, folder: Path, flags: Sequence[str]) -> None:
    """Print `lead`, and below it the command that resumes the run in `folder`."""
    words = ["harness", command, display_path(suite), "--workspace", display_path(folder)]
    echo(f"{lead}:\n  {command_line([*words, '--resume', *flags])}", err=True)
