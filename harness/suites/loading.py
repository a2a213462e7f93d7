"""A folder or a cases file becomes a Suite."""

from pathlib import Path

from harness.config.project import Project
from harness.core.files import StrPath
from harness.core.suite import Problem, Suite
from harness.documents.locations import Location
from harness.suites.cases import CaseReader
from harness.suites.context import LoadContext
from harness.suites.file_format import SuiteFile
from harness.suites.finding import cases_file, find_suite
from harness.suites.prompts import SKILL_FILE, with_prompt
from harness.suites.tools import ToolReader


def open_suite(given: StrPath | None, project: Project) -> Suite:
    """Load the suite that `find_suite` picks."""
    return load_suite(find_suite(None if given is None else Path(given), project))


def load_suite(path: Path, *, prompt: Path | None = None) -> Suite:
    """Raises HarnessError for what spoils the whole suite; the rest goes into its problems."""
    given = cases_file(path)
    path = given.parent.resolve() / given.name
    context = LoadContext(path.parent)
    raw, location = context.document(path)
    is_bare_list = isinstance(raw, list)
    file = context.entry(SuiteFile, {"evals": raw} if is_bare_list else raw, location)

    suite = Suite(name="", cases=[], path=path, may_run_code=True)
    suite.name = (file.skill_name or "").strip() or suite.skill_dir.name
    tools = ToolReader(context)
    if file.tools is not None:
        suite.tools = tools.read(file.tools, location.at("tools"))
    if file.state is not None:
        suite.state = context.state(file.state, location.at("state"))
    graders = map(location.at("graders").path_to, file.graders or ())
    suite.graders = [context.use(grader) for grader in graders]
    if (script := suite.skill_dir / "scripts" / "call_tool.sh").is_file():
        suite.script = context.use(script)
    written = (location if is_bare_list else location.at("evals")).each(file.evals)
    CaseReader(suite, file, location, tools).read_all(written)
    if file.mocks:
        tools.add_suite_rules(suite, file.mocks, location.at("mocks"))
    suite.sources = list(context.sources)
    if prompt := prompt or _own_prompt(suite, file, location):
        suite = with_prompt(suite, prompt)
    if context.ignored:
        what = f"ignored keys that harness does not use: {', '.join(context.ignored)}."
        suite.problems.append(Problem(where=str(location), what=what, severity="note"))
    return suite


def _own_prompt(suite: Suite, file: SuiteFile, location: Location) -> Path | None:
    if file.system is not None:
        return location.at("system").file(file.system)
    usual = (suite.skill_dir / SKILL_FILE, suite.locate("..") / SKILL_FILE)
    return next((path for path in usual if path.is_file()), None)
