"""A trial's mocks as an MCP server."""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Any

from harness.core.errors import HarnessError
from harness.core.imports import require_extra
from harness.runner.external.call import ExternalTrial


async def serve(trial: ExternalTrial) -> None:
    require_extra("mcp", "harness serve")
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    # The folder's lock keeps other processes out; this keeps our own requests apart.
    one_at_a_time = asyncio.Lock()

    async def list_tools(_context: Any, _request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**t.offered()) for t in trial.mocks.tools])

    async def call_tool(
        _context: Any, request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            async with one_at_a_time:
                call = await trial.answer(request.name, request.arguments or {})
            text, is_error = call.answer, call.error is not None
        except HarnessError as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    server = Server(
        "harness",
        instructions=trial.mocks.note or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    try:
        async with stdio_server() as (reader, writer):
            # What a handler leaves in the buffer would reach the client at the end.
            with redirect_stdout(sys.stderr):
                await server.run(reader, writer, server.create_initialization_options())
    finally:
        trial.mocks.close()
