"""A trial's mocks as an MCP server."""

import asyncio
import time
from typing import Any

from harness.core.errors import HarnessError
from harness.core.imports import require_extra
from harness.core.stdout import stdout
from harness.runner.external.call import ExternalTrial

_GATHERING_SECONDS = 0.02


async def serve(trial: ExternalTrial) -> None:
    """Answer a client on standard input and output, until it hangs up."""
    require_extra("mcp", "harness serve")
    from anyio import wrap_file
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    environment = trial.trial.environment
    # The folder's lock keeps other processes out; this keeps our own requests apart.
    one_at_a_time = asyncio.Lock()

    async def list_tools(_context: Any, _request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**t.offered()) for t in environment.tools])

    async def call_tool(
        _context: Any, request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        asked, turn = time.time(), (request.meta or {}).get("turn")
        turn = turn if type(turn) is int and turn > 0 else None
        # Requests that were sent together are read one by one, and are to share a step.
        await asyncio.sleep(_GATHERING_SECONDS)
        try:
            async with one_at_a_time:
                call = await trial.call(request.name, request.arguments or {}, asked, turn)
            text, is_error = call.answer, call.error is not None
        except HarnessError as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    server = Server(
        "harness",
        instructions=environment.instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    wire = stdout()
    wire.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[attr-defined]
    try:
        async with stdio_server(stdout=wrap_file(wire)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    finally:
        environment.close()
