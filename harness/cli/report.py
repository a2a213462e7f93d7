"""harness report"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from harness.cli import options
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.files import encode
from harness.core.folder import SKILL_FILE
from harness.core.stdout import echo, print_data
from harness.core.text import display_path
from harness.reporting.html.page import render_html
from harness.reporting.junit import render_junit
from harness.reporting.markdown import render_comparison, render_markdown
from harness.results.baseline import ADVISED_SAMPLES, render_baseline
from harness.results.gate_record import GATE, GateRecord, saved_gate
from harness.results.graded_run import GradedRun
from harness.results.rates import tallies
from harness.results.replacement import with_differences
from harness.results.saved_run import open_run, protected_files

_STANDARD_OUTPUT = Path("-")
_SUFFIXES = {"--html": ".html", "--markdown": ".md", "--junit": ".xml", "--baseline": ".json"}


@options.takes(
    "margin", min_pass_rate="The bar that the conclusion holds models to.  [default: the run's]"
)
def command(
    run: options.RunPath,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="One page to explore, which works offline.")
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="A comment for a pull request.")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="XML for a CI system's test view.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Results to commit, for `run --against`.")
    ] = None,
    **given: Any,
) -> None:
    """Write a run as HTML, Markdown, JUnit or a baseline. A FILE of - is standard output.

    With no format, report.html is written in the run's folder.

    \b
    Examples:
      harness report workspaces/my-agent
      harness report workspaces/my-agent --junit junit.xml --markdown -
    """
    asked = {"--html": html, "--markdown": markdown, "--junit": junit, "--baseline": baseline}
    targets = {flag: path for flag, path in asked.items() if path}
    _check_distinct(targets)
    settings = settings_from(**given)
    graded = open_run(run, settings)
    _check_replaceable(targets, graded)
    saved = graded.summary
    gate = saved_gate(graded)
    if not gate and (graded.run.folder / GATE).exists():
        saved.notes.append("The gate's finding is left out: the run has other grades by now.")
    bar = saved.min_pass_rate if settings.min_pass_rate is None else settings.min_pass_rate
    graded = replace(graded, summary=with_differences(saved, settings.margin or saved.margin, bar))
    renderers: dict[str, Callable[[], str]] = {
        "--html": lambda: render_html(graded, bar),
        "--markdown": lambda: _comment(graded, gate, bar),
        "--baseline": lambda: _baseline(graded),
        "--junit": lambda: render_junit(graded.summary, gate),
    }
    for flag, path in (targets or {"--html": graded.run.folder / "report.html"}).items():
        content = renderers[flag]()
        if path == _STANDARD_OUTPUT:
            print_data(content, end="")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(content))
        echo(f"Wrote {display_path(path)}", err=_STANDARD_OUTPUT in targets.values())


def _comment(graded: GradedRun, gate: GateRecord | None, bar: float | None) -> str:
    """What a gate found comes first, and the run's own results fold away below it."""
    results = render_markdown(graded.summary, bar)
    if not gate:
        return results
    folded = f"<details><summary>The first samples</summary>\n\n{results}\n</details>\n"
    return f"{render_comparison(gate.comparison)}\n{folded}"


def _baseline(graded: GradedRun) -> str:
    text = render_baseline(graded.summary)
    counts = (
        one.graded for cases in tallies(graded.summary.trials).values() for one in cases.values()
    )
    if min(counts, default=0) < ADVISED_SAMPLES:
        echo(
            f"note: with under {ADVISED_SAMPLES} samples a case, a gate needs many more trials to "
            f"prove a drop. Prefer a run with --samples {ADVISED_SAMPLES} or more.",
            err=True,
        )
    return text


def _check_replaceable(targets: dict[str, Path], graded: GradedRun) -> None:
    for flag, path in targets.items():
        if path == _STANDARD_OUTPUT or not path.is_file():
            continue
        # A skill's prompt is known by its name, even where its suite is gone or does not load.
        if path.resolve().name == SKILL_FILE or any(
            own.exists() and own.samefile(path.resolve().parent if own.is_dir() else path)
            for own in protected_files(graded)
        ):
            raise HarnessError(
                f"{display_path(path)} is part of the suite or the run, and would be overwritten.",
                where=flag,
                mend=f"Name the file to write the report to, such as report{_SUFFIXES[flag]}.",
            )


def _check_distinct(targets: dict[str, Path]) -> None:
    taken: dict[Path, str] = {}
    for flag, path in targets.items():
        if (first := taken.setdefault(path.resolve(), flag)) != flag:
            place = "standard output" if path == _STANDARD_OUTPUT else display_path(path)
            mend = "Give each format a file of its own."
            raise HarnessError(f"{first} already writes to {place}.", where=flag, mend=mend)
