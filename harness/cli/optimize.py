"""harness optimize"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from harness.cli import experiments, options
from harness.config.settings import DEFAULT_LOOP_COST, settings_from
from harness.core.stdout import echo, print_json
from harness.core.text import display_path
from harness.optimize.delivery import Delivery
from harness.optimize.findings import Optimization
from harness.optimize.loop import optimize
from harness.optimize.spec import ExperimentSpec
from harness.reporting.terminal.improvement import print_optimization
from harness.reporting.terminal.page import make_console

_say = partial(echo, err=True)


@options.takes(
    *experiments.OPTIONS,
    filter="The cases to work on. All are checked.",
    max_cost="The cap on all spending.  [default: 5]",
)
def command(
    suite: options.SuitePath = None,
    budget: Annotated[
        int | None,
        Option(min=2, metavar="N", help="Eval runs; the last one validates.  [default: 10]"),
    ] = None,
    goal: experiments.GoalOption = None,
    editor: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Who proposes edits; `none` only deletes parts.  [default: the first model]",
        ),
    ] = None,
    instructions: Annotated[
        str | None, Option(metavar="TEXT", help="What the editor should heed.")
    ] = None,
    samples: Annotated[
        int | None,
        experiments.samples_option("Trials of each case in the validation.  [default: 5]"),
    ] = None,
    baseline: experiments.BaselinePath = None,
    apply: Annotated[
        bool, Option("--apply", help="Write a validated prompt into its file without asking.")
    ] = False,
    commit: Annotated[
        bool, Option("--commit", help="Put a validated prompt on a new git branch.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a validated prompt to this file.")
    ] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Propose, test and keep edits in a loop: exit 0 with a validated improvement, 1 without.

    It works on a copy. Only a yes, or --apply, changes the prompt or a skill's references.

    \b
    Examples:
      harness optimize --models haiku --editor sonnet --budget 8
      harness optimize --models haiku --goal shorter --editor none --out short.md
    """
    settings = settings_from(**given)
    own = {"budget": budget, "editor": editor, "instructions": instructions, "samples": samples}
    spec = experiments.spec_of("optimize", suite, settings, baseline, goal=goal, **own)
    delivery = Delivery(spec.suite, spec.base)
    if commit:
        delivery.check_repository()
    if out:
        delivery.check_out_file(out)
    flags = experiments.switches(apply=apply, commit=commit, json=as_json)
    flags += ["--out", str(out)] if out else []

    found = experiments.carry_out(spec, partial(optimize, spec), flags, DEFAULT_LOOP_COST)
    if not as_json:
        print_optimization(found, make_console())
    try:
        with experiments.resumable_on_disk_errors(spec, flags):
            _deliver(found, spec, delivery, out, commit, apply, may_ask=not flags)
    finally:
        if as_json:
            print_json(found)
    if found.outcome == "error" or (found.is_capped and found.outcome != "improved"):
        experiments.offer_retry(spec, flags)
    raise Exit({"improved": 0, "error": 3}.get(found.outcome, 1))


def _deliver(
    found: Optimization,
    spec: ExperimentSpec,
    delivery: Delivery,
    out: Path | None,
    commit: bool,
    apply: bool,
    *,
    may_ask: bool,
) -> None:
    if found.prompt is None or spec.folder is None:
        return
    name = delivery.names(found)
    _say(f"The new prompt is in {delivery.write_copy(found, spec.folder.prompt_file)}")
    if out:
        _say(f"Wrote {delivery.write_copy(found, out)}")
        found.out = display_path(out)
    if commit:
        found.branch = delivery.commit(found)
        _say(f"Committed on the branch {found.branch}")
        if delivery.has_uncommitted_edits(found):
            _say(f"The commit includes your uncommitted edits of {name}, as they were validated.")
    may_ask = may_ask and experiments.has_terminal()
    if apply or (may_ask and experiments.agrees(f"Apply it to {name}?")):
        delivery.apply(found)
        found.applied = True
        _say(f"Applied to {name}")
    elif not (out or commit):
        experiments.offer_resume(f"Nothing was written to {name}. To apply it", spec, ["--apply"])
