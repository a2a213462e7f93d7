"""Cases in their normal form. What is wrong with one case never hides the others."""

from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from harness.core.errors import HarnessError, nearest
from harness.core.files import to_json
from harness.core.folder import SKILL_TOOL
from harness.core.suite import Case, Problem, SimulatedUser, Suite
from harness.core.variables import fill_variables
from harness.documents.locations import Location, quote_value
from harness.suites.builtins import read_commands
from harness.suites.criteria import criteria_in
from harness.suites.file_format import CaseEntry, SharedEntry, SuiteFile, UserEntry
from harness.suites.inputs import InputReader
from harness.suites.sentences import read_sentences
from harness.suites.tools import ToolReader

# How the one sentence of a case that has only an `expected_output` begins.
AS_EXPECTED = "judge: the outcome agrees with this: "


def has_only_expected_output(case: Case) -> bool:
    """Whether its `expected_output` stands in for assertions, as a rubric."""
    return any(sentence.startswith(AS_EXPECTED) for sentence in case.expectations)


class _Clock(NamedTuple):
    now: datetime | None = None
    timezone: str = "UTC"


class CaseReader:
    """Builds a suite's cases, giving each the clock and the sentences that the suite shares."""

    def __init__(
        self, suite: Suite, file: SuiteFile, location: Location, tools: ToolReader
    ) -> None:
        self._suite = suite
        self._context = tools.context
        self._tools = tools
        self.inputs = InputReader(suite, tools.context)
        # The programs that cases mock.
        self.commands: list[str] = []
        # Whether a case has an `expected_skill`, and no tool to choose a skill with.
        self.has_unchecked_skill = False
        self._clock = _read_clock(file, location, _Clock())
        self._vars = _read_vars(file)
        self._shared, errors = read_sentences(file, location)
        if errors:
            raise errors[0]

    def read_all(self, written: list[tuple[object, Location]]) -> None:
        """Add one case to the suite for each that is written, in the same order."""
        for (raw, location), (id, name) in zip(written, identities(written), strict=True):
            errors: list[HarnessError] = []
            try:
                case = self._case(id, name, raw, location, errors)
            except HarnessError as error:
                errors.append(error)
                # It is still counted, and with no expectations it cannot pass.
                case = Case(id=id, name=name, prompt="")
            self._suite.cases.append(case)
            self._suite.problems += [Problem.of(error, name) for error in errors]

    def _case(
        self, id: int | str, name: str, raw: object, location: Location, errors: list[HarnessError]
    ) -> Case:
        criteria = None
        if self._suite.builtin_tools and self._suite.tools is None and isinstance(raw, dict):
            criteria = criteria_in(raw)
            raw = {key: value for key, value in raw.items() if key not in criteria}
            raw |= {"input": _message_of(raw["input"])} if "input" in raw else {}
        entry = self._context.entry(CaseEntry, raw, location)
        values = self._vars | _read_vars(entry)
        prompt = fill_variables(entry.prompt, values)
        turns = [fill_variables(turn, values) for turn in entry.turns or ()]
        _refuse_blank_messages(None if entry.files else prompt, turns, location)
        clock = _read_clock(entry, location, self._clock)
        own, unreadable = read_sentences(entry, location, criteria)
        errors += unreadable
        expected, tools, state = entry.expected_output, entry.tools, entry.state
        expected = expected if isinstance(expected, str | None) else to_json(expected)
        own_tools = None if tools is None else self._tools.read(tools, location.at("tools"))
        offered = self._suite.tools if own_tools is None else own_tools
        names_skill = bool(entry.expected_skill)
        is_chosen = names_skill and any(tool.name == SKILL_TOOL for tool in offered or ())
        self.has_unchecked_skill |= names_skill and not is_chosen
        has_sentences = bool(own or self._shared or unreadable)
        # Prohibitions alone would be met by doing nothing, so they do not replace it.
        has_only_criteria = len(own) == sum(map(len, (criteria or {}).values()))
        if has_only_criteria and not (self._shared or unreadable) and expected and expected.strip():
            own.insert(0, AS_EXPECTED + " ".join(expected.split()))
        elif not (has_sentences or is_chosen):
            mend = 'Add expectations, such as ["create_task was called"] or ["judge: a rubric"].'
            errors.append(location.error("the case has nothing to check.", mend))
        if is_chosen:
            own.append(f"skill {to_json(entry.expected_skill)} is used")
        commands = read_commands(entry.commands, location.at("commands"), self._tools)
        self.commands += commands
        case = Case(
            id=id,
            name=name,
            prompt=prompt,
            turns=turns,
            user=None if entry.user is None else self._user(entry.user, location.at("user")),
            expected_output=expected,
            expected_skill=entry.expected_skill,
            expectations=own + [sentence for sentence in self._shared if sentence not in own],
            tools=own_tools,
            state={} if state is None else self._context.state(state, location.at("state")),
            mocks={
                tool: self._tools.rules(rules, location.at("mocks", tool))
                for tool, rules in (entry.mocks or {}).items()
            },
            now=clock.now,
            timezone=clock.timezone,
            vars=values,
            tags=entry.tags or [],
            threshold=entry.threshold or 1.0,
            has_threshold=entry.threshold is not None,
        )
        case.mocks.update(commands)
        if case.user:
            case.user.brief = fill_variables(case.user.brief, values)
        errors += [
            location.error(
                f"{quote_value(sentence)} has a variable, and assertions are not filled in.",
                "Write its value there.",
            )
            for sentence in case.expectations
            if values and fill_variables(sentence, values) != sentence
        ]
        if entry.files:
            has_folder, at = bool(self._suite.builtins_for(case)), location.at("files")
            case.files, case.workdir = self.inputs.read(entry.files, at, has_folder, errors)
        return case

    def _user(self, raw: object, location: Location) -> SimulatedUser:
        raw = {"brief": raw} if isinstance(raw, str) else raw
        entry = self._context.entry(UserEntry, raw, location)
        return SimulatedUser(**entry.model_dump(exclude_none=True))


