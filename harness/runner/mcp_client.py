"""A connection to a real MCP server. Only `init --mcp`, `check --drift` and `--record` make one."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeVar, cast

from harness.core.errors import HarnessError
from harness.core.imports import require_extra
from harness.core.secrets import keyless_environment, redact_data
from harness.core.text import clip, map_strings, storable
from harness.core.trace import ToolCall
from harness.documents.reading import parse_yaml
from harness.documents.yaml_data import dump_yaml
from harness.runner.server_secrets import ServerSecrets
from harness.suites.servers import Server

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

# For starting, and for each request. `npx` and `uvx` may have to download the server first.
SECONDS = 60.0
_INVALID_PARAMS = -32602

T = TypeVar("T")


class Connection:
    """One server's tools and answers. What comes back from it loses its secrets here."""

    _client: "Client"

    def __init__(self, server: Server, log: IO[bytes]) -> None:
        self._server, self._log = server, log
        self.secrets = ServerSecrets(server)

    async def tools(self) -> list[dict[str, Any]]:
        """Every page of its list, in a tool file's spelling."""
        return await self._in_time(self._list(), "list its tools")

    async def _list(self) -> list[dict[str, Any]]:
        listed, cursor = [], None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            listed += page.tools
            if not (cursor := page.next_cursor):
                break
        tools = []
        for tool in listed:
            hint = tool.annotations and tool.annotations.read_only_hint
            entry = {
                "name": tool.name,
                "description": tool.description,
                "annotations": None if hint is None else {"readOnlyHint": hint},
                "input_schema": tool.input_schema,
                "output_schema": tool.output_schema,
            }
            tools.append({key: value for key, value in entry.items() if value is not None})
        # Only what could not be a word of a schema: `token` is a fine name for a parameter.
        hide = partial(redact_data, secrets=self.secrets.values)
        return list(storable(map_strings(tools, hide)))

    async def call(self, tool: str, params: dict[str, Any]) -> ToolCall:
        """The call with the server's answer. Raises HarnessError where it gave none."""
        answer = await self._in_time(self._call(tool, storable(params)), f"answer {tool}")
        clean = {key: self.secrets.removed_from(value) for key, value in answer.items()}
        return ToolCall(tool=tool, params=params, **storable(clean))

    async def _call(self, tool: str, params: dict[str, Any]) -> dict[str, Any]:
        from mcp import MCPError

        try:
            result = await self._client.call_tool(tool, params)
        except MCPError as error:
            # Any other is the connection's or the server's trouble, and not worth replaying.
            if error.code != _INVALID_PARAMS:
                raise
            return {"error": error.message}
        text = _text_of(result)
        if result.is_error:
            return {"error": text}
        if not result.content and result.structured_content is not None:
            return {"result": result.structured_content}
        if text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError, HarnessError):
                value = json.loads(text)
                # Saved as data, which assertions can look into, unless that would change it.
                if parse_yaml(dump_yaml(value), tool) == value:
                    return {"result": value}
        return {"result": text}

    async def _in_time(self, work: Awaitable[T], aim: str) -> T:
        try:
            return await asyncio.wait_for(work, SECONDS)
        except Exception as error:  # The SDK's transports have no common class of errors.
            raise self._failure(error, aim) from None

    def _failure(self, error: BaseException, aim: str) -> HarnessError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = f": {str(error).rstrip('.') or type(error).__name__}"
        if isinstance(error, TimeoutError):
            cause = f" within {SECONDS:g} s"
        elif isinstance(error, OSError) and error.filename:
            cause = f": {error.filename}: {error.strerror}"
        self._log.seek(0)
        output = self.secrets.removed_from(self._log.read().decode(errors="replace"))
        said = "\n    ".join(output.strip().splitlines()[-3:])
        mend = "Check that the command starts an MCP server on standard input and output."
        if self._server.url:
            mend = "Check the address and its headers, and that the server is running."
        return HarnessError(
            f"the server did not {aim}{self.secrets.removed_from(cause)}.",
            where=self._server.where,
            mend=f"Its last output:\n    {clip(said, 600)}" if said else mend,
        )

    async def _hold(self, ready: "asyncio.Future[None]", done: asyncio.Event) -> None:
        """In a task of its own, or the SDK's task groups would cancel the caller's work."""
        from mcp import Client

        try:
            async with AsyncExitStack() as stack:
                transport = await self._transport(stack)
                client = Client(transport, cache=None, validate_tool_results=False)
                self._client = await stack.enter_async_context(client)
                ready.set_result(None)
                await done.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if server.url and server.is_sse:
            from mcp.client.sse import sse_client

            return sse_client(server.url, headers=server.headers)
        if server.url:
            from httpx2 import AsyncClient
            from mcp.client.streamable_http import streamable_http_client

            http = await stack.enter_async_context(
                AsyncClient(headers=server.headers, timeout=None)
            )
            return streamable_http_client(server.url, http_client=http)
        from mcp import StdioServerParameters, stdio_client

        program, *arguments = server.command
        parameters = StdioServerParameters(
            command=program,
            args=arguments,
            env=keyless_environment() | server.env,
            cwd=server.folder,
        )
        return stdio_client(parameters, cast(TextIO, self._log))


@asynccontextmanager
async def connect(server: Server) -> AsyncIterator[Connection]:
    """Start or call the server, and stop it afterwards. Raises HarnessError with the cause."""
    require_extra("mcp", "a real MCP server")
    # The SDK logs tracebacks for what is reported here in a sentence.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    with TemporaryFile("a+b") as log:
        connection, done = Connection(server, log), asyncio.Event()
        ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        holder = asyncio.create_task(connection._hold(ready, done))
        try:
            await connection._in_time(ready, "connect" if server.url else "start")
            yield connection
        finally:
            done.set()
            if ready.cancelled():
                holder.cancel()
            await asyncio.wait([holder])


def list_tools(server: Server) -> list[dict[str, Any]]:
    """The server's tools, in a tool file's spelling."""

    async def ask() -> list[dict[str, Any]]:
        async with connect(server) as connection:
            return await connection.tools()

    return asyncio.run(ask())


def _text_of(result: "CallToolResult") -> str:
    """A mock answers with text, so an image or a sound is only named."""
    parts = []
    for block in result.content:
        inner = getattr(block, "resource", block)
        uri = getattr(inner, "uri", None)
        parts.append(getattr(inner, "text", f"[{block.type}{f': {uri}' if uri else ''}]"))
    return "\n".join(parts)
