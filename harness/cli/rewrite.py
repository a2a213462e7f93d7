"""`harness check --rewrite`. Apart, so that a plain `check` loads none of this."""

from functools import partial

from typer import Exit

from harness.audit.findings import Rewrite
from harness.audit.rewrite import Rewriter
from harness.cli.experiments import agrees, has_terminal, run_in_stages
from harness.config.settings import Settings
from harness.core.stdout import echo
from harness.core.suite import Suite
from harness.reporting.terminal.page import make_console
from harness.reporting.terminal.sentences import print_rewrite


def rewrite_prose(
    suite: Suite, model: str, settings: Settings, *, apply: bool, as_json: bool
) -> Rewrite:
    """Have `model` turn the suite's prose into sentences, and write them if the user agrees."""
    rewriter = Rewriter(suite)
    try:
        found = run_in_stages(partial(rewriter.propose, model), settings)
    except KeyboardInterrupt:
        echo("\nInterrupted. The answers so far are saved, and the suite is as it was.", err=True)
        raise Exit(130) from None
    if not as_json and found.rewordings:
        print_rewrite(found, make_console())
    may_ask = not as_json and has_terminal()
    if found.diff and (apply or (may_ask and agrees(f"Write this to {found.file}?"))):
        rewriter.apply()
        found.applied = True
    if not as_json:
        echo(_closing(found))
    return found


def _closing(found: Rewrite) -> str:
    if not found.rewordings:
        return "There is no prose to rewrite, so no model was called."
    if not found.applied:
        return "Nothing was written." + (" To write this diff, add --apply." if found.diff else "")
    needs_judge = any(one.needs_judge for one in found.rewordings)
    return f"Wrote {found.file}." + (" Run it with --judge MODEL." if needs_judge else "")
