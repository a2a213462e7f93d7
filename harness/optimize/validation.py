"""The last eval run: the kept edits together, on fresh samples of every case, hidden ones too."""

from statistics import fmean

from harness.core.text import listed
from harness.optimize.evaluator import Rules, decide
from harness.optimize.findings import Decision, Optimization, Total
from harness.optimize.regressions import SMALL_DROP
from harness.optimize.trial_pool import Evidence, Unit, Version
from harness.results.phrases import percent

SAMPLES = 5


async def validate(
    evidence: Evidence, base: Version, text: str, samples: int, found: Optimization
) -> Decision:
    """Fills in `found`'s totals, deltas and trade-offs."""
    best, drawn = Version(text, "validation"), evidence.drawn
    await evidence.fill(best, evidence.units, samples)
    # The gain was proven edit by edit. What is left to show is that nothing else was lost.
    decision = await decide(evidence, base, best, Rules("shorter", evidence.units, samples=samples))
    decision.trials = evidence.drawn - drawn

    rates = {
        unit: (evidence.tally(base, unit).rate or 0, evidence.tally(best, unit).rate or 0)
        for unit in evidence.units
    }
    moved = sorted(
        (u for u, (old, new) in rates.items() if old != new), key=lambda u: -_gain(rates[u])
    )
    found.deltas = [evidence.delta(base, best, unit) for unit in moved]
    found.totals = _totals(evidence.models, rates, found.hidden_cases)
    if decision.outcome != "keep":
        return decision

    fixed = {Unit(d.model, d.case) for attempt in found.attempts for d in attempt.decision.fixed}
    faded = sorted(evidence.title(unit) for unit in fixed if _gain(rates[unit]) <= 0)
    if fixed and len(faded) == len(fixed):
        decision.outcome, decision.reason = "unproven", f"The gain on {listed(faded)} did not hold."
        return decision
    if faded:
        found.trade_offs.append(f"The gain on {listed(faded)} did not hold.")
    if lower := [evidence.title(unit) for unit in moved if -_gain(rates[unit]) > SMALL_DROP]:
        found.trade_offs.append(f"Passed less often, though within chance: {listed(lower)}.")
    if (growth := len(text) - len(base.text)) > 0:
        found.trade_offs.append(
            f"The prompt is {percent(growth / len(base.text))} longer, on every request."
        )
    if unmended := [evidence.title(unit) for unit, pair in rates.items() if max(pair) < 0.5]:
        found.notes.append(f"Mostly failing, before and after: {listed(unmended)}.")
    if found.goal == "shorter":
        found.trade_offs.append("A rule that no case tests may have been cut: read the diff.")
    return decision


def _gain(rates: tuple[float, float]) -> float:
    return rates[1] - rates[0]


def _totals(
    models: list[str], rates: dict[Unit, tuple[float, float]], hidden: list[str]
) -> list[Total]:
    groups: dict[tuple[str, bool], list[tuple[float, float]]] = {
        (model, is_hidden): [] for model in models for is_hidden in (False, True)
    }
    for unit, pair in rates.items():
        groups[unit.model, unit.case in hidden].append(pair)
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
