"""What `run` and `grade` print: the table, what went wrong, and the conclusion."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from harness.core.results import Summary
from harness.core.text import join_names, plural
from harness.reporting.conclusion import answer, evidence, is_scripted, may_do_as_well
from harness.reporting.terminal import failures
from harness.reporting.terminal.page import Page, mark, one_line
from harness.reporting.terminal.table import Counts, add_table
from harness.reporting.wording import spending_lines, status_of
from harness.results.rates import tallies
from harness.results.summary import exit_code, without_controls


def print_summary(
    summary: Summary,
    console: Console,
    *,
    min_pass_rate: float | None = None,
    run: str | None = None,
    remarks: Sequence[str] = (),
    is_lacking: bool = False,
    again: Sequence[str] = (),
) -> None:
    """Print a graded run, ending with the commands to type next.

    `run` is its path, and `again` the command that runs its suite. `remarks` join the answer.
    """
    page, counts = Page(console), tallies(summary.trials)
    if summary.trials:
        suite = one_line(summary.suite) + ": " if summary.suite else ""
        page.say((suite, "bold"), _size(summary, counts))
        page.gap()
        add_table(page, summary, counts)
        page.gap()
        for line in spending_lines(summary.spending):
            page.say(one_line(line))
    failures.add_failures(page, summary, counts)
    failures.add_errors(page, summary)
    failures.add_trial_notes(page, summary)
    page.notes([*_missing_figures(summary), *summary.notes])
    failures.add_problems(page, summary.problems)
    page.gap()
    code = exit_code(summary, min_pass_rate)
    status = "error" if is_lacking and not code else status_of(code)
    result, *advice = answer(summary, min_pass_rate)
    page.say((result, "bold"), lead=mark(status))
    for line in [*advice, *remarks]:
        page.say(line, indent=2)
    page.gap()
    if figures := evidence(summary, min_pass_rate):
        page.say(("\n".join(figures), "dim"), lead=("Evidence: ", "dim"))
    page.gap()
    if run and not is_lacking:
        for purpose, words in _next_steps(summary, min_pass_rate, run, again):
            page.next_step(purpose, words)
    page.print()


def _next_steps(
    summary: Summary, bar: float | None, run: str, again: Sequence[str]
) -> Iterator[tuple[str, list[str]]]:
    """An error or a problem comes with its own remedy."""
    is_sound = exit_code(summary, bar) < 2
    offers_models = bool(again) and is_sound and is_scripted(summary)
    is_triggers = any(case.should_trigger is not None for case in summary.cases.values())
    if any(totals.failed for totals in without_controls(summary).totals.values()):
        yield "To see why cases failed", ["harness", "show", run]
    elif is_sound and not offers_models and not is_triggers:
        yield "To check that the assertions would catch a mistake", ["harness", "audit", run]
    if offers_models:
        yield (
            "To test real models, with ANTHROPIC_API_KEY set",
            [*again, "--models", "haiku,sonnet"],
        )
    elif bar is None and summary.margin is None and (close := may_do_as_well(summary, bar)):
        purpose = f"To learn whether {join_names(close)} will do, if you can spare 5 points"
        yield purpose, ["harness", "grade", run, "--margin", "5"]


def _size(summary: Summary, counts: Counts) -> str:
    sizes = {tally.graded + tally.errors for cases in counts.values() for tally in cases.values()}
    own = list(without_controls(summary).models)
    parts = [plural(len(summary.eval_names), "case"), *_columns(own)]
    if len(sizes) > 1:
        parts.append(f"{min(sizes)} to {max(sizes)} samples")
    elif sizes != {1}:
        parts.append(plural(max(sizes), "sample"))
    control = ", with and without the skill" if len(own) < len(summary.models) else ""
    partial = " (partial: other cases were not run)" if summary.partial else ""
    return " × ".join(parts) + control + partial


def _columns(labels: list[str]) -> list[str]:
    """Where prompts stand side by side, each label is model@prompt."""
    models, _, prompts = map(set, zip(*(label.rpartition("@") for label in labels), strict=True))
    if "" not in models and len(prompts) > 1 and len(models) * len(prompts) == len(labels):
        return [plural(len(models), "model"), plural(len(prompts), "prompt")]
    return [plural(len(labels), "model")]


def _missing_figures(summary: Summary) -> list[str]:
    graded = [totals for totals in summary.totals.values() if totals.pass_rate is not None]
    ks = {int(k) for totals in graded for k, rate in totals.pass_at_k.items() if rate is None}
    if not ks:
        return []
    names = join_names([f"pass@{k}" for k in sorted(ks)])
    return [f"there is no {names} where a case has fewer graded samples than that."]