def _read_vars(entry: SharedEntry) -> dict[str, str]:
    """Each value as text. A null, which `init` writes, is no value yet."""
    given = (entry.vars or {}).items()
    return {name: v if isinstance(v, str) else to_json(v) for name, v in given if v is not None}


def _message_of(given: object) -> object:
    """An `input` that is an object: its prompt, and then all else that it says."""
    if not isinstance(given, dict) or not given:
        return given
    rest = dict(given)
    prompt = rest.pop("prompt") if isinstance(rest.get("prompt"), str) else ""
    return "\n\n".join(filter(None, [prompt, to_json(rest, indent=2) if rest else ""]))


def _refuse_blank_messages(prompt: str | None, turns: list[str], location: Location) -> None:
    mend = "Write what the user says: the APIs refuse an empty message."
    if prompt is not None and not prompt.strip():
        raise location.at("prompt").error("it is empty.", mend)
    for index, turn in enumerate(turns):
        if not turn.strip():
            raise location.at("turns", index).error("it is empty.", mend)


def identities(written: list[tuple[object, Location]]) -> list[tuple[int | str, str]]:
    """Each case's id and name, both unique."""
    ids, names = [], []
    locations: dict[str, Location] = {}
    for position, (raw, location) in enumerate(written, 1):
        id, name = _identity(raw, location, position)
        # 1 and "1" would share a folder.
        if (first := locations.setdefault(str(id), location)) is not location:
            raise location.at("id").error(
                f"duplicate id {quote_value(id)}: the case at {first} has it too.",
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


def _identity(raw: object, location: Location, position: int) -> tuple[int | str, str]:
    if not isinstance(raw, dict):
        raise location.error(
            f"expected a case, not {quote_value(raw)}.",
            "Write an object with a prompt and expectations.",
        )
    id = position if raw.get("id") is None else raw["id"]
    if isinstance(id, float) and id.is_integer():
        id = int(id)
    if type(id) not in (int, str) or not str(id).strip():
        raise location.at("id").error(
            f"{quote_value(id)} is not an id.", "Give a whole number, or text."
        )
    name = str(raw.get("name") or raw.get("eval_name") or "").strip()
    return id, name or (id if isinstance(id, str) else f"eval-{id}")


def _read_clock(entry: SharedEntry, location: Location, outer: _Clock) -> _Clock:
    """The entry's clock, with the `outer` one filling in what it leaves out."""
    if entry.now is None and entry.timezone is None:
        return outer
    name = outer.timezone if entry.timezone is None else entry.timezone
    zone = _zone(name, location.at("timezone"))
    now = outer.now if entry.now is None else _time(entry.now, zone, location.at("now"))
    # Where UTC is asked for, an offset in `now` must not stand for the zone.
    return _Clock(now.astimezone(zone) if now and entry.timezone == "UTC" else now, name)


def _time(written: str, zone: tzinfo, location: Location) -> datetime:
    try:
        time = datetime.fromisoformat(written.strip().upper())
    except ValueError:
        raise location.error(
            f"{quote_value(written)} is not an ISO 8601 time.", "Write it as 2026-03-28T09:00:00Z."
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _zone(name: str, location: Location) -> tzinfo:
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        match = nearest(name, sorted(available_timezones()))
        mend = f"Did you mean {match}?" if match else "Give a name such as Europe/Paris."
        raise location.error(f"unknown time zone {quote_value(name)}.", mend) from None
