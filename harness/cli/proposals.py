"""`check --rewrite` and `draft --new-cases`: a model proposes edits, and the user agrees or not."""

from functools import partial

from typer import Exit

from harness.audit.findings import Rewrite
from harness.audit.new_cases import CaseWriter
from harness.audit.rewrite import Rewriter
from harness.cli.experiments import agrees, has_terminal, run_in_stages
from harness.config.settings import Settings
from harness.core.stdout import echo, print_json
from harness.core.suite import Suite
from harness.core.text import plural
from harness.optimize.parts import parts_of
from harness.reporting.terminal.page import make_console
from harness.reporting.terminal.sentences import print_new_cases, print_rewrite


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


def draft_cases(
    suite: Suite, count: int, model: str, settings: Settings, *, apply: bool, as_json: bool
) -> int:
    """Have `model` propose cases, and write them if the user agrees. Returns the exit code."""
    prompt = suite.prompt or ""
    writer = CaseWriter(suite, [part.text_in(prompt) for part in parts_of(prompt, "sentence")])
    found = run_in_stages(partial(writer.propose, model, count), settings)
    if not as_json:
        print_new_cases(found, make_console())
    cases, may_ask = plural(len(found.cases), "case"), not as_json and has_terminal()
    if found.cases and (apply or (may_ask and agrees(f"Add {cases} to {found.file}?"))):
        writer.apply()
        found.applied = True
    if as_json:
        print_json(found)
    elif found.applied:
        echo(f"Added {cases} to {found.file}. To run only those: --filter model-written")
    else:
        echo("Nothing was written." + (" To add these, add --apply." if found.cases else ""))
    return 0 if found.cases else 3
