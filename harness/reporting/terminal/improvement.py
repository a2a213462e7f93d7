"""What `try`, `optimize` and `ablate` found, for a terminal."""

from collections.abc import Iterator
from math import ceil

from rich.console import Console

from harness.core.text import clip, join_names, plural
from harness.optimize.findings import (
    AblatedPart,
    Ablation,
    AblationCost,
    Change,
    Decision,
    Delta,
    Findings,
    Optimization,
    TriedEdit,
)
from harness.reporting.conclusion import SCRIPTED
from harness.reporting.terminal.page import Page, clipped, mark, one_line, styled
from harness.reporting.wording import column_detail, money, spending_lines
from harness.results.phrases import percent
from harness.results.rates import group_by

_MOST_DELTAS = 20
_MOST_QUOTED = 70
_MARKS = {"keep": "pass", "improved": "pass", "error": "error"}


def print_tried(tried: TriedEdit, console: Console, step: tuple[str, list[str]] | None) -> None:
    """Print whether to keep one edit, the evidence, and the `step` to take next."""
    page, decision = Page(console), tried.decision
    verdict = {"keep": "Keep. ", "error": ""}.get(decision.outcome, "Do not keep. ")
    page.say((verdict, "bold"), decision.reason, lead=_mark(decision.outcome))
    _scripted(page, tried)
    _failures(page, decision.regressed)
    if better := [_scores(delta, tried) for delta in decision.also_better]:
        page.say(f"Also better, on too few samples to be proven: {join_names(better)}.", indent=2)
    page.gap()
    if (proof := decision.proof) and proof.pairs:
        page.say(
            f"in {plural(proof.pairs, 'pair')} of trials, the edit beat the old prompt in "
            f"{proof.wins} and lost in {proof.losses} (e-value {proof.e_value:.3g}; "
            f"{proof.needed:g} proves a gain)",
            lead="Evidence: ",
        )
    _margin(page, decision)
    _footer(page, tried, tried.change)
    if step:
        page.gap()
        page.next_step(*step)
    page.print()


def print_optimization(found: Optimization, console: Console) -> None:
    """Print each attempt, the final diff and how the pass rates moved."""
    page = Page(console)
    for attempt in found.attempts:
        if attempt.run:
            lead = _mark(attempt.decision.outcome)
            page.say((f"{attempt.run}. {attempt.hypothesis}", "bold"), lead=lead)
            page.say(attempt.decision.reason, indent=2)
    if refused := [attempt.decision for attempt in found.attempts if not attempt.run]:
        page.say(f"{plural(len(refused), 'proposal')} refused. The last: {refused[-1].reason}")
    page.say(found.stopped)
    diffs = {"": found.change.diff, **found.change.files} if found.change else {}
    for name in filter(diffs.get, diffs):
        page.heading(one_line(f"Diff of {name}") if name else "Diff")
        # A hunk's line numbers leave out front matter, so they would not match the file.
        page.diff("…" if line.startswith("@") else line for line in diffs[name][1:])
    _deltas(page, found)
    if found.trade_offs:
        page.heading("Trade-offs")
        for trade_off in found.trade_offs:
            page.say(trade_off, lead="- ")
    page.gap()
    page.say((found.reason, "bold"), lead=_mark(found.outcome))
    _scripted(page, found)
    _failures(page, found.validation.regressed if found.validation else [])
    page.gap()
    if found.validation:
        _margin(page, found.validation)
    page.say(found.editor, lead="Editor:   ")
    _footer(page, found, found.change)
    is_stuck = found.goal == "pass" and found.outcome == "unimproved" and not found.is_capped
    if is_stuck and (step := show_baseline(found)):
        page.gap()
        page.next_step(*step)
    page.print()


def show_baseline(found: Findings) -> tuple[str, list[str]] | None:
    """The next step where no edit was kept."""
    run = next(iter(found.baselines.values()), None)
    return ("To see what fails on today's prompt", ["harness", "show", run]) if run else None


def _scripted(page: Page, found: Findings) -> None:
    if found.models and all(info.scripted for info in found.models.values()):
        page.say(SCRIPTED, indent=2)


def _margin(page: Page, decision: Decision) -> None:
    if decision.outcome == "keep" and decision.margin is not None:
        page.say(
            f"the cases that always passed lose at most "
            f"{plural(ceil(decision.margin * 100), 'point')} on average "
            f"({plural(decision.margin_trials, 'trial')}, 95% confidence)",
            lead="Margin:   ",
        )


