"""harness ablate"""

from typing import Annotated, Any

from typer import Exit, Option

from harness.cli import experiments, options
from harness.config.settings import settings_from
from harness.core.stdout import echo, print_json
from harness.optimize.ablate import Ablator
from harness.optimize.folder import Grain
from harness.reporting.terminal.improvement import ablation_cost_lines, print_ablation
from harness.reporting.terminal.page import make_console


@options.takes(*experiments.OPTIONS)
def command(
    suite: options.SuitePath = None,
    by: Annotated[
        Grain | None,
        Option(
            metavar="PART",
            help="section, paragraph or sentence. Default: paragraphs and list items.",
        ),
    ] = None,
    samples: Annotated[
        int | None,
        experiments.samples_option("Trials of each case without each part.  [default: 2]"),
    ] = None,
    baseline: experiments.BaselinePath = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only count the trials and estimate the cost; needs no key.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before spending.")] = False,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Remove each part of the prompt in turn, and show which cases notice.

    It prints its cost first, and on a terminal it asks.

    \b
    Examples:
      harness ablate --models haiku --dry-run
      harness ablate my-skill --models haiku --by section --max-cost 2
    """
    settings = settings_from(**given)
    spec = experiments.spec_of("ablate", suite, settings, baseline, by=by, samples=samples)
    ablator = Ablator(spec)
    if dry_run or not settings.resume:
        cost = ablator.estimate()
        if dry_run and as_json:
            print_json(cost)
        else:
            echo("\n".join(ablation_cost_lines(cost)), err=not dry_run)
    if dry_run:
        return
    must_ask = not (yes or settings.resume) and experiments.has_terminal()
    if must_ask and not experiments.agrees("Run them?"):
        echo("Nothing was run.", err=True)
        raise Exit(1)

    flags = experiments.switches(json=as_json)
    ablation = experiments.carry_out(spec, ablator.ablate, flags)
    if as_json:
        print_json(ablation)
    else:
        print_ablation(ablation, make_console())
    if ablation.error:
        experiments.offer_retry(spec, flags)
        raise Exit(3)
