"""harness serve"""

import asyncio

from harness.cli.call import CaseOption, OutputsDir, SuiteOption
from harness.cli.signals import exit_on_stop
from harness.runner.external import ExternalTrial, serve


def command(outputs: OutputsDir, suite: SuiteOption = None, case: CaseOption = None) -> None:
    """Offer a case's mocks to an MCP client over standard input and output, logging each call.

    \b
    Examples:
      harness serve workspaces/my-agent/iteration-1/inline/eval-1-greeting/outputs
      harness serve scratch/outputs --suite my-agent --case greeting
    """
    # Each call is on disk already, and the thread that reads standard input can't be cancelled.
    exit_on_stop()
    asyncio.run(serve(ExternalTrial(outputs, suite, case)))