def _deltas(page: Page, found: Optimization) -> None:
    if not found.totals:
        return
    page.heading("Pass rates, before and after")
    for total in found.totals:
        cases = plural(total.cases, "hidden case" if total.hidden else "case")
        page.say(f"{total.model}, {cases}: {percent(total.before)} → {percent(total.after)}")
    if found.deltas:
        page.heading("Cases that changed")
    for delta in found.deltas[:_MOST_DELTAS]:
        hidden = " (hidden)" if delta.case in found.hidden_cases else ""
        page.say(_scores(delta, found) + hidden)
    page.more(len(found.deltas) - _MOST_DELTAS)


def print_ablation(ablation: Ablation, console: Console) -> None:
    """Print the prompt's parts, by whether any case noticed their removal."""
    page = Page(console)
    parts = group_by(ablation.parts, lambda part: part.outcome)
    if noticed := parts.get("noticed"):
        page.heading(f"Cases noticed the loss of {plural(len(noticed), 'part')}")
        for part in noticed:
            _part(page, part)
            page.items("by", [_scores(delta, ablation) for delta in part.noticed_by], indent=8)
    if unnoticed := parts.get("unnoticed"):
        share = percent(sum(part.characters for part in unnoticed) / ablation.characters)
        page.heading(f"No case noticed {plural(len(unnoticed), 'part')}, {share} of the prompt")
        for part in unnoticed:
            _part(page, part)
        page.gap()
        page.say(
            f"Each was removed alone, for {plural(ablation.samples, 'sample')} a case. Either no "
            "case tests it, or another part says the same, or it is not needed. Add a case for "
            "those that matter. To test cutting the rest together, run "
            "`harness optimize --goal shorter --editor none`."
        )
    if unknown := parts.get("unknown"):
        page.heading(f"{plural(len(unknown), 'part')} left undecided")
        for part in unknown:
            _part(page, part)
    page.gap()
    if ablation.error:
        page.say(ablation.error, lead=mark("error"))
        page.gap()
    _footer(page, ablation)
    page.print()


def ablation_cost_lines(cost: AblationCost) -> Iterator[str]:
    """The trials and money that an ablation would take."""
    counts = {"part": cost.parts, "case": cost.cases, "sample": cost.samples, "model": cost.models}
    factors = " × ".join(plural(count, noun) for noun, count in counts.items())
    baseline = f", and {cost.baseline_trials:,} for a baseline" if cost.baseline_trials else ""
    yield f"{plural(cost.trials, 'trial')}: {factors}{baseline}."
    yield "Each case that notices takes a few more, to confirm it."
    if cost.cost_usd is not None:
        yield f"About {money(cost.cost_usd)}. This assumes {cost.assumes}"
    else:
        yield "Scripted, so no model is called." if cost.scripted else "The price is not known."


def _part(page: Page, part: AblatedPart) -> None:
    page.say(clip(" ".join(part.text.split()), _MOST_QUOTED), lead=(f"{part.line:>4}  ", "dim"))


def _mark(outcome: str) -> tuple[str, str]:
    return mark(_MARKS.get(outcome, "fail"))


def _scores(delta: Delta, findings: Findings) -> str:
    model = f" on {delta.model}" if len(findings.models) > 1 else ""
    return f"{delta.case}{model} {delta.before} → {delta.after}"


def _failures(page: Page, deltas: list[Delta]) -> None:
    for delta in [delta for delta in deltas if delta.evidence][:3]:
        page.say(one_line(clipped(f"{delta.case}: {delta.evidence}", 400)), indent=2)
        page.add(styled("    ", (delta.folder or "", "dim")))


def _footer(page: Page, found: Findings, change: Change | None = None) -> None:
    if change:
        old, new = change.characters_before, change.characters_after
        sign = "+" if new > old else "-"
        share = f" ({sign}{percent(abs(new - old) / old)})" if old and new != old else ""
        if change.diff or not change.files:
            page.say(f"{old:,} → {new:,} characters{share}", lead="Size:     ")
        if change.files:
            page.say(one_line(join_names(list(change.files))), lead="Edited:   ")
    extra = found.baseline_trials
    baseline = f", after {extra:,} for the baseline" if extra else ""
    cost = "" if found.cost_usd is None else f"; {money(found.cost_usd)} in all"
    page.say(f"{plural(found.trials, 'trial')}{baseline}{cost}", lead="Spent:    ")
    for line in spending_lines(found.spending, with_total=False):
        page.say(one_line(line), indent=10)
    if found.folder:
        details = {label: column_detail(label, info) for label, info in found.models.items()}
        models = [f"{label} ({detail})" if detail else label for label, detail in details.items()]
        page.say(join_names(models), lead="Models:   ")
        page.add(styled("Baseline: ", ", ".join(dict.fromkeys(found.baselines.values()))))
        page.add(styled("Saved in: ", found.folder))
    if found.notes:
        page.notes(found.notes)
