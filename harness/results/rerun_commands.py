"""The commands that would tell a suspected drop from chance."""

from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from harness.core.files import display_path, encode, write_atomically
from harness.core.text import command_line, join_names
from harness.results.changes import CaseChange, Comparison
from harness.results.compare_runs import Side
from harness.results.graded_run import prompt_files
from harness.results.phrases import filter_word
from harness.storage.workspace import Workspace
from harness.suites.prompts import SKILL_FILE, PromptFile

# At five samples a side, a case that really broke is a regression by itself.
_FEWEST_SAMPLES = 5
_SAMPLES_FACTOR = 4
# The options of a run that shape its conversations or grades.
_REPEATED_OPTIONS = ("max_steps", "max_tokens", "judge", "user_model")


@dataclass
class _Suspects:
    """The suspected drops between one prompt and another."""

    before_labels: list[str] = field(default_factory=list)
    after_labels: list[str] = field(default_factory=list)
    cases: list[CaseChange] = field(default_factory=list)


def add_rerun_commands(comparison: Comparison, old: Side, new: Side) -> None:
    """Fill in `settle`. The prompts as they were run are copied out, for the commands to use."""
    doubts: dict[tuple[str | None, str | None], _Suspects] = {}
    for model in comparison.models:
        if cases := [case for case in model.cases if case.change == "suspected"]:
            prompts = old.prompt_of(model.before_label), new.prompt_of(model.after_label)
            doubt = doubts.setdefault(prompts, _Suspects())
            doubt.before_labels.append(model.before_label)
            doubt.after_labels.append(model.after_label)
            doubt.cases += cases
    if not doubts:
        return
    if any(side.manifest and not side.manifest.digests for side in (old, new)):
        comparison.notes.append(
            "these trials did not come from `harness run`. To settle the suspected drops, record "
            f"{_FEWEST_SAMPLES} or more samples of those cases on each side, and compare again."
        )
        return
    for prompts, doubt in doubts.items():
        # Named for its prompts, so that a later comparison never changes what a command runs.
        name = "settling-" + sha256(encode(repr(prompts))).hexdigest()[:6]
        folders = [_workspace(new) / name / side for side in ("before", "after")]
        labels = doubt.before_labels, doubt.after_labels
        for side, its_labels, folder in zip((old, new), labels, folders, strict=True):
            words = ["harness", "run", *filter(None, [new.suite_path or old.suite_path])]
            words += _model_options(side, its_labels) + _case_options(doubt.cases)
            if copy := _copied_prompt(side, its_labels[0], folder):
                words += ["--prompt", display_path(copy)]
            else:
                comparison.notes.append(
                    f"no copy could be made of the prompt of {side.name}. To settle the drops, "
                    f"have that version in place for the command that runs into {folder.name}."
                )
            comparison.settle.append(command_line([*words, "--workspace", display_path(folder)]))
        comparison.settle.append(command_line(["harness", "compare", *map(display_path, folders)]))
    if parts := _other_edits(old, new):
        comparison.notes.append(
            f"the runs also differ in their {join_names(parts)}. To settle the drops, have the "
            "earlier suite in place for the command that runs into before."
        )


def _workspace(side: Side) -> Path:
    parent = side.path.resolve().parent
    return parent if side.path.is_file() or Workspace(parent).runs() else side.path


def _model_options(side: Side, labels: list[str]) -> list[str]:
    # A label may add the prompt's name to the model's.
    typed = {c.label: c.model for c in side.manifest.columns} if side.manifest else {}
    words = ["--models", ",".join(dict.fromkeys(typed.get(label, label) for label in labels))]
    for name, value in side.manifest.options.items() if side.manifest else ():
        if name in _REPEATED_OPTIONS:
            words += ["--" + name.replace("_", "-"), str(value)]
    return words


def _case_options(cases: list[CaseChange]) -> list[str]:
    ids = dict.fromkeys(filter_word(case.id, case.case) for case in cases)
    most = max(case.after.graded for case in cases if case.after)
    samples = max(_FEWEST_SAMPLES, _SAMPLES_FACTOR * most)
    return ["--filter", ",".join(ids), "--samples", str(samples)]


def _copied_prompt(side: Side, label: str, folder: Path) -> Path | None:
    """Under its file's name and front matter, which say what tools an agent has."""
    text = side.prompt_of(label)
    if text is None or side.manifest is None:
        return None
    files = prompt_files(side.path, side.manifest)
    source, today = next(iter(files.items()), (Path(SKILL_FILE), PromptFile("")))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / source.name, today.front_matter + text)
    except OSError:
        return None
    return folder / source.name


def _other_edits(old: Side, new: Side) -> list[str]:
    """A partial run's digests cover fewer cases, so they differ whatever was edited."""
    if not old.manifest or not new.manifest or old.summary.eval_names != new.summary.eval_names:
        return []
    before, after = old.manifest.digests, new.manifest.digests
    return [part for part in after if part != "prompt" and before.get(part) != after[part]]
