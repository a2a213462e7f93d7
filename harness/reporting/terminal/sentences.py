"""What `harness check --rewrite` prints before it asks."""

from rich.console import Console

from harness.audit.findings import Rewrite
from harness.core.text import plural
from harness.reporting import wording
from harness.reporting.terminal.page import Page, one_line, styled

_MOST_REASONS = 10


def print_rewrite(rewrite: Rewrite, console: Console) -> None:
    page = Page(console)
    page.diff(rewrite.diff)
    reasons = [(one.where, reason) for one in rewrite.rewordings for reason in one.reasons]
    if reasons:
        page.heading("Not kept")
    for where, reason in reasons[:_MOST_REASONS]:
        page.add(styled("  ", (one_line(where), "dim")))
        page.say(one_line(reason), indent=4)
    page.more(len(reasons) - _MOST_REASONS, indent=2)
    page.gap()
    page.say(_outcome(rewrite))
    if rewrite.diff:
        page.say("Each sentence parses and fits the tools. Only you can tell if it means the same.")
    page.print()


def _outcome(rewrite: Rewrite) -> str:
    changed = [one for one in rewrite.rewordings if one.sentences]
    judged = sum(one.needs_judge for one in changed)
    left = len(rewrite.rewordings) - len(changed)
    detail = [wording.column_detail(rewrite.model, rewrite.info)]
    detail += [wording.money(rewrite.cost_usd)] if rewrite.cost_usd else []
    detail += [f"{plural(rewrite.reused, 'saved answer')} reused"] if rewrite.reused else []
    details = ", ".join(filter(None, detail))
    return (
        f"{one_line(rewrite.model)}{f' ({one_line(details)})' if details else ''} rewrote "
        f"{len(changed) - judged:,} of {plural(len(rewrite.rewordings), 'prose assertion')} in "
        f"full; {judged:,} {'goes' if judged == 1 else 'go'} to a judge"
        + (f"; {left:,} left as prose." if left else ".")
    )
