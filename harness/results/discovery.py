"""Which trials a run should have, and where they are."""

from collections import defaultdict
from typing import NamedTuple

from harness.config.settings import MAX_SAMPLES
from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import relative_path
from harness.core.suite import Case, State
from harness.core.text import display_path, join_names, plural
from harness.core.trace import Ending, Trace, TrialId
from harness.results.inputs import GradingInputs
from harness.results.phrases import missing_prompt_note
from harness.storage.layouts import LAYOUTS
from harness.storage.manifest import Manifest
from harness.storage.outputs import NEVER_RAN
from harness.storage.trial_files import working_folder
from harness.storage.workspace import Workspace
from harness.trial.transcript import unfinished_ending


class StoredTrial(NamedTuple):
    """A trial that should exist. Its folders are relative to the run; there should be one."""

    id: TrialId
    case: Case
    folders: list[str]


class Inventory:
    """The trials on disk, matched against the suite and the run's plan."""

    def __init__(self, inputs: GradingInputs) -> None:
        runs, manifest, suite = inputs.runs, inputs.manifest.result(), inputs.suite
        # More than one run means the shards of one; folders are then relative to the first.
        self.notes: list[str] = []
        self._run, self._manifest, self._suite = runs[0], manifest, suite
        self._seeds: dict[str, State] = {}
        self._as_run: dict[str, Case] = {}
        self._found: dict[TrialId, list[str]] = {}
        unmatched = []
        for run, found in zip(runs, inputs.found.result(), strict=True):
            base = "" if run is runs[0] else relative_path(run.folder, runs[0].folder) + "/"
            for key, folders in found.trials.items():
                self._found.setdefault(key, []).extend(base + folder for folder in folders)
            unmatched += found.unmatched
        if not self._found:
            raise self._nothing_found(unmatched)
        if unmatched:
            self.notes.append(f"Not graded, as they match no case: {join_names(unmatched)}.")

        self._columns = manifest.columns if manifest else []
        # A model with no trial of a case has lost one, unless none was ever planned.
        self._at_least = [] if manifest and manifest.on_demand else [1]
        labels = [*(column.label for column in self._columns), *(key[0] for key in self._found)]
        self.labels = list(dict.fromkeys(labels))
        # Samples by case. Without a manifest, nothing says how many there should be.
        self._planned: dict[str, set[int]] = {}
        if manifest:
            self._take_plan(manifest, inputs.counterparts)
        names = self._planned.keys() | {name for _, name, _ in self._found}
        self.cases = [case for case in suite.cases if case.name in names or not manifest]
        left_out = len(suite.cases) - len(self.cases)
        # A snapshot holds only the cases that were run, so it cannot show that any are left out.
        self.is_partial = left_out > 0 or bool(manifest and not manifest.is_whole)
        if manifest and manifest.shard:
            part, parts = manifest.shard
            self.notes.append(f"This is shard {part} of {parts}; grade all their folders together.")
        elif self.is_partial:
            others = plural(left_out, "other case") if left_out else "the other cases"
            self.notes.append(f"Partial run: {others} not run.")

    def _take_plan(self, manifest: Manifest, today: dict[str, Case]) -> None:
        for case, sample in manifest.planned():
            if now := today.get(case.name):
                self._planned.setdefault(now.name, set()).add(sample)
        for case in manifest.suite.cases:
            if now := today.get(case.name):
                self._seeds[now.name] = manifest.suite.state_for(case)
                self._as_run[now.name] = case
        if note := missing_prompt_note(manifest):
            self.notes.append(note)

    def choose(self, names: list[str]) -> list[str]:
        """The labels that these names stand for: a label, its folder, or its model."""
        chosen = []
        for name in names:
            same = [c.label for c in self._columns if name in (c.folder, c.model)]
            if name not in self.labels and not same:
                raise HarnessError(
                    f"there are no trials of a model called {name}.",
                    where=self._run.folder,
                    mend=did_you_mean(name, self.labels),
                )
            chosen += [name] if name in self.labels else same
        return list(dict.fromkeys(chosen)) or self.labels

    def read(self, trial: StoredTrial) -> Trace:
        """Its trace, with the prompt and the records that it started from."""
        if len(trial.folders) != 1:
            reason = f"two folders hold this trial: {' and '.join(trial.folders)}; remove one"
            return Trace(
                ending=Ending(outcome="error", reason=reason) if trial.folders else NEVER_RAN
            )
        outputs, manifest = self._run.outputs(trial.folders[0]), self._manifest
        trace, case = outputs.read(), self._as_run.get(trial.id.case, trial.case)
        trace.folder = working_folder(
            trace, manifest.suite if manifest else None, case, outputs.folder
        )
        prompt = manifest.prompt_of(trial.id.label) if manifest else self._suite.prompt
        trace.prompt = prompt and case.fill_prompt(prompt)
        trace.seed = self._seeds.get(trial.id.case)
        if trace.messages and trace.ending.outcome == "completed":
            trace.ending = unfinished_ending(trial.case, trace.messages) or trace.ending
        return trace

    def trials(self, labels: list[str]) -> list[StoredTrial]:
        found: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for label, name, sample in self._found:
            found[label, name].add(sample)
        in_manifest = {column.label for column in self._columns}
        # So a gap, as between run-1 and run-3, is a trial that was lost.
        is_numbered_through = not (
            self._manifest and (self._manifest.shard or self._manifest.on_demand)
        )
        trials = []
        for label in labels:
            planned = self._planned if label in in_manifest else {}
            for case in self.cases:
                samples = found[label, case.name].union(planned.get(case.name, ()))
                if is_numbered_through and samples:
                    samples.update(range(1, min(max(samples), MAX_SAMPLES)))
                for sample in sorted(samples) or self._at_least:
                    id = TrialId(label, case.name, sample)
                    trials.append(StoredTrial(id, case, self._found.get(id, [])))
        return trials

    def _nothing_found(self, unmatched: list[str]) -> HarnessError:
        folder = self._run.folder
        if inside := [display_path(p) for p in sorted(folder.iterdir()) if Workspace(p).runs()]:
            mend = f"Name one: {join_names(inside)}."
            return HarnessError("this is a folder of workspaces.", where=folder, mend=mend)
        strays = f" These folders match no case: {join_names(unmatched)}." if unmatched else ""
        return HarnessError(
            f"there is nothing to grade.{strays}",
            where=folder,
            mend="\n    ".join(["The layouts tried, each with or without run-N/:", *LAYOUTS]),
        )
