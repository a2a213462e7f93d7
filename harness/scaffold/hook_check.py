"""What is wrong with the suites that an edited file belongs to. No model is called."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from harness.config.project import find_project
from harness.core.errors import HarnessError, NotTrustedError
from harness.core.files import read_text, to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Problem, Suite
from harness.core.text import command_line, display_path, plural
from harness.scaffold.hook_event import FileEdit
from harness.suites.finding import cases_files_of, find_suite, suites_in
from harness.suites.loading import load_suite

_MOST_SHOWN = 10

_EVALS_KEY = lazy_regex(r'^(?:evals|cases):|"(?:evals|cases)"\s*:', re.MULTILINE)


def complaints(edit: FileEdit) -> list[str]:
    """A message for each suite that has problems after this edit."""
    if edit.path.name == "pyproject.toml":
        return _about_settings(edit.path)
    paths = dict.fromkeys(path.parent.resolve() / path.name for path in _candidates(edit))
    return [_complaint(path, found) for path in paths if (found := _problems(path, edit))]


def _about_settings(path: Path) -> list[str]:
    try:
        project = find_project(path.parent)
        if project.suite and project.root == path.parent:
            find_suite(None, project)
    except HarnessError as error:
        return [str(error)] if error.where == display_path(path) else []
    return []


def _candidates(edit: FileEdit) -> Iterator[Path]:
    # A second cases file in evals/ has a name of its own.
    is_beside = edit.path.parent.name == "evals" and edit.path.suffix in (".json", ".yaml", ".yml")
    if is_beside and _EVALS_KEY.search(f"{edit.before}\n{_text_of(edit.path)}"):
        yield edit.path
    # These may lie outside the project, or in a hidden folder.
    for folder in edit.path.parents:
        yield from cases_files_of(folder)
    yield from suites_in(edit.project)


def _problems(path: Path, edit: FileEdit) -> list[Problem]:
    is_cases_file = path.resolve() == edit.path
    try:
        # An edit outside the project does not name the suite that the file happens to belong to.
        suite = load_suite(path, may_run_code=path.resolve().is_relative_to(edit.project.resolve()))
    except NotTrustedError:
        return []
    except HarnessError as error:
        problem = Problem.of(error)
        return [problem] if is_cases_file or _names(problem, edit.path) else []
    is_used = is_cases_file or edit.path in suite.sources
    is_script = edit.path.parent == suite.locate("scripts")
    # A file that failed to load is not among the sources.
    if not (is_used or is_script or any(_names(one, edit.path) for one in suite.problems)):
        return []

    from harness.models.scripted import script_problems
    from harness.suites.checking import check_suite

    # Prose may be meant for `--judge`, so it counts only where the edit touches it.
    problems = check_suite(suite, judge_prose=True) + script_problems(suite)
    problems += check_suite(_with_touched_sentences(suite, edit, is_cases_file))
    errors = {(one.where, one.what): one for one in problems if one.severity == "error"}
    return list(errors.values())


def _names(problem: Problem, path: Path) -> bool:
    whole_word = rf"(?<!\S)({re.escape(display_path(path))}|{re.escape(path.name)})(?![\w/\\-])"
    return bool(re.search(whole_word, f"{problem.where} {problem.what}"))


def _with_touched_sentences(suite: Suite, edit: FileEdit, is_cases_file: bool) -> Suite:
    """The old text is searched and not parsed, since this edit may be the one that mends it."""
    unfolded = " ".join(edit.before.split())
    # Once the tool `search` is gone, "search query is milk" reads as prose.
    gone = _words(edit.before) - _words(_text_of(edit.path))

    def is_new(sentence: str) -> bool:
        plain = " ".join(sentence.split())
        quoted = (to_json(plain)[1:-1], json.dumps(plain)[1:-1], plain.replace("'", "''"))
        return not any(spelling in unfolded for spelling in (plain, *quoted))

    def is_touched(sentence: str) -> bool:
        return is_new(sentence) if is_cases_file else bool(gone & _words(sentence))

    cases = [
        case.model_copy(update={"expectations": list(filter(is_touched, case.expectations))})
        for case in suite.cases
    ]
    return suite.model_copy(update={"cases": cases})


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))


def _text_of(path: Path) -> str:
    """Loading the suite is what reports a file that cannot be read."""
    try:
        return read_text(path)
    except HarnessError:
        return ""


def _complaint(path: Path, problems: list[Problem]) -> str:
    check = command_line(["harness", "check", display_path(path)])
    heading = f"After this edit, `{check}` finds {plural(len(problems), 'problem')}:"
    more = ["…"] if len(problems) > _MOST_SHOWN else []
    return "\n".join([heading, *map(str, problems[:_MOST_SHOWN]), *more])
