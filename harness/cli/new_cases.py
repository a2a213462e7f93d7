"""`harness draft --new-cases`. Apart, so that a plain `draft` loads none of this."""

from functools import partial

from harness.audit.new_cases import CaseWriter
from harness.cli.experiments import agrees, has_terminal, run_in_stages
from harness.config.settings import Settings
from harness.core.stdout import echo, print_json
from harness.core.suite import Suite
from harness.core.text import plural
from harness.optimize.parts import parts_of
from harness.reporting.terminal.page import make_console
from harness.reporting.terminal.sentences import print_new_cases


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
