"""The commands that would tell a suspected drop from chance."""

from hashlib import sha256
from pathlib import Path

from harness.config.project import NamedModel
from harness.config.settings import as_flags, defaults_of, flag_of
from harness.core.files import encode, to_json, write_atomically
from harness.core.suite import ToolFilter
from harness.core.text import command_line, display_path, join_names
from harness.results.changes import CaseChange, Comparison
from harness.results.compare_runs import Side
from harness.results.phrases import filter_word
from harness.results.rates import group_by
from harness.storage.workspace import Workspace
from harness.trial.fingerprint import Fingerprints

# At five samples a side, a case that really broke is a regression by itself.
_FEWEST_SAMPLES = 5
_SAMPLES_FACTOR = 4


def add_rerun_commands(comparison: Comparison, old: Side, new: Side) -> None:
    """Add commands that sample each suspected drop again, and save the prompts that they use."""
    by_prompts = group_by(
        (model for model in comparison.models if model.counts["suspected"]),
        lambda model: (_prompt_file(old, model.before_label), _prompt_file(new, model.after_label)),
    )
    if not by_prompts:
        return
    if any(side.manifest and side.manifest.origin != "run" for side in (old, new)):
        comparison.notes.append(
            "these trials did not come from `harness run`. To settle the suspected drops, record "
            f"{_FEWEST_SAMPLES} or more samples of those cases on each side, and compare again."
        )
        return
    for prompts, models in by_prompts.items():
        cases = [case for model in models for case in model.cases if case.change == "suspected"]
        # Named for its prompts, so that a later comparison never changes what a command runs.
        name = "settling-" + sha256(encode(repr(prompts))).hexdigest()[:6]
        folders = [_workspace(new) / name / side for side in ("before", "after")]
        labels = [m.before_label for m in models], [m.after_label for m in models]
        for side, its_labels, prompt, folder in zip(
            (old, new), labels, prompts, folders, strict=True
        ):
            words = ["harness", "run", *filter(None, [new.suite_path or old.suite_path])]
            words += _model_options(side, its_labels) + _case_options(cases)
            if copy := _copied_prompt(prompt, folder):
                words += ["--prompt", display_path(copy)]
            else:
                comparison.notes.append(
                    f"no copy could be made of the prompt of {side.name}. To settle the drops, "
                    f"have that version in place for the command that runs into {folder.name}."
                )
            comparison.settle.append(command_line([*words, "--workspace", display_path(folder)]))
        comparison.settle.append(command_line(["harness", "compare", *map(display_path, folders)]))
    if parts := _other_edits(comparison, old, new):
        comparison.notes.append(
            f"the runs also differ in {join_names(parts)}. To settle the drops, have the "
            "earlier ones in place for the command that runs into before."
        )


def _workspace(side: Side) -> Path:
    parent = side.path.resolve().parent
    return parent if side.path.is_file() or Workspace(parent).runs() else side.path


def _model_options(side: Side, labels: list[str]) -> list[str]:
    # A label may add the prompt's name to the model's.
    typed = {c.label: c.model for c in side.manifest.columns} if side.manifest else {}
    words = ["--models", ",".join(dict.fromkeys(typed.get(label, label) for label in labels))]
    return words + as_flags(side.manifest.options if side.manifest else {}, "trial", "helper")


def _case_options(cases: list[CaseChange]) -> list[str]:
    ids = dict.fromkeys(filter_word(case.id, case.case) for case in cases)
    most = max(case.after.graded for case in cases if case.after)
    samples = max(_FEWEST_SAMPLES, _SAMPLES_FACTOR * most)
    return ["--filter", ",".join(ids), "--samples", str(samples)]


def _prompt_file(side: Side, label: str) -> str | None:
    """The prompt as it was run, under front matter that gives it the same tools."""
    if not side.manifest or not (column := side.manifest.column(label)):
        return None
    suite = column.applied_to(side.manifest.suite)
    limit = suite.tool_filter or ToolFilter()
    tools = "*" if limit.allowed is None else to_json(limit.allowed)
    front_matter = f"---\ntools: {tools}\ndisallowedTools: {to_json(limit.disallowed)}\n---\n"
    return None if suite.prompt is None else front_matter + suite.prompt


def _copied_prompt(text: str | None, folder: Path) -> Path | None:
    if text is None:
        return None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "prompt.md", text)
    except OSError:
        return None
    return folder / "prompt.md"


def _other_edits(comparison: Comparison, old: Side, new: Side) -> list[str]:
    """What differs between the runs, and is not carried by the commands."""
    if not (before := old.manifest) or not (after := new.manifest):
        return []
    pairs = ((model.before_label, model.after_label) for model in comparison.models)
    labels = {was: now for was, now in pairs if before.column(was) and after.column(now)}
    carried = {"prompt", *map(flag_of, defaults_of("trial"))}
    if any(was != now for was, now in labels.items()):
        carried |= {"model", "endpoint", "provider", "script", *NamedModel().shaping()}
    changes = Fingerprints(after).changes_since(before, labels)
    return [words for part, words in changes.items() if part not in carried]
