"""`run --record`: calls that no rule answers go to the real server, and its answers are saved."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from textwrap import fill
from typing import Any

from harness.config.settings import Settings
from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import replace_file
from harness.core.secrets import without_secrets
from harness.core.suite import MockRule, Suite, Tool
from harness.core.text import display_path, join_names, plural
from harness.documents.reading import read_document
from harness.documents.yaml_data import dump_yaml
from harness.mocking import ToolError
from harness.mocking.recordings import as_written, only_looks_up, recorded_params, recorded_rule
from harness.runner.mcp_client import Connection, connect
from harness.suites.finding import select_cases
from harness.suites.servers import recordings_file, served_tools, server_of

_HEADING = (
    "# Real answers, saved by `harness run --record`. You may edit or delete any of them.\n"
    "# Recording again replaces those of the calls that it meets, and drops comments.\n"
)


class Recorder:
    """Asks the server once for each distinct call, so that all trials see what a replay will."""

    def __init__(self, connections: dict[str, Connection], writers: Sequence[str]) -> None:
        self._connections = connections
        self._writers = writers
        self._lock = asyncio.Lock()
        # By tool file, then by tool, and then by call.
        self.recorded: dict[str, dict[str, dict[str, MockRule]]] = {}

    async def answer(self, tool: Tool, params: dict[str, Any], earlier: dict[str, int]) -> Any:
        """As `Suite.forward`. Raises ToolError for the tool's own error."""
        assert tool.server
        connection = self._connections[tool.server]
        # The rest came from the suite, and must stay for a replay to find the rule.
        when = without_secrets(recorded_params(params, tool), connection.secrets.named)
        after = sorted(Counter({name: earlier.get(name, 0) for name in self._writers}).elements())
        key = _identity(when, after)
        async with self._lock:
            if not (rule := self.recorded.get(tool.server, {}).get(tool.name, {}).get(key)):
                rule = recorded_rule(await connection.call(tool.name, params), when, after)
                self.recorded.setdefault(tool.server, {}).setdefault(tool.name, {})[key] = rule
        if rule.action == "error":
            raise ToolError(rule.value)
        return rule.value


def _identity(when: Any, after: Any) -> str:
    return json.dumps([when or {}, after or []], sort_keys=True)


@asynccontextmanager
async def recorded(
    suite: Suite, settings: Settings, also: Sequence[str], say: Callable[[str], None]
) -> AsyncIterator[None]:
    """Within this block the suite forwards its read-only tools, and those named in `also`."""
    tools = _real_tools(suite, settings, also)
    async with AsyncExitStack() as stack:
        connections, hints = {}, {}
        for file in dict.fromkeys(str(tool.server) for tool in tools):
            server = server_of(suite.locate(file))
            connections[file] = await stack.enter_async_context(connect(server))
            for listed in await connections[file].tools():
                hints[file, listed["name"]] = listed.get("annotations", {}).get("readOnlyHint")
        writers = []
        for tool in tools:
            if (place := (str(tool.server), tool.name)) not in hints:
                raise HarnessError(
                    f"the server no longer has the tool {tool.name}.",
                    where=suite.locate(place[0]),
                    mend="Bring the file up to date: harness check --drift --apply",
                )
            # The file may be out of date, so the server has to say so too.
            is_safe = bool(tool.read_only and hints[place])
            tool.forwarded = is_safe or tool.name in also
            if tool.forwarded:
                tool.mock = [rule for rule in tool.mock if not rule.recorded]
                # Many servers mark nothing, and an answer must not depend on a mere lookup.
                is_lookup = tool.read_only or (tool.read_only is None and only_looks_up(tool))
                writers += [] if is_lookup else [tool.name]
        held = [tool.name for tool in tools if not tool.forwarded]
        if len(held) == len(tools):
            lookups = ",".join(tool.name for tool in tools if only_looks_up(tool))
            raise HarnessError(
                "the server marks none of these tools as read-only, so nothing was run.",
                where="--record",
                mend=f"Name those that may be called for real: --forward {lookups or 'TOOL'}",
            )
        if held:
            say(fill(f"Not marked read-only, so not forwarded: {join_names(held)}.", 80))
        if writers:
            _require_one_trial(suite, settings, writers)
        recorder = Recorder(connections, writers)
        suite.forward = recorder.answer
        try:
            yield
        finally:
            suite.forward = None
            saved = [_save(suite.locate(file), new) for file, new in recorder.recorded.items()]
            stack.callback(say, "\n".join(saved) or "No call was forwarded, so none was recorded.")


def _require_one_trial(suite: Suite, settings: Settings, writers: list[str]) -> None:
    """Nothing resets the server, so a second trial would get and save wrong answers."""
    cases = select_cases(suite, settings.filter)
    if max(len(cases), len(settings.models), len(settings.prompts), settings.samples) > 1:
        raise HarnessError(
            f"one trial's {join_names(writers)} would change what the next trial is told, so "
            "nothing was run.",
            where="--forward",
            mend="Record one case (--filter), with one model, prompt and sample. A tool that "
            "changes nothing needs `readOnlyHint: true` in its file.",
        )


def _real_tools(suite: Suite, settings: Settings, also: Sequence[str]) -> list[Tool]:
    if settings.cluster:
        mend = "Record without --cluster. Later runs can use it."
        raise HarnessError("a cluster cannot reach the server.", where="--record", mend=mend)
    if settings.reuses:
        raise HarnessError("a reused trial makes no call to record.", where="--record")
    tools = served_tools(suite, "--record")
    names = [tool.name for tool in tools]
    for name in also:
        if name not in names:
            mend = did_you_mean(name, names)
            raise HarnessError(f"no server has a tool {name}.", where="--forward", mend=mend)
    return tools


def _save(tool_file: Path, new: dict[str, dict[str, MockRule]]) -> str:
    """Merge the answers into the recordings file, and say what was done."""
    path = recordings_file(tool_file)
    saved = (path.exists() and read_document(path)) or {}
    for tool, rules in new.items():
        old = saved.get(tool) or []
        old = old if isinstance(old, list) else [old]
        merged = {
            _identity(one.get("when"), one.get("after")): one for one in old if one.get("recorded")
        }
        merged |= {key: as_written(rule) for key, rule in rules.items()}
        # The first rule that matches answers, so those of later states go first.
        order = sorted(merged, key=lambda key: (-len(merged[key].get("after") or ()), key))
        saved[tool] = [one for one in old if not one.get("recorded")] + [merged[k] for k in order]
    replace_file(path, _HEADING + dump_yaml(dict(sorted(saved.items()))))
    return f"Recorded {plural(sum(map(len, new.values())), 'answer')} in {display_path(path)}."
