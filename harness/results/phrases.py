"""Figures and names as they stand in a sentence."""

from math import ceil, floor

from harness.core.results import ModelIdentity, Summary
from harness.core.text import join_names
from harness.storage.manifest import Manifest


def percent(rate: float | None) -> str:
    """A rate as a percentage, never rounded to 0% or 100%."""
    if rate is None:
        return "–"
    if 0 < rate < 0.001:
        return "<0.1%"
    if 0.999 < rate < 1:
        return ">99.9%"
    return f"{rate * 100:.1f}".removesuffix(".0") + "%"


def interval(bounds: tuple[float, float] | None) -> str:
    """Bounds as a range of percentages, with a decimal only where the range is narrow."""
    if bounds is None:
        return "–"
    low, high = bounds
    if high - low >= 0.05:
        return f"{low * 100:.0f}–{high * 100:.0f}%"
    # Rounded outwards, so that a narrow interval never reads as a certainty.
    return f"{floor(low * 1000) / 10:g}–{ceil(high * 1000) / 10:g}%"


def points(rate: float) -> str:
    """The size of a difference between rates, such as `4.8 points`."""
    size = f"{abs(rate) * 100:.1f}".removesuffix(".0")
    return (
        "under 0.1 points" if size == "0" and rate else f"{size} point{'' if size == '1' else 's'}"
    )


def points_interval(bounds: tuple[float, float]) -> str:
    """Bounds of a difference, such as `-12.5 to +3.1`. Rounded outwards, so as to claim no more."""
    low, high = floor(round(bounds[0] * 1000, 6)) / 10, ceil(round(bounds[1] * 1000, 6)) / 10
    return f"{low:+g} to {high:+g}"


def p_value(p: float) -> str:
    """Such as `p = 0.0312`, or `p < 0.0001`."""
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.3g}"


def filter_word(case_id: int | str | None, name: str) -> str:
    """A case as --filter takes it. A comma would split the word, so a wildcard stands in."""
    return name.replace(",", "?") if case_id is None or "," in str(case_id) else str(case_id)


def missing_prompt_note(manifest: Manifest) -> str | None:
    """A warning where some column of a run of ours goes without a system prompt."""
    prompts = {
        c.label: manifest.prompt_of(c.label) for c in manifest.columns if not c.without_skill
    }
    empty = [label for label, prompt in prompts.items() if not (prompt or "").strip()]
    if manifest.origin != "run" or not empty:
        return None
    if None in prompts.values():
        return "No system prompt is sent: the suite has no SKILL.md or `system`."
    whose = "" if len(empty) == len(prompts) else f" for {join_names(empty)}"
    return f"No system prompt is sent{whose}: its file is empty, apart from any front matter."


def column_title(label: str, info: ModelIdentity | None) -> str:
    """A column's label, which always says so where no model was called."""
    is_unmarked = info and info.scripted and not label.startswith("scripted:")
    return f"{label} (scripted)" if is_unmarked else label


def model_names(summary: Summary, *labels: str) -> str:
    """The titles of one or more of a run's columns, as `a, b and c`."""
    return join_names([column_title(label, summary.columns.get(label)) for label in labels])


def assertions_met(summary: Summary, label: str) -> str | None:
    """Such as `9/16`, over all samples. As in every rate, errors count neither way."""
    graded = (trial for trial in summary.trials if trial.model == label and trial.status != "error")
    statuses = [verdict.status for trial in graded for verdict in trial.verdicts]
    met, missed = statuses.count("pass"), statuses.count("fail")
    return f"{met}/{met + missed}" if met + missed else None
