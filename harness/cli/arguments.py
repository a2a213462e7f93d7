"""Callbacks for arguments: RUN's default, hints for a misplaced word, and shell completion."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from typer import Context

from harness.config.project import find_project
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.folder import SKILL_FILE
from harness.core.suite import Suite
from harness.core.text import command_line, display_path
from harness.models.providers import ALIASES, PROVIDERS

_LONE_WORD = "harness.lone_word"


def suite_meant(ctx: Context, path: Path | None) -> Path | None:
    """Refuse a model or a prompt that stands where SUITE goes, with the flag that it needs."""
    if path is None or ctx.resilient_parsing:
        return path
    word, takes = str(path), {param.name for param in ctx.command.params}
    if "models" in takes and not path.exists() and _is_model(word):
        mend = f"Models follow --models, with commas and no spaces: --models A,{word}"
        raise HarnessError("this is a model, not a suite.", where=word, mend=mend)
    if path.is_file() and path.suffix.lower() in (".md", ".txt") and path.name != SKILL_FILE:
        mend = "Name the suite's folder or cases file."
        if takes & {"prompt", "prompts"}:
            mend = f"To use it as the prompt, write --prompt {word}"
        raise HarnessError("this is not a cases file.", where=word, mend=mend)
    return path


def run_meant(ctx: Context, path: Path | None) -> Path | None:
    """RUN, which is the project's workspace where it is left out."""
    if ctx.resilient_parsing:
        return path
    if path is None:
        return _own_workspace(or_triggers=ctx.info_name in ("show", "report"))
    path = own_iteration(path)
    if not path.exists() and len(path.parts) == 1 and ctx.info_name == "show":
        with suppress(HarnessError):
            # It may be CASE, with RUN left out. `case_meant` sees whether another word follows.
            workspace, ctx.meta[_LONE_WORD] = _own_workspace(), path
            return workspace
    return _folder(path)


def case_meant(ctx: Context, word: str | None) -> str | None:
    """CASE, which may stand alone for that case in the project's newest run."""
    if (first := ctx.meta.get(_LONE_WORD)) and word:
        _folder(first)
    return str(first) if first else word


def side_meant(ctx: Context, path: Path) -> Path:
    """A side of a comparison. A model's name there is refused, with the command that is meant."""
    if ctx.resilient_parsing or path.exists():
        return path
    if _is_model(str(path)):
        run = "RUN"
        with suppress(HarnessError):
            run = display_path(_own_workspace())
        command = command_line(["harness", "compare", run, run, "--models", f"{path},OTHER"])
        mend = f"For two models of one run: {command}"
        raise HarnessError("this is a model, not a run.", where=path, mend=mend)
    return own_iteration(path)


def own_iteration(path: Path) -> Path:
    """`iteration-3` alone, as a run's conclusion names it, is that run of the project's."""
    if not path.exists() and re.fullmatch(r"iteration-\d+", str(path)):
        with suppress(HarnessError):
            return _own_workspace() / path
    return path


def _folder(path: Path) -> Path:
    if not path.is_dir():
        mend = "RUN comes first: a workspace, or one of its iteration folders."
        with suppress(HarnessError):
            mend += f" This project's is {display_path(_own_workspace())}"
        what = "this is not a folder." if path.exists() else "there is no such folder."
        raise HarnessError(what, where=path, mend=mend)
    return path


def is_run(word: str) -> bool:
    """Whether a word names an iteration folder, or a workspace that has one."""
    from harness.storage.workspace import Workspace

    path = Path(word)
    return path.name.startswith("iteration-") or bool(Workspace(path).runs())


def complete_models(incomplete: str) -> list[str]:
    """Complete --models with the aliases and the project's named models."""
    # Names with a colon are left out, as bash would start a new word there.
    with suppress(HarnessError):
        return _continuing(incomplete, [*ALIASES, *find_project().models])
    return []


def complete_cases(ctx: Context, incomplete: str) -> list[str]:
    """Complete --filter with the suite's case names and tags."""
    with suppress(HarnessError):
        # Pressing Tab runs nobody's code, so a suite with Python tools has no completions.
        cases = _suite(ctx.params.get("suite") or None, may_run_code=False).cases
        return _continuing(incomplete, (word for case in cases for word in (case.name, *case.tags)))
    return []


def _continuing(typed: str, names: Iterable[str]) -> list[str]:
    """The ways to finish the last name of a list with commas."""
    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in dict.fromkeys(names) if name.startswith(last)]


def _is_model(word: str) -> bool:
    has_provider = word.startswith(tuple(f"{provider}:" for provider in PROVIDERS))
    return has_provider or word in ALIASES or word in find_project().models


def _suite(given: str | None = None, *, may_run_code: bool = True) -> Suite:
    from harness.suites.finding import find_suite
    from harness.suites.loading import load_suite

    path = find_suite(None if given is None else Path(given), find_project())
    return load_suite(path, may_run_code=may_run_code)


def _own_workspace(*, or_triggers: bool = False) -> Path:
    """With `or_triggers`, that of the skill's trigger queries, if they were run last."""
    from harness.storage.workspace import Workspace

    try:
        suite, settings = _suite(), settings_from()
        workspaces = [Workspace.of(suite, settings)]
    except HarnessError as error:
        raise HarnessError(
            "name a run, such as workspaces/my-agent. There is no default here:", mend=str(error)
        ) from None
    if or_triggers and suite.skill:
        workspaces.append(Workspace.of(suite.of_triggers(suite.skill.name), settings))
    if not (newest := [runs[-1] for one in workspaces if (runs := one.runs())]):
        mend = "Make one with `harness run`, or name another workspace."
        raise HarnessError("there is no run here yet.", where=workspaces[0].folder, mend=mend)
    return max(newest, key=lambda run: run.begun).folder.parent
