"""harness call"""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.stdout import print_data
from harness.runner.external import ExternalTrial

OutputsDir = Annotated[
    Path, Argument(metavar="OUTPUTS_DIR", help="The trial's folder, where calls are logged.")
]
SuiteOption = Annotated[
    Path | None,
    Option(
        "--suite", metavar="SUITE", help="Default: the suite that the folder was prepared from."
    ),
]
CaseOption = Annotated[
    str | None,
    Option("--case", metavar="CASE", help="A name or id. Default: the one in the folder's path."),
]


def command(
    context: Context,
    tool: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")],
    arguments: Annotated[
        str, Argument(metavar="JSON", help="Its parameters, or - to read them from standard input.")
    ],
    outputs: OutputsDir,
    turn: Annotated[
        int | None, Option(min=1, metavar="N", help="The user message that this call answers.")
    ] = None,
    suite: SuiteOption = None,
    case: CaseOption = None,
    # From scripts/call_tool.sh: to run a skill's script is to work in that skill.
    project: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """Answer one tool call from the suite's mocks, log it, and print the answer as JSON.

    \b
    Example:
      harness call create_task '{"title": "Buy milk"}' OUTPUTS_DIR
    """
    try:
        params = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise HarnessError(
            f"the parameters are not valid JSON ({error}), so nothing was logged.",
            mend="""Give one object, in quotes for your shell: '{"title": "Buy milk"}'""",
        ) from None
    # Parameters from a pipe may be made of another call's answer.
    asked = time.time() if arguments == "-" else context.obj or time.time()
    trial = ExternalTrial(outputs, suite, case, project)
    if trial.suite.tools_for(trial.case) is None:
        # Its script may well be a wrapper around this very command.
        raise HarnessError(
            "the suite declares no tools.",
            where=trial.suite.name,
            mend="Add `tools` to its cases file, or call its own scripts/call_tool.sh.",
        )
    call = asyncio.run(trial.call(tool, params, asked, turn))
    print_data(to_json(call.result if call.error is None else {"error": call.error}))
