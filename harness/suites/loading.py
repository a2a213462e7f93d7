"""A folder or a cases file becomes a Suite."""

from pathlib import Path

from harness.config.project import Project
from harness.core.errors import HarnessError
from harness.core.files import StrPath, relative_path
from harness.core.folder import SKILL_FILE
from harness.core.suite import Problem, Suite
from harness.core.text import command_line, display_path, join_names
from harness.documents.locations import Location
from harness.suites.builtins import add_commands, choose_builtins, read_commands, use_trial_paths
from harness.suites.cases import CaseReader, has_only_expected_output
from harness.suites.context import LoadContext
from harness.suites.file_format import SERVERS_KEY, SuiteFile, cases_key
from harness.suites.finding import cases_file, find_suite
from harness.suites.prompts import with_prompt
from harness.suites.skill_search import find_skill, is_kept_apart
from harness.suites.skills import add_skill
from harness.suites.tools import ToolReader
from harness.suites.triggers import holds_triggers, load_triggers


def open_suite(given: StrPath | None, project: Project) -> Suite:
    """Load the suite that `find_suite` picks."""
    return load_suite(find_suite(None if given is None else Path(given), project))


def load_suite(path: Path, *, prompt: Path | None = None, may_run_code: bool = True) -> Suite:
    """Read a suite. Raises HarnessError for what spoils it all; the rest go into its problems."""
    given = cases_file(path)
    path = given.parent.resolve() / given.name
    context = LoadContext(path.parent, may_run_code)
    if path.suffix == ".py":
        raise _not_cases("Python", "--tools", path)
    raw, location = context.document(path)
    if other := _other_format(raw):
        raise _not_cases(*other, path)
    if holds_triggers(raw):
        return load_triggers(path, raw, location, context, prompt)
    is_bare_list = isinstance(raw, list)
    file = context.entry(SuiteFile, {"evals": raw} if is_bare_list else raw, location)
    if not is_bare_list and "evals" in raw and isinstance(raw.get("cases"), list):
        raise location.at("cases").error("the suite has both evals and cases.", "Merge them.")

    # Its parts are validated as they are read, so no validator need be built for the whole.
    suite = Suite.model_construct(name="", cases=[], path=path, may_run_code=may_run_code)
    suite.name = (file.skill_name or "").strip() or suite.skill_dir.name
    tools = ToolReader(context)
    if file.tools is not None:
        suite.tools = tools.read(file.tools, location.at("tools"))
    if file.state is not None:
        suite.state = context.state(file.state, location.at("state"))
    graders = map(location.at("graders").path_to, file.graders or ())
    suite.graders = [context.use(grader) for grader in graders]
    own_prompt = _own_prompt(suite, file, location, is_replaced=prompt is not None)
    skill = own_prompt if own_prompt and own_prompt.name == SKILL_FILE else None
    if (script := suite.skill_dir / "scripts" / "call_tool.sh").is_file():
        suite.script = context.use(script)
    choose_builtins(suite, file, location, is_skill=skill is not None)
    reader = CaseReader(suite, file, location, tools)
    reader.read_all((location if is_bare_list else location.at(cases_key(raw))).each(file.evals))
    commands = read_commands(file.commands, location.at("commands"), tools)
    add_commands(suite, commands, reader.commands, location)
    if file.mocks:
        tools.add_suite_rules(suite, file.mocks, location.at("mocks"))
    suite.sources = list(context.sources)
    has_tools = suite.script or any(c.tools is not None for c in suite.cases) or suite.tools
    names_skill = file.skill_name or any(case.expected_skill for case in suite.cases)
    suite.needs_skill = not has_tools and bool(names_skill or is_kept_apart(suite))
    if skill and any(map(suite.builtins_for, suite.cases)):
        add_skill(suite, skill, [path for path in suite.sources if path not in reader.inputs.paths])
    if suite.skill and suite.commands:
        use_trial_paths(suite, suite.skill)
    if prompt := prompt or own_prompt:
        suite = with_prompt(suite, prompt)
    if described := [case.name for case in suite.cases if has_only_expected_output(case)]:
        what = f"a judge is needed where there is only an expected_output: {join_names(described)}."
        suite.problems.append(Problem(where=str(location), what=what, severity="note"))
    if reader.has_unchecked_skill:
        what = "expected_skill is not checked: the model is given its skill, and chooses none."
        mend = "Test the choice with trigger queries."
        suite.problems.append(Problem(where=str(location), what=what, mend=mend, severity="note"))
    for source, keys in context.ignored.items():
        what = f"ignored keys that harness does not use: {', '.join(keys)}."
        suite.problems.append(Problem(where=display_path(source), what=what, severity="note"))
    return suite


def _other_format(raw: object) -> tuple[str, str] | None:
    """What a file with no cases is instead, and the option of `init` that reads it."""
    if isinstance(raw, list):
        keys = raw[0].keys() if raw and isinstance(raw[0], dict) and "prompt" not in raw[0] else ()
        is_tools = {"input_schema", "inputSchema", "parameters", "function"}.intersection(keys)
        return ("a list of tools", "--tools") if is_tools else None
    if not isinstance(raw, dict) or cases_key(raw) in raw:
        return None
    if "openapi" in raw or "swagger" in raw:
        return "an OpenAPI document", "--tools"
    return ("a list of MCP servers", "--mcp") if SERVERS_KEY in raw else None


def _not_cases(kind: str, option: str, path: Path) -> HarnessError:
    command = command_line(["harness", "init", option, display_path(path)])
    mend = f"To start a suite from its tools: {command}"
    return HarnessError(f"this is {kind}, not a cases file.", where=path, mend=mend)


def _own_prompt(
    suite: Suite, file: SuiteFile, location: Location, is_replaced: bool
) -> Path | None:
    """The prompt's file. A skill that is found elsewhere becomes the suite's `skill_folder`."""
    if file.system is not None:
        if is_replaced and not location.at("system").path_to(file.system).is_file():
            return None
        return location.at("system").file(file.system)
    usual = (suite.skill_dir / SKILL_FILE, suite.locate("..") / SKILL_FILE)
    found = next((path for path in usual if path.is_file()), None)
    if not found and (file.skill_name or is_kept_apart(suite)) and (found := find_skill(suite)):
        suite.skill_folder = relative_path(found.parent, suite.locate("."))
    return found
