"""The sentences that `draft` and `check --rewrite` propose, and what they rest on."""

from pathlib import Path

from rich.console import Console

from harness.audit.findings import Draft, NewCases, Rewrite
from harness.core.files import to_json
from harness.core.text import join_names, plural
from harness.documents.reading import is_yaml
from harness.reporting import wording
from harness.reporting.terminal.page import Page, one_line, styled
from harness.results import phrases

_MOST_REASONS = 10


def print_rewrite(rewrite: Rewrite, console: Console) -> None:
    """Print the proposed diff, and why any rewording was not kept."""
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


def print_new_cases(found: NewCases, console: Console) -> None:
    """Print the proposed cases as a diff, those that were dropped, and the rules with no case."""
    page = Page(console)
    page.diff(found.diff)
    bare = [rule.text.removeprefix("- ") for rule in found.rules if not rule.cases]
    for heading, lines in (("Not kept", found.refused), ("Rules with no case", bare)):
        if lines:
            page.heading(heading)
        for line in lines:
            page.say(one_line(line), indent=2, lead=("- ", ""))
    page.gap()
    cost = f" for {wording.money(found.cost_usd)}" if found.cost_usd else ""
    title = one_line(phrases.column_title(found.model, found.info))
    page.say(f"{title} wrote {len(found.cases):,} of {plural(found.asked, 'case')}{cost}.")
    if found.cases:
        page.say(
            f"By its own account, {len(found.rules) - len(bare):,} of "
            f"{plural(len(found.rules), 'rule')} would have a case. Each sentence parses and fits "
            "the tools; only you can tell if it is right."
        )
    page.print()


def pasteable(draft: Draft) -> str:
    """The drafted sentences as items of a list, in the cases file's own syntax."""
    if is_yaml(Path(draft.file or "")):
        from harness.documents.yaml_data import one_line_scalar

        return "\n".join(f"- {one_line_scalar(sentence)}" for sentence in draft.sentences)
    return ",\n".join(map(to_json, draft.sentences))


def heading(draft: Draft) -> str:
    """The lines above a draft, which say what trials it rests on."""
    models = join_names([phrases.column_title(*column) for column in draft.models.items()])
    basis = (
        f"{draft.case}: {draft.good_trials:,} good of {plural(draft.trials, 'trial')} ({models})"
    )
    if not draft.sentences:
        return f"{basis}.\nThey have nothing in common that the case does not say."
    place = f" in {draft.file}" if draft.file else ""
    return f"{basis}.\nThese hold in every good one.\nPaste those that you mean{place}:\n"


def footnotes(draft: Draft) -> list[str]:
    """The `note:` lines below a draft."""
    left_out = f"Left out {plural(len(draft.already), 'sentence')} that the case has already."
    return [f"note: {note}" for note in ([left_out] if draft.already else []) + draft.notes]
