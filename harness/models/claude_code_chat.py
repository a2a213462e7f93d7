"""One Claude Code client, adapted to the Chat protocol.

Claude Code runs its own loop and calls our tools. Here each such call waits, its request is
reported in a Reply, and the next `reply` brings the answer that lets it go on. This module imports
the SDK, so it is itself imported only on connecting.
"""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from claude_agent_sdk import (
    AssistantMessage,
    ClaudeSDKClient,
    HookMatcher,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
)
from mcp import types
from mcp.server import Server

from harness.core.lazy_regex import lazy_regex
from harness.core.model import ChatConfig, ModelError
from harness.core.trace import (
    PAUSED,
    TURN_ENDS,
    Message,
    Reply,
    ToolAnswer,
    ToolCall,
    Usage,
    UserMessage,
)
from harness.models.api_errors import classify, detail_of, tool_error
from harness.models.claude_code_options import MOCKS, NO_LIMIT, isolated_options
from harness.models.endpoints import header_secrets
from harness.models.providers import ModelSpec
from harness.wire import anthropic
from harness.wire.anthropic import assemble, read_reply, with_updates, writes_updates
from harness.wire.common import Json, reported_usage, sendable
from harness.workers import reaper

_INTERRUPT_SECONDS = 2
# Claude Code's words for errors that come with no HTTP status.
_STATUSES = {
    "authentication_failed": 401,
    "billing_error": 402,
    "invalid_request": 400,
    "model_not_found": 404,
    "rate_limit": 429,
}
_API_ERROR = lazy_regex(r"API Error: (\d{3}) ")
# In the inbox: the client is sending a request.
_ASKING = "asking"
_HOOK_SECONDS = 1_000_000


