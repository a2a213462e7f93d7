"""The last eval run: the kept edits together, on fresh samples of every case, hidden ones too."""

from statistics import fmean

from harness.core.text import join_names
from harness.optimize.evaluator import Criteria, decide
from harness.optimize.findings import Decision, Optimization, Total
from harness.optimize.regressions import SMALL_DROP
from harness.optimize.trial_pool import Cell, TrialPool, Version
from harness.results.phrases import percent

SAMPLES = 5


async def validate(
    pool: TrialPool, base: Version, text: str, samples: int, found: Optimization
) -> Decision:
    """Fills in `found`'s totals, deltas and trade-offs."""
    best, drawn = Version(text, "validation"), pool.drawn
    await pool.fill(best, pool.cells, samples)
    # The gain was proven edit by edit. What is left to show is that nothing else was lost.
    criteria = Criteria(needs_gain=False, cells=pool.cells, samples=samples)
    decision = await decide(pool, base, best, criteria)
    decision.trials = pool.drawn - drawn

    rates = {
        cell: (pool.tally(base, cell).rate or 0, pool.tally(best, cell).rate or 0)
        for cell in pool.cells
    }
    moved = sorted(
        (u for u, (old, new) in rates.items() if old != new), key=lambda u: -_gain(rates[u])
    )
    found.deltas = [pool.delta(base, best, cell) for cell in moved]
    found.totals = _totals(pool.models, rates, found.hidden_cases)
    if decision.outcome != "keep":
        return decision

    fixed = {Cell(d.model, d.case) for attempt in found.attempts for d in attempt.decision.fixed}
    faded = sorted(pool.title(cell) for cell in fixed if _gain(rates[cell]) <= 0)
    if fixed and len(faded) == len(fixed):
        decision.outcome, decision.reason = (
            "unproven",
            f"The gain on {join_names(faded)} did not hold.",
        )
        return decision
    if faded:
        found.trade_offs.append(f"The gain on {join_names(faded)} did not hold.")
    if lower := [pool.title(cell) for cell in moved if -_gain(rates[cell]) > SMALL_DROP]:
        found.trade_offs.append(f"Passed less often, though within chance: {join_names(lower)}.")
    if (growth := len(text) - len(base.text)) > 0:
        found.trade_offs.append(
            f"The prompt is {percent(growth / len(base.text))} longer, on every request."
        )
    if unmended := [pool.title(cell) for cell, pair in rates.items() if max(pair) < 0.5]:
        found.notes.append(f"Mostly failing, before and after: {join_names(unmended)}.")
    if found.goal == "shorter":
        found.trade_offs.append("A rule that no case tests may have been cut: read the diff.")
    return decision


def _gain(rates: tuple[float, float]) -> float:
    return rates[1] - rates[0]


def _totals(
    models: list[str], rates: dict[Cell, tuple[float, float]], hidden: list[str]
) -> list[Total]:
    groups: dict[tuple[str, bool], list[tuple[float, float]]] = {
        (model, is_hidden): [] for model in models for is_hidden in (False, True)
    }
    for cell, pair in rates.items():
        groups[cell.model, cell.case in hidden].append(pair)
    return [
        Total(
            model=model,
            hidden=is_hidden,
            cases=len(pairs),
            before=fmean(old for old, _ in pairs),
            after=fmean(new for _, new in pairs),
        )
        for (model, is_hidden), pairs in groups.items()
        if pairs
    ]
