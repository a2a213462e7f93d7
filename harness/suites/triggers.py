"""A file of trigger queries becomes a Suite whose prompt is the skill's description."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import StrictBool

from harness.core.errors import HarnessError
from harness.core.files import relative_path, to_json
from harness.core.folder import SKILL_FILE, SKILL_TOOL
from harness.core.suite import DESCRIPTION, Case, MockRule, Problem, Suite, Tool
from harness.documents.locations import Location
from harness.jsondata.values import normalize_text
from harness.suites.cases import identities
from harness.suites.context import LoadContext
from harness.suites.file_format import Entry
from harness.suites.prompts import read_prompt, skill_setting, with_prompt
from harness.suites.skill_search import find_skill, once

_LISTS = ("triggers", "evals", "cases")
_NAME_LENGTH = 40
_INTRODUCTION = (
    "Load a skill: instructions and files for one kind of task. If a skill fits the user's "
    "request, load it before you do anything else. If none fits, do not call this tool.\n\nSkills:"
)


class _TriggerFile(Entry):
    foreign = ("$schema", *_LISTS)

    skill_name: str | None = None
    system: str | None = None


class _TriggerEntry(Entry):
    spellings: ClassVar[dict[str, str]] = {"prompt": "query"}
    foreign = ("id", "name", "eval_name", "prompt")

    query: str
    should_trigger: StrictBool
    tags: list[str] | None = None


def holds_triggers(raw: Any) -> bool:
    """Whether a document lists queries with `should_trigger`, and has no assertions."""
    key = _list_key(raw)
    items = raw[key] if key else raw
    if key == "triggers" or not isinstance(items, list):
        return key == "triggers" and not raw.keys() & {"evals", "cases"}
    keys = {name for item in items if isinstance(item, dict) for name in item}
    keys |= raw.keys() if key else set()
    checks = {"expectations", "assertions", "expected_behavior", "expected_output"}
    return "should_trigger" in keys and not keys & checks


def _list_key(raw: Any) -> str | None:
    return next((key for key in _LISTS if key in raw), None) if isinstance(raw, dict) else None


def load_triggers(
    path: Path, raw: Any, location: Location, context: LoadContext, prompt: Path | None
) -> Suite:
    """One case for each query. `prompt` holds a description to use in place of the skill's."""
    key = _list_key(raw)
    file = context.entry(_TriggerFile, raw if key else {}, location)
    items, at = (raw[key], location.at(key)) if key else (raw, location)
    if not isinstance(items, list) or not items:
        raise at.error("there are no queries.", 'List {"query": "…", "should_trigger": true}.')
    suite = Suite(name="", cases=[], path=path, may_run_code=True)
    suite.name = (file.skill_name or "").strip() or suite.own_dir.name
    skill = location.at("system").file(file.system) if file.system else _skill_of(suite, location)
    name = _name_of(skill)
    suite = suite.of_triggers(name)
    suite.skill_folder = relative_path(skill.parent, suite.locate("."))
    suite.tools = [_skill_tool(name, once(_skills_in, skill.parent.parent))]
    suite.sources = list(context.sources)

    written = at.each(items)
    named = [(_with_name(item), place) for item, place in written]
    for (item, place), (id, title) in zip(written, identities(named), strict=True):
        case = Case(id=id, name=title, prompt="")
        try:
            _fill(case, context.entry(_TriggerEntry, item, place), name, place)
        except HarnessError as error:
            suite.problems.append(Problem.of(error, title))
        suite.cases.append(case)
    return with_prompt(suite, prompt or skill)


def _skill_of(suite: Suite, location: Location) -> Path:
    here = suite.locate(".")
    above = (folder / SKILL_FILE for folder in (here, *here.parents[:2]))
    if found := next((file for file in above if file.is_file()), None) or find_skill(suite):
        return found
    raise location.error(
        "nothing says which SKILL.md these queries are for.",
        'Put the file in the skill\'s evals/, or write {"system": "…/SKILL.md", "triggers": […]}.',
    )


def _name_of(skill: Path) -> str:
    return skill_setting("name", read_prompt(skill).front_matter) or skill.parent.name


def _skills_in(folder: Path) -> dict[str, str]:
    """The name and description of each skill there that a model may choose."""
    skills = {}
    for file in sorted(folder.glob(f"*/{SKILL_FILE}")):
        with suppress(HarnessError, OSError):
            front_matter = read_prompt(file).front_matter
            is_hidden = skill_setting("disable-model-invocation", front_matter) == "true"
            if not is_hidden and (description := skill_setting("description", front_matter)):
                skills[_name_of(file)] = " ".join(description.split())
    return skills


def _skill_tool(name: str, neighbours: dict[str, str]) -> Tool:
    skills = dict(sorted((neighbours | {name: DESCRIPTION}).items()))
    parameter = {"type": "string", "enum": list(skills)}
    return Tool(
        name=SKILL_TOOL,
        description="\n".join([_INTRODUCTION, *(f"- {n}: {text}" for n, text in skills.items())]),
        input_schema={"type": "object", "properties": {"skill": parameter}, "required": ["skill"]},
        mock=[MockRule(action="returns", value="The skill is loaded.")],
    )


def _with_name(item: Any) -> Any:
    """A query has no name as a rule, and a table of numbers would tell nothing."""
    if not isinstance(item, dict) or item.get("name") or isinstance(item.get("id"), str):
        return item
    query = normalize_text(str(item.get("query") or item.get("prompt") or ""))
    slug = "-".join(re.findall(r"\w+", query.lower()))
    if len(slug) > _NAME_LENGTH:
        slug = slug[: _NAME_LENGTH + 1].rsplit("-", 1)[0]
    return item | {"name": slug}


def _fill(case: Case, entry: _TriggerEntry, skill: str, location: Location) -> None:
    if not entry.query.strip():
        raise location.at("query").error("it is empty.", "Write what the user says.")
    verb = "is used" if entry.should_trigger else "is not used"
    case.prompt, case.should_trigger = entry.query, entry.should_trigger
    case.expectations = [f"skill {to_json(skill)} {verb}"]
    case.tags = [*(entry.tags or ()), "should" if entry.should_trigger else "should-not"]
