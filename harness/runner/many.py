"""`run --all`: several suites on one runner, and so on one budget and one set of rate limits."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError, NothingFailedError
from harness.core.files import relative_path
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.results.many import ManySummary, SuiteResult
from harness.results.summary import exit_code
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.storage.manifest import safe_name
from harness.storage.workspace import Workspace
from harness.suites.finding import is_selected
from harness.suites.loading import load_suite

Loaded = tuple[Path, Suite, Settings]


def load_all(paths: list[Path], settings: Settings) -> tuple[list[Loaded], list[SuiteResult]]:
    """Each suite that has cases to run, with its own settings; and those that do not load."""
    suites, broken = {}, []
    for path in paths:
        try:
            suites[path] = load_suite(path)
        except HarnessError as error:
            broken.append(_not_run(path, error))
    for word in settings.filter:
        if not any(is_selected(case, word) for one in suites.values() for case in one.cases):
            raise HarnessError(f"no case has the id, name or tag {word}.", where="--filter")
    return list(_with_settings(suites, settings)), broken


def _with_settings(suites: dict[Path, Suite], settings: Settings) -> Iterator[Loaded]:
    def usual(suite: Suite) -> Path:
        folder = Workspace.of(suite, settings).folder
        return folder / safe_name(suite.name) if settings.workspace else folder

    users = Counter(map(usual, suites.values()))
    for path, suite in suites.items():
        words = [w for w in settings.filter if any(is_selected(case, w) for case in suite.cases)]
        if settings.filter and not words:
            continue
        # Namesakes in one workspace would be taken for each other's earlier runs.
        if users[folder := usual(suite)] > 1:
            place = safe_name(relative_path(path, settings.project.root)[-100:])
            folder = folder.with_name(f"{folder.name}@{place}")
        has_control = settings.without_skill and bool(suite.prompt) and not suite.triggers
        own = {"workspace": folder, "filter": words, "without_skill": has_control}
        yield path, suite, settings.model_copy(update=own)


async def run_all(paths: list[Path], runner: Runner) -> ManySummary:
    """One suite after another. A suite with a problem costs the others nothing."""
    loaded, results = load_all(paths, runner.settings)
    for path, suite, settings in loaded:
        runner.settings = settings
        results.append(await _run_one(path, suite, runner))
    results.sort(key=lambda result: result.path)
    return ManySummary.of(results, runner.budget.bill.lines)


async def _run_one(path: Path, suite: Suite, runner: Runner) -> SuiteResult:
    name = display_path(path)
    if cap := runner.budget.reached:
        return SuiteResult(path=name, exit_code=3, reason=f"the budget of {cap} was spent.")
    try:
        runner.raise_if_stopped()
        graded = await run_suite(suite, runner)
    except NothingFailedError as news:
        return SuiteResult(path=name, exit_code=0, reason=str(news))
    except HarnessError as error:
        return _not_run(path, error)
    code = exit_code(graded.summary, runner.settings.min_pass_rate)
    folder = display_path(graded.run.folder)
    return SuiteResult(path=name, exit_code=code, run=folder, summary=graded.summary)


def _not_run(path: Path, error: HarnessError) -> SuiteResult:
    return SuiteResult(path=display_path(path), exit_code=2, reason=str(error))
