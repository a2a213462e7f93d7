"""An import on disk: a cases file and an ordinary run. Nothing that is there is ever replaced."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from harness.core.errors import MockError
from harness.core.files import encode, to_json, write_atomically
from harness.core.folder import SKILL_FILE
from harness.core.results import ModelIdentity
from harness.core.suite import Case, Suite, Tool
from harness.core.trace import TrialId
from harness.importers.conversation import Conversation
from harness.importers.grid import NO_PROMPT, Grid
from harness.jsondata.schema import call_error
from harness.storage.manifest import Column, Manifest
from harness.storage.outputs import Outputs
from harness.storage.workspace import Run, Workspace

_FEW_CASES = 20


@dataclass(frozen=True, slots=True)
class Written:
    """Where an import went."""

    cases_file: Path
    # None where the source had cases and no conversations.
    run: Run | None = None
    # Every model in the run, those of earlier imports included.
    models: tuple[str, ...] = ()
    # The cases file is an earlier import's, and may have been filled in since.
    is_reused: bool = False


def write(grid: Grid, prompt: str | None, out: Path, open_ended: bool) -> Written:
    """Save the cases and their trials under `out`, joining an earlier import where they fit."""
    workspace = Workspace(out)
    earlier = _earlier_import(workspace, grid.cases)
    if earlier:
        run, manifest, path = earlier
        known = {_identity(case): case for case in manifest.suite.cases}
        as_known = {case.name: known[_identity(case)] for case in grid.cases}
        tools = manifest.suite.tools
    else:
        tools = _take_shared_tools(grid.cases)
        path = _write_cases(grid.cases, tools, prompt, out)
        as_known = {case.name: case for case in grid.cases}
    if not grid.trials:
        return Written(path)

    columns = [_column(label, grid) for label in grid.trials]
    is_partial = bool(earlier) and (manifest.partial or len(as_known) < len(manifest.suite.cases))
    if is_joining := bool(earlier) and _can_join(manifest, grid):
        manifest.add_columns(columns)
    else:
        suite = Suite(name=out.resolve().name, cases=[*as_known.values()], prompt=prompt, path=path)
        suite.tools = tools
        manifest = Manifest.of(
            suite, columns, origin="import", samples=grid.samples, partial=is_partial
        )
        run = workspace.new_run(manifest)
    for column in columns:
        for name, conversations in grid.trials[column.label].items():
            for sample, conversation in enumerate(conversations, 1):
                folder = manifest.trial_folder(TrialId(column.label, as_known[name].name, sample))
                _write_trial(run.outputs(folder), conversation, open_ended)
    if is_joining:
        run.write_manifest(manifest)
    models = tuple(column.label for column in manifest.columns)
    return Written(path, run, models, is_reused=bool(earlier))


def _earlier_import(workspace: Workspace, cases: list[Case]) -> tuple[Run, Manifest, Path] | None:
    """The newest import that had all of these cases, with its cases file."""
    wanted = {_identity(case) for case in cases}
    if len(wanted) < len(cases):
        return None
    for run in reversed(workspace.runs()):
        manifest = run.read_manifest()
        if not (manifest and manifest.source and manifest.origin == "import"):
            continue
        path = (run.folder / manifest.source).resolve()
        if path.is_file() and wanted <= set(map(_identity, manifest.suite.cases)):
            return run, manifest, path
    return None


def _identity(case: Case) -> object:
    """A case that the import numbered is known by its messages, whatever its number."""
    if case.expectations or case.name != f"eval-{case.id}":
        return (case.name, case.prompt, *case.expectations)
    return object() if case.prompt == NO_PROMPT else (case.prompt, *case.turns)


def _can_join(manifest: Manifest, grid: Grid) -> bool:
    """New models on the same cases go beside the earlier ones."""
    taken = {column.label.casefold() for column in manifest.columns}
    return (
        len(grid.cases) == len(manifest.suite.cases)
        and grid.samples == manifest.samples
        and not taken & {label.casefold() for label in grid.trials}
    )


def _take_shared_tools(cases: list[Case]) -> list[Tool] | None:
    """Where many cases all have the same tools, they become the suite's, and are written once."""
    if len(cases) <= _FEW_CASES or any(case.tools != cases[0].tools for case in cases):
        return None
    tools = cases[0].tools
    for case in cases:
        case.tools = None
    return tools


def _write_cases(
    cases: list[Case], tools: list[Tool] | None, prompt: str | None, out: Path
) -> Path:
    document: dict[str, Any] = {"skill_name": out.resolve().name}
    if prompt and (prompt_file := _place(out / SKILL_FILE, prompt)).name != SKILL_FILE:
        document["system"] = f"../{prompt_file.name}"
    if tools is not None:
        document["tools"] = [tool.offered() for tool in tools]
    document["evals"] = [_as_entry(case) for case in cases]
    return _place(out / "evals" / "evals.json", to_json(document, indent=2) + "\n")


def _as_entry(case: Case) -> dict[str, Any]:
    entry = case.model_dump(exclude_defaults=True, exclude={"tools", "expectations"})
    if case.name == f"eval-{case.id}":
        del entry["name"]
    entry["expectations"] = case.expectations
    if case.tools is not None:
        entry["tools"] = [tool.offered() for tool in case.tools]
    return entry


def _place(path: Path, text: str) -> Path:
    """Write under this name, or else a numbered one, unless the same text is there already."""
    content, copies, chosen = encode(text), count(2), path
    while chosen.exists() and chosen.read_bytes() != content:
        chosen = path.with_stem(f"{path.stem}-{next(copies)}")
    if not chosen.exists():
        chosen.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(chosen, content)
    return chosen


def _column(label: str, grid: Grid) -> Column:
    conversations = [one for samples in grid.trials[label].values() for one in samples]
    models, prompts = {one.model for one in conversations}, {one.system for one in conversations}
    return Column(
        label=label,
        model=label,
        info=ModelIdentity(id=models.pop() if len(models) == 1 else None),
        prompt=prompts.pop() if len(prompts) == 1 else None,
    )


def _write_trial(outputs: Outputs, conversation: Conversation, open_ended: bool) -> None:
    _mark_invalid(conversation)
    outputs.create()
    outputs.record(*conversation.messages)
    snapshot = {"state": conversation.state, "calls": {}, "ids": {}, "unfired": []}
    outputs.finish(conversation.outcome(open_ended), conversation.response, snapshot)


def _mark_invalid(conversation: Conversation) -> None:
    """As in a run, where the source declares its tools. What a tool really answered is kept."""
    tools = list(conversation.tools.values())
    for call in (answer.call for answer in conversation.answers if tools):
        # A tool that answered existed, even if the last request no longer lists it.
        if call.tool not in conversation.tools and call.is_answered and call.error is None:
            continue
        with suppress(MockError):
            if error := call_error(tools, call.tool, call.params):
                call.invalid = True
                if not call.is_answered:
                    call.error = error
