"""Trials in which another agent is the model, and sends its calls by command or over MCP."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from harness.config.project import Project, find_project
from harness.config.trust import is_own_run, may_run_code
from harness.core.errors import HarnessError, MockError
from harness.core.imports import require_extra
from harness.core.secrets import add_key_digests
from harness.core.stdout import stdout
from harness.core.suite import Case, Suite, find_case
from harness.core.text import storable
from harness.core.trace import Ending, ToolCall, UserMessage
from harness.jsondata.values import check_depth
from harness.storage.manifest import Manifest
from harness.storage.outputs import Outputs
from harness.storage.workspace import Run
from harness.trial.trial import Trial

# From outputs up to its run: run-N, the case and the model may lie between.
_RUN_DEPTH = 4


class ExternalTrial:
    """A trial that lives in its folder, since each call may come from another process."""

    def __init__(
        self,
        folder: Path,
        suite: Path | None = None,
        case: str | None = None,
        project: Path | None = None,
    ) -> None:
        """Without `suite` and `case`, the folder's place says which they are."""
        self.suite, self.case = _locate(folder.resolve(), suite, case, find_project(project))
        self._outputs = Outputs(folder)
        self._outputs.create()
        add_key_digests(self._outputs.read_key_digests())
        self.trial = Trial(self.suite, self.case, self._outputs)
        self._known_size: int | None = None

    async def call(self, tool: str, params: Any, asked: float, turn: int | None = None) -> ToolCall:
        """Answer and log a call that was made at the time `asked`."""
        check_depth(params, f"the parameters of {tool}")
        trial, outputs = self.trial, self._outputs
        is_one_turn = not (self.case.turns or self.case.user)
        with outputs.lock():
            if outputs.size() != self._known_size:
                trial.restore(outputs.saved()[0], outputs.read_snapshot())
            if any(isinstance(one, UserMessage) for one in trial.transcript.messages):
                # A run is playing the user, and so knows the turn.
                turn = trial.transcript.turn
            times = (
                datetime.fromisoformat(str(a.call.timestamp)) for a in trial.transcript.answers
            )
            seen = sum(time.timestamp() <= asked for time in times)
            try:
                call = await trial.call(
                    tool, params, turn or (1 if is_one_turn else None), seen=seen
                )
            except MockError as error:
                outputs.record(Ending(outcome="error", reason=str(error)))
                raise HarnessError(f"{error}. This trial will be graded as an error.") from None
            outputs.save_snapshot(trial.snapshot)
            self._known_size = outputs.size()
        return call


def _locate(
    folder: Path, suite_path: Path | None, case_name: str | None, project: Project
) -> tuple[Suite, Case]:
    above = folder.parents[:_RUN_DEPTH]
    runs = ((run, run.read_manifest()) for run in map(Run, above))
    run, manifest = next(((run, found) for run, found in runs if found), (None, None))
    if run and manifest and not suite_path and not case_name:
        names = {path.name for path in above}
        for case in manifest.suite.cases:
            if manifest.case_folders[case.name] in names:
                suite, case = _as_prepared(run, manifest, case, project)
                own = folder.relative_to(run.folder).parts[0]
                column = next((one for one in manifest.columns if one.folder == own), None)
                return column.applied_to(suite) if column else suite, case
    iteration = next((path for path in above if path.name.startswith("iteration-")), None)
    suite = _load(folder, suite_path, run.folder if run else iteration, project)
    return _locate_in_suite(folder, suite, case_name)


def _as_prepared(run: Run, manifest: Manifest, case: Case, project: Project) -> tuple[Suite, Case]:
    # The snapshot is quicker to read than the suite, and no edit changes it in mid-run.
    suite = manifest.suite
    suite.may_run_code = False
    suite.path = source = (run.folder / manifest.source).resolve() if manifest.source else None
    if source and is_own_run(run.folder, source):
        suite.may_run_code = True
        with suppress(HarnessError):
            # Reading its project's settings is what tells which variables hold keys.
            find_project(source.parent)
    elif source and source.is_file() and may_run_code(source, run.folder, project):
        from harness.suites.loading import load_suite

        # The suite is the user's but the snapshot is not, and its rules could name any file.
        suite = load_suite(source)
        case = find_case(suite.cases, case.name, suite.name)
    return suite, case


def _load(folder: Path, named: Path | None, run_folder: Path | None, project: Project) -> Suite:
    from harness.suites.finding import find_suite, suite_beside
    from harness.suites.loading import load_suite

    if named:
        return load_suite(find_suite(named, project))
    besides = ((parent, suite_beside(parent)) for parent in folder.parents)
    workspace, beside = next(((parent, path) for parent, path in besides if path), (None, None))
    path = find_suite(beside, project)
    # A scratch folder has no say in the suite, which is the one that a bare `harness run` takes.
    place = run_folder or workspace
    return load_suite(path, may_run_code=not place or may_run_code(path, place, project))


def _locate_in_suite(folder: Path, suite: Suite, case_name: str | None) -> tuple[Suite, Case]:
    from harness.storage.layouts import CaseFolders

    if case_name:
        return suite, find_case(suite.cases, case_name, suite.name)
    folders = CaseFolders(suite.cases, None)
    for parent in folder.parents[:_RUN_DEPTH]:
        if parent.name.startswith("eval-"):
            if case := folders.match(parent.name):
                return suite, case
            raise HarnessError(
                f"{parent.name} matches no case of {suite.name}.",
                where=folder,
                mend="Name the case with --case, or the suite with --suite.",
            )
    # A folder of no case gets the suite's own tools, state and clock.
    first = suite.cases[0]
    return suite, Case(id="", name="", prompt="", now=first.now, timezone=first.timezone)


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
        # The MCP library cannot write a lone surrogate, and would never answer.
        offered = storable([tool.offered() for tool in environment.tools])
        return types.ListToolsResult(tools=[types.Tool(**tool) for tool in offered])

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
            text, result, is_error = call.answer, call.result, call.error is not None
        except HarnessError as error:
            text, result, is_error = str(error), None, True
        return types.CallToolResult(
            content=[types.TextContent(text=storable(text))],
            # An agent that was written against a real server may read only this.
            structured_content=storable(result) if isinstance(result, dict) else None,
            is_error=is_error,
        )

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
