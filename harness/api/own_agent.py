"""Check an agent of your own: hand it the mocks, or grade the calls that it made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from harness.api.runs import run_sync
from harness.assertions.grader import Grader
from harness.core.errors import HarnessError, MockError
from harness.core.files import first_error
from harness.core.results import Status, Verdict, trial_status
from harness.core.secrets import without_keys
from harness.core.suite import Case, Suite, Tool, find_case
from harness.core.trace import Ending, Reply, ToolCall, Trace, UserMessage
from harness.results.summary import COMPLETED
from harness.runner.plan import refuse_problems
from harness.trial.transcript import unfinished_ending
from harness.trial.trial import Trial

_NO_USER = "the conversation did not finish: only `harness run` can play a simulated user"


@dataclass(frozen=True, repr=False)
class Checked:
    """True only if every sentence passed. `assert checked` prints the reasons."""

    verdicts: list[Verdict]

    @property
    def status(self) -> Status:
        return trial_status(self.verdicts)

    def __bool__(self) -> bool:
        return self.status == "pass"

    def __repr__(self) -> str:
        others = (verdict for verdict in self.verdicts if verdict.status != "pass")
        reasons = (f"{v.status}: {v.text}: {v.evidence}" for v in others)
        return "\n".join(reasons) or f"{self.status}: {len(self.verdicts)} checked"


def check_calls(
    calls: Iterable[ToolCall | Mapping[str, Any]],
    sentences: Sequence[str] | str,
    *,
    response: str | None = None,
    tools: Iterable[Tool | Mapping[str, Any]] | None = None,
    now: datetime | str | None = None,
    timezone: str | None = None,
) -> Checked:
    """Grade calls, each `{"tool": …, "params": …}`. Given `tools`, names are checked too."""
    try:
        trace = Trace([ToolCall.model_validate(call) for call in calls], response)
        declared = None if tools is None else [Tool.model_validate(tool) for tool in tools]
    except ValidationError as error:
        raise HarnessError(
            f"{error.title}: {first_error(error)}.",
            mend="A call is {tool, params}; a tool is {name, description, input_schema}.",
        ) from None
    case = _case_of([sentences] if isinstance(sentences, str) else list(sentences), now, timezone)
    return _check(Suite(name="calls", cases=[case], tools=declared), case, trace)


def _case_of(sentences: list[str], now: datetime | str | None, timezone: str | None) -> Case:
    try:
        zone = ZoneInfo(timezone or "UTC")
    except (KeyError, ValueError, OSError):
        raise HarnessError(
            f"{timezone} is not a time zone.", where="timezone", mend="Write Europe/Paris or UTC."
        ) from None
    try:
        moment = None if now is None else TypeAdapter(datetime).validate_python(now)
        if moment and moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
        elif moment and timezone:
            moment = moment.astimezone(zone)
        return Case(
            id=1,
            name="calls",
            prompt="",
            expectations=sentences,
            now=moment,
            timezone=timezone or "UTC",
        )
    except ValidationError as error:
        raise HarnessError(
            f"{first_error(error)}.", mend="Sentences are text, and now is an ISO 8601 time."
        ) from None


class AgentTrial:
    """One case, played by your own loop: give it `system`, `tools` and `messages`."""

    def __init__(self, suite: Suite, case: Case | str | int) -> None:
        found = case if isinstance(case, Case) else find_case(suite.cases, case, suite.name)
        refuse_problems([p for p in suite.problems if p.case in (None, found.name)])
        self._take_up(suite, Trial(suite, found))
        self._trial.add(UserMessage(text=self.messages[0]))

    def _take_up(self, suite: Suite, trial: Trial) -> None:
        self._suite, self._case, self._trial = suite, trial.case, trial
        self._crash: Ending | None = None
        self.system = self._trial.system
        self.tools = [tool.offered() for tool in self._trial.environment.tools]
        # The first message, then any scripted follow-ups.
        self.messages = self._trial.user_messages
        # In a run, the model that the column's entry names.
        self.model: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._trial.environment.close()

    @property
    def mcp_server(self) -> dict[str, Any]:
        """The `command` and `args` of a stdio MCP server that answers from this trial's mocks."""
        raise HarnessError(
            "only a trial of `harness run` has an MCP server.",
            where="mcp_server",
            mend="Here, answer the agent's calls with trial.call.",
        )

    async def acall(self, tool: str, params: Any, *, step: int | None = None) -> ToolCall:
        """Answer a call; `.answer` is the text for the model.

        Calls that overlap share a step, and so do calls that are given the same `step`.
        """
        try:
            return await self._trial.call(tool, params, self._trial.transcript.turn, label=step)
        except MockError as error:
            # The agent may catch this, and must not pass because it did.
            self._crashed(Ending(outcome="error", reason=str(error)))
            raise

    def _crashed(self, ending: Ending) -> None:
        self._crash = ending

    def report_usage(self, **spent: float) -> None:
        """Tell a run what was spent: `input_tokens`, `output_tokens`, `cost_usd`. Reports add up.

        Outside a run there is no bill to add it to.
        """

    def call(self, tool: str, params: Any, *, step: int | None = None) -> ToolCall:
        """The blocking form of `acall`."""
        return run_sync(self.acall(tool, params, step=step))

    def next_turn(self, reply: str) -> str:
        """End this turn with the agent's reply, and get the user's next message."""
        if (turn := self._trial.transcript.turn) == len(self.messages):
            raise HarnessError("the case has no more turns.", where=self._case.name)
        self._trial.add(Reply(text=without_keys(reply)))
        self._trial.add(UserMessage(text=self.messages[turn]))
        return self.messages[turn]

    def check(self, response: str | None = None) -> Checked:
        """Grade the calls, and the closing reply, by the case's sentences."""
        trace = self._trial.trace(response)
        ending = self._crash or unfinished_ending(self._case, trace.messages)
        reason = ending.reason if ending else _NO_USER if self._case.user else None
        if reason:
            return Checked([Verdict(text=COMPLETED, status="error", evidence=reason)])
        return _check(self._suite, self._case, trace)


def _check(suite: Suite, case: Case, trace: Trace) -> Checked:
    grader = Grader(suite, logged_tools={call.tool for call in trace.calls})
    return Checked(grader.grade(case, trace))
