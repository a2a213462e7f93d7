"""Cases in their normal form. What is wrong with one case never hides the others."""

import os
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import read_text, shown, to_json
from harness.core.suite import Case, Problem, SimulatedUser, Suite
from harness.documents.locations import Spot, brief
from harness.suites.clock import Clock, read_clock
from harness.suites.context import Reading
from harness.suites.file_format import CaseEntry, SuiteFile, UserEntry
from harness.suites.rules import read_rules
from harness.suites.sentences import read_sentences
from harness.suites.tools import ToolReader


class CaseReader:
    def __init__(
        self, suite: Suite, file: SuiteFile, spot: Spot, reading: Reading, tools: ToolReader
    ) -> None:
        self._suite = suite
        self._reading = reading
        self._tools = tools
        self._attachments = Attachments(reading, suite.skill_dir)
        self._clock = read_clock(file, spot, Clock())
        self._shared, errors = read_sentences(file, spot)
        if errors:
            raise errors[0]

    def read_all(self, written: list[tuple[object, Spot]]) -> None:
        """Add one case to the suite for each that is written, in the same order."""
        for (raw, spot), (id, name) in zip(written, identities(written), strict=True):
            errors: list[HarnessError] = []
            try:
                case = self._case(id, name, raw, spot, errors)
            except HarnessError as error:
                errors.append(error)
                # It is still counted, and with no expectations it cannot pass.
                case = Case(id=id, name=name, prompt="")
            self._suite.cases.append(case)
            self._suite.problems += [problem_of(error, name) for error in errors]

    def _case(
        self, id: int | str, name: str, raw: object, spot: Spot, errors: list[HarnessError]
    ) -> Case:
        entry = self._reading.entry(CaseEntry, raw, spot)
        _refuse_blank_messages(entry, spot)
        clock = read_clock(entry, spot, self._clock)
        own, refused = read_sentences(entry, spot)
        errors += refused
        if not (own or self._shared or refused):
            mend = 'Add expectations, such as ["create_task was called"] or ["judge: a rubric"].'
            errors.append(spot.error("the case has nothing to check.", mend))
        expected, tools, state = entry.expected_output, entry.tools, entry.state
        return Case(
            id=id,
            name=name,
            prompt=entry.prompt,
            files=self._files(entry.files or [], spot, errors),
            turns=entry.turns or [],
            user=None if entry.user is None else self._user(entry.user, spot.at("user")),
            expected_output=expected if isinstance(expected, str | None) else to_json(expected),
            expectations=own + [sentence for sentence in self._shared if sentence not in own],
            tools=None if tools is None else self._tools.read(tools, spot.at("tools")),
            state={} if state is None else self._reading.state(state, spot.at("state")),
            mocks={
                tool: read_rules(rules, spot.at("mocks", tool), self._reading)
                for tool, rules in (entry.mocks or {}).items()
            },
            now=clock.now,
            timezone=clock.timezone,
            tags=entry.tags or [],
            threshold=entry.threshold or 1.0,
        )

    def _files(self, names: list[str], spot: Spot, errors: list[HarnessError]) -> dict[str, str]:
        files = {}
        for index, name in enumerate(names):
            try:
                files[name] = self._attachments.text(name, spot.at("files", index))
            except HarnessError as error:
                errors.append(error)
        return files

    def _user(self, raw: object, spot: Spot) -> SimulatedUser:
        entry = self._reading.entry(
            UserEntry, {"brief": raw} if isinstance(raw, str) else raw, spot
        )
        return SimulatedUser(**entry.model_dump(exclude_none=True))


def problem_of(error: HarnessError, case: str | None = None) -> Problem:
    return Problem(where=error.where or "", what=error.what, mend=error.mend, case=case)


def _refuse_blank_messages(entry: CaseEntry, spot: Spot) -> None:
    mend = "Write what the user says: the APIs refuse an empty message."
    if not entry.prompt.strip() and not entry.files:
        raise spot.at("prompt").error("it is empty.", mend)
    for index, turn in enumerate(entry.turns or ()):
        if not turn.strip():
            raise spot.at("turns", index).error("it is empty.", mend)


def identities(written: list[tuple[object, Spot]]) -> list[tuple[int | str, str]]:
    """Each case's id and name, both unique."""
    ids, names = [], []
    spots: dict[str, Spot] = {}
    for position, (raw, spot) in enumerate(written, 1):
        id, name = _identity(raw, spot, position)
        # 1 and "1" would share a folder.
        if (first := spots.setdefault(str(id), spot)) is not spot:
            raise spot.at("id").error(
                f"duplicate id {brief(id)}: the case at {first} has it too.",
                "Give each case an id of its own.",
            )
        ids.append(id)
        names.append(name)
    given, seen = set(names), set()
    for index, name in enumerate(names):
        while names[index] in seen or (names[index] != name and names[index] in given):
            names[index] += f"-{ids[index]}"
        seen.add(names[index])
    return list(zip(ids, names, strict=True))


def _identity(raw: object, spot: Spot, position: int) -> tuple[int | str, str]:
    if not isinstance(raw, dict):
        raise spot.error(
            f"expected a case, not {brief(raw)}.", "Write an object with a prompt and expectations."
        )
    id = position if raw.get("id") is None else raw["id"]
    if isinstance(id, float) and id.is_integer():
        id = int(id)
    if type(id) not in (int, str) or not str(id).strip():
        raise spot.at("id").error(f"{brief(id)} is not an id.", "Give a whole number, or text.")
    name = str(raw.get("name") or raw.get("eval_name") or "").strip()
    return id, name or (id if isinstance(id, str) else f"eval-{id}")


MAX_ATTACHMENT_BYTES = 10 * 2**20


class Attachments:
    def __init__(self, reading: Reading, skill_dir: Path) -> None:
        self._reading = reading
        self._skill_dir = skill_dir
        self._texts: dict[str, str] = {}

    def text(self, name: str, spot: Spot) -> str:
        if name not in self._texts:
            path = self._find(name, spot)
            try:
                text = read_text(path, MAX_ATTACHMENT_BYTES)
            except HarnessError as error:
                raise spot.error(f"{name}: {error.what}", error.mend) from None
            if "\0" in text:
                raise spot.error(f"{name} is not text.", "Only text files can go to the model.")
            self._reading.sources[path] = None
            self._texts[name] = text
        return self._texts[name]

    def _find(self, name: str, spot: Spot) -> Path:
        # Suites write these from the cases file, from the skill, or from the folder of skills.
        folders = (self._reading.folder, self._skill_dir, self._skill_dir.parent)
        paths = (spot.resolved(folder, name) for folder in folders)
        inside = [path for path in paths if path.is_relative_to(self._skill_dir)]
        if found := next(filter(os.path.isfile, inside), None):
            return found
        # Whatever lies outside, even behind a link, is never opened: it would go to a provider.
        raise spot.error(
            f"there is no file {brief(name)} inside the suite.",
            f"Put it below {shown(self._skill_dir)}{os.sep}, or take it out of files.",
        )
