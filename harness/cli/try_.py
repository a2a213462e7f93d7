"""harness try"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from harness.cli import experiments, options
from harness.config.settings import settings_from
from harness.core.stdout import print_json
from harness.core.suite import ToolFilter
from harness.optimize.try_edit import try_edit
from harness.reporting.terminal.improvement import print_tried
from harness.reporting.terminal.page import make_console
from harness.suites.prompts import read_prompt


@options.takes(*experiments.OPTIONS, filter="The cases to fix. Default: those that fail.")
def command(
    suite: options.SuitePath = None,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="The edited prompt.")] = None,
    goal: experiments.GoalOption = None,
    samples: Annotated[
        int | None,
        Option(
            "--samples",
            "-n",
            min=1,
            metavar="N",
            help="Trials of each case in the search for regressions.  "
            "[default: 1, or up to 5 in a small suite; shorter: 5]",
        ),
    ] = None,
    baseline: experiments.BaselinePath = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Decide whether to keep one edit of the prompt: exit 0 to keep it, 1 not to.

    It stops as soon as it knows, and never changes the prompt's file.

    \b
    Examples:
      harness try --prompt edited.md --models haiku
      harness try my-skill --prompt short.md --goal shorter
    """
    settings = settings_from(**given)
    edit: dict[str, Any] = {}
    if prompt:
        file = read_prompt(prompt)
        # A file with no front matter is an edit of the text alone.
        tools = (file.tools or ToolFilter()) if file.front_matter else None
        edit = {"prompt": file.text, "tools": tools}
    spec = experiments.spec_of("try", suite, settings, baseline, goal=goal, samples=samples, **edit)
    flags = experiments.switches(json=as_json)
    tried = experiments.carry_out(spec, partial(try_edit, spec), flags)
    if as_json:
        print_json(tried)
    else:
        print_tried(tried, make_console())
    if tried.decision.outcome == "error":
        experiments.offer_retry(spec, flags)
    raise Exit({"keep": 0, "error": 3}.get(tried.decision.outcome, 1))
