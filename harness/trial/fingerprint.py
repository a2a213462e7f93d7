"""What makes two trials the same. Assertions are no part of it."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

from harness.config.project import UNSET_SETTINGS
from harness.config.settings import defaults_of, flag_of
from harness.core.files import digest, read_text
from harness.core.lazy_regex import lazy_regex
from harness.core.model import AGENT_CODE, UNSEEN
from harness.core.suite import Case, Suite
from harness.core.trace import TrialId
from harness.mocking.environment import environment_for
from harness.storage.layouts import counterparts
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Run

# Parts that are digests, and so cannot be quoted.
_DIGESTS: tuple[str, ...] = (
    "prompt",
    "tools",
    "mocks",
    "mocks' code",
    "state",
    "messages",
    "script",
    "skill's files",
    "working folder",
    "headers",
    "agent",
    AGENT_CODE,
)
_IMPORT = lazy_regex(r"^[ \t]*(?:from[ \t]+(?=\w+.* import )|import[ \t]+)(\w+(?:, *\w+)*)", re.M)


class Fingerprint(dict[str, str]):
    """Each thing that shapes a trial, by name. A part that is missing is not known."""

    @property
    def is_complete(self) -> bool:
        """False where something that shapes the trial could have changed unseen."""
        return UNSEEN not in self.values()

    def differences(self, later: "Fingerprint") -> dict[str, str]:
        """Each part that differs, with the words for it: `the prompt`, `effort (low → high)`."""
        return {
            part: f"the {part}" if part in _DIGESTS else f"{part} ({value} → {later[part]})"
            for part, value in self.items()
            if later.get(part, value) != value
        }


class Fingerprints:
    """The fingerprints of the trials that a manifest describes, whether or not it was run."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._cases = {case.name: case for case in manifest.suite.cases}
        self._columns = {column.label: column for column in manifest.columns}
        self._state = {name: digest(records) for name, records in manifest.suite.state.items()}
        self._shared: dict[str, dict[str, str]] = {}

    def of(self, label: str, case_name: str) -> Fingerprint:
        column, case = self._columns[label], self._cases[case_name]
        if case.tools is not None or case.mocks:
            parts = self._column_parts(column, case)
        elif not (parts := self._shared.get(label, {})):
            parts = self._shared[label] = self._column_parts(column, case)
        user, now = case.user and case.user.model_dump(), case.now and case.now.isoformat()
        state = self._state | {name: digest(records) for name, records in case.state.items()}
        skill = column.skill_in(self.manifest.suite)
        has_folder = bool(self.manifest.suite.builtins_for(case))
        workdir = {path: file.as_json() for path, file in case.workdir.items()}
        messages = [case.prompt, case.files, case.turns, user, now, case.timezone]
        own = {
            "skill's files": skill.digest if skill and has_folder else None,
            "working folder": digest(workdir) if has_folder else None,
            "state": digest(sorted(state.items())),
            "messages": digest([*messages, sorted(case.vars.items())] if case.vars else messages),
            "script": column.scripts.get(case_name),
            "simulated user": self.manifest.simulated_users.get(case_name),
        }
        return Fingerprint(parts | {part: value for part, value in own.items() if value})

    def _column_parts(self, column: Column, case: Case) -> dict[str, str]:
        suite, code = column.applied_to(self.manifest.suite), self.manifest.code
        environment = environment_for(suite, case)
        # The Skill tool holds the description, which counts as the prompt.
        tools = (suite.triggers and suite.tools) or environment.tools
        # A run that records has no mocks to compare until it is over.
        is_recording = any(tool.forwarded for tool in environment.tools)
        limits = defaults_of("trial") | self.manifest.options
        return {
            "model": column.info.id or column.model,
            "endpoint": column.info.endpoint or "default",
            **(UNSET_SETTINGS | column.settings if column.settings else {}),
            **{flag_of(name): str(limits[name]) for name in defaults_of("trial") if limits[name]},
            "prompt": digest(suite.prompt or ""),
            "tools": digest([tool.offered() for tool in tools]),
            **({} if is_recording else {"mocks": digest(environment.definition())}),
            "mocks' code": digest([code.get(file) for file in environment.code_files()]),
        }

    def changes_since(
        self, earlier: Manifest, labels: Mapping[str, str] | None = None, run: Run | None = None
    ) -> dict[str, str]:
        """What differs from `earlier` in the cases that both have, as `Fingerprint.differences`.

        `labels` pairs its columns with ours, where they are named differently. Given its `run`,
        the fingerprints that its trials were saved with are asked too.
        """
        before, changes = Fingerprints(earlier), dict[str, str]()
        labels = {label: label for label in before._columns} if labels is None else labels
        samples = range(1, earlier.samples + 1) if run else ()
        for name, case in counterparts(earlier.suite.cases, self.manifest.suite.cases).items():
            for old, new in labels.items():
                today = self.of(new, case.name)
                changes |= before.of(old, name).differences(today)
                for folder in (earlier.trial_folder(TrialId(old, name, n)) for n in samples):
                    saved = run.outputs(folder).read_fingerprint() if run else {}
                    changes |= Fingerprint(saved).differences(today)
        return changes


def code_digests(suite: Suite) -> dict[str, str]:
    """A digest of each file that the suite's environments may run, with the modules beside it."""
    whole = suite.model_copy(update={"tool_filter": None})
    files = {file for case in suite.cases for file in environment_for(whole, case).code_files()}
    return {file: digest("".join(_sources(suite.locate(file)))) for file in sorted(files)}


def _sources(file: Path) -> Iterator[str]:
    """The text of a file, and of each module or package in its folder that it leads to by name."""
    files = [file]
    for path in files:
        yield (text := read_text(path))
        for line in _IMPORT.findall(text) if path.suffix == ".py" else ():
            for name in re.findall(r"\w+", line):
                found = [*file.parent.glob(f"{name}.py"), *file.parent.glob(f"{name}/**/*.py")]
                files += [module for module in sorted(found) if module not in files]


def are_same_trials(one: Manifest, other: Manifest) -> bool:
    """Whether two manifests have the same columns and cases, with the same fingerprints."""

    def everything(manifest: Manifest) -> dict[tuple[str, str], Fingerprint]:
        keys = product((column.label for column in manifest.columns), manifest.case_folders)
        fingerprints = Fingerprints(manifest)
        return {key: fingerprints.of(*key) for key in keys}

    ours, theirs = everything(one), everything(other)
    is_same_plan = one.samples == other.samples and ours.keys() == theirs.keys()
    return is_same_plan and not any(ours[key].differences(theirs[key]) for key in ours)