class ClaudeCodeChat:
    """One conversation with a running client, whose tools we serve over in-process MCP."""

    def __init__(self, spec: ModelSpec, model_id: str, config: ChatConfig, folder: Path) -> None:
        self._spec = spec
        self._config = config
        # The client asks for them by itself.
        self._has_updates = writes_updates(model_id)
        self._stderr: deque[str] = deque(maxlen=5)
        server = Server(MOCKS, on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        options = isolated_options(spec, model_id, config, folder)
        options.mcp_servers = {MOCKS: {"type": "sdk", "name": MOCKS, "instance": server}}
        hook = HookMatcher(hooks=[self._await_answers], timeout=_HOOK_SECONDS)
        # The client has this event, which the SDK's types lack.
        options.hooks = {cast(Any, "PostToolBatch"): [hook]}
        options.stderr = self._stderr.append
        self.client = ClaudeSDKClient(options)
        self.environment = os.environ | options.env
        loop = asyncio.get_running_loop()
        self._answers: dict[str, asyncio.Future[ToolCall]] = defaultdict(loop.create_future)
        # A whole reply, the end of a turn (None), an error, or _ASKING.
        self._inbox: asyncio.Queue[Reply | ModelError | str | None] = asyncio.Queue()
        self._held: Reply | ModelError | str | None = _ASKING
        self._events: list[Json] = []
        # The tokens of the streams before this one, and those that have been handed on.
        self._earlier_usage = self._reported_usage = Usage()
        self._seen = 0
        self._is_working = self._is_mid_stream = False

    async def start(self) -> None:
        try:
            await self.client.connect()
            self.server_info = await self.client.get_server_info() or {}
        except Exception as error:  # The SDK raises plain Exceptions too.
            raise self._crash("did not start", error) from None
        if "pid" in self.server_info:
            # Left to itself after our death, it would go on sending requests.
            reaper.watch(reaper.alone(self.server_info["pid"]))
        self._reader = asyncio.create_task(self._read())

    async def stop(self) -> None:
        try:
            if self._is_working:
                # Or it would take the closing for a tool's failure, and pay for another reply.
                with suppress(Exception):
                    await asyncio.wait_for(self.client.interrupt(), _INTERRUPT_SECONDS)
        finally:
            self._reader.cancel()
            await self.client.disconnect()
            if "pid" in self.server_info:
                reaper.forget(reaper.alone(self.server_info["pid"]))

    async def reply(self, history: Sequence[Message]) -> Reply:
        for message in history[self._seen :]:
            await self._deliver(message)
        self._seen = len(history)
        reply, self._held = self._held, _ASKING
        while isinstance(reply, str):
            reply = await self._inbox.get()
        if not isinstance(reply, Reply):
            raise reply or ModelError("Claude Code ended its turn with no reply")
        # It may not be done: after an empty reply, it prompts the model again by itself.
        may_go_on = not reply.calls and reply.stop_reason in TURN_ENDS
        if may_go_on and (following := await self._inbox.get()):
            self._held, reply.stop_reason = following, PAUSED
        reply.usage = reply.usage and self.unreported_usage()
        return reply

    def unreported_usage(self) -> Usage:
        """The client sends some requests unasked, so each reply takes all the tokens so far."""
        total, before = self._usage_so_far(), self._reported_usage
        self._reported_usage = total
        return Usage(**{name: count - getattr(before, name) for name, count in total})

    def _usage_so_far(self) -> Usage:
        usages = [self._earlier_usage, reported_usage(anthropic, self._events)]
        return Usage.total(usages) or self._earlier_usage

    async def _deliver(self, message: Message) -> None:
        if isinstance(message, ToolAnswer) and not self._answers[message.id].done():
            self._answers[message.id].set_result(message.call)
        elif isinstance(message, UserMessage):
            self._is_working = True
            try:
                await self.client.query(sendable(message.text))
            except Exception as error:
                raise self._crash("stopped", error) from None

    async def _list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        # Without this, a long result reaches the model as the path of a file.
        meta = {"anthropic/maxResultSizeChars": NO_LIMIT}
        tools = [
            types.Tool(
                name=tool.name,
                description=sendable(tool.description),
                input_schema=tool.input_schema,
                _meta=meta,
            )
            for tool in self._config.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: Any, params: Any) -> types.CallToolResult:
        call = await self._answers[params.meta["claudecode/toolUseId"]]
        text = types.TextContent(type="text", text=sendable(call.answer))
        return types.CallToolResult(content=[text], is_error=call.error is not None)

    async def _await_answers(self, batch: Any, *_: object) -> Any:
        """The client answers some calls itself, and must not go on before we have done so too."""
        for call in batch["tool_calls"]:
            await self._answers[call["tool_use_id"]]
        return {}

    async def _read(self) -> None:
        try:
            async for message in self.client.receive_messages():
                try:
                    self._take(message)
                except ModelError as error:
                    self._inbox.put_nowait(error)
            raise EOFError("its output ended")
        except Exception as error:
            self._inbox.put_nowait(self._crash("stopped", error))
            self._is_working = False

    def _take(self, message: object) -> None:
        match message:
            case StreamEvent(event=event):
                self._take_event(event)
            case SystemMessage(subtype="init", data=data):
                self._check_tools(data)
            case SystemMessage(subtype="status", data={"status": "requesting"}):
                self._inbox.put_nowait(_ASKING)
            case SystemMessage(subtype="api_retry", data={"error_status": 401 | 403 as status}):
                # It would go on trying a key for half a minute. A login it may yet renew.
                if self.environment["ANTHROPIC_API_KEY"] or message.data.get("attempt", 0) > 1:
                    raise self._api_error(status, "the credentials were refused")
            case SystemMessage(subtype="api_retry", data=data):
                may_be_billed = not data.get("error_status") or self._is_mid_stream
                self._is_mid_stream = False
                raise ModelError("Claude Code tries again", "resent", may_be_billed=may_be_billed)
            case AssistantMessage(stop_reason="refusal"):
                # It calls this an error, before the rest of the stream makes it a reply.
                pass
            case AssistantMessage(error=str(kind), content=content):
                text = " ".join(block.text for block in content if isinstance(block, TextBlock))
                raise self._api_error(_STATUSES.get(kind), text)
            case ResultMessage():
                self._is_working = False
                # A failure of the API still has the subtype "success".
                if message.is_error:
                    text = message.result or "; ".join(message.errors or [message.subtype])
                    raise self._api_error(message.api_error_status, text)
                self._inbox.put_nowait(None)

    def _take_event(self, event: Json) -> None:
        """Calls are read from the stream: elsewhere they are coerced, or never shown."""
        if event["type"] == "message_start":
            self._earlier_usage, self._events = self._usage_so_far(), []
            self._is_mid_stream = True
        self._events.append(event)
        if event["type"] == "message_stop" and (body := assemble(self._events))["stop_reason"]:
            self._is_mid_stream = False
            reply = read_reply(body)
            self._inbox.put_nowait(with_updates(reply) if self._has_updates else reply)

    def _check_tools(self, init: Json) -> None:
        """It carries on without a server that failed, which would look like a run with no calls."""
        offered, wanted = set(init.get("tools", ())), {tool.name for tool in self._config.tools}
        if missing := sorted(wanted - offered):
            raise ModelError(f"Claude Code did not load the mock tools: {', '.join(missing)}")
        if extra := sorted(offered - wanted):
            raise ModelError(f"Claude Code offered tools of its own: {', '.join(extra)}")

    def _api_error(self, status: int | None, text: str) -> ModelError:
        detail = self._redacted(text)
        said = _API_ERROR.match(detail)
        status = status or (int(said[1]) if said else 500)
        kind, mend = classify(status, detail[said.end() :] if said else detail, self._spec)
        error = ModelError(f"Claude Code reports: {detail}", kind, mend=mend)
        error.may_be_billed = self._is_mid_stream or kind == "transient"
        return tool_error(error, self._config) if kind == "tools" else error

    def _crash(self, what: str, error: Exception) -> ModelError:
        detail = self._redacted(" ".join(self._stderr) or str(error) or type(error).__name__)
        return ModelError(f"Claude Code {what}: {detail}", may_be_billed=self._is_working)

    def _redacted(self, text: str) -> str:
        names = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
        keys = [self.environment.get(name, "") for name in names]
        return detail_of(text, keys + header_secrets(self._spec))
