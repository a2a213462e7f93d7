"""Keep or revert one edit: the judge behind both `try` and `optimize`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import listed
from harness.optimize import regressions
from harness.optimize.findings import Decision, Delta, Goal
from harness.optimize.sequential_test import Prover
from harness.optimize.trial_pool import Evidence, NoVerdictError, Unit, Version
from harness.results.rates import Tally

SPOT_CASES = 3
# Trials of each case in the search for regressions. A cut has no gain to pay for a missed one.
_SWEEP_SAMPLES: dict[Goal, int] = {"pass": 1, "shorter": 5}
# A small suite gets more samples, up to about so many trials. Two or three would prove nothing.
_SWEEP_TRIALS = 20


@dataclass(frozen=True)
class Rules:
    goal: Goal
    # All that the edit is judged on.
    units: Sequence[Unit]
    # The cases that the edit is meant for. Empty: those that fail.
    targets: Sequence[Unit] = ()
    samples: int | None = None
    # How many edits may be judged in all.
    candidates: int = 1


def sweep_samples(goal: Goal, cases: int) -> int:
    return max(_SWEEP_SAMPLES[goal], min(_SWEEP_TRIALS // cases, _SWEEP_SAMPLES["shorter"]))


def refusal(base: str, edit: str, goal: Goal) -> Decision | None:
    """What can be decided without a trial."""
    if edit.strip() == base.strip():
        return Decision(outcome="refused", reason="The edit is the same as the prompt.")
    if goal == "shorter" and len(edit) >= len(base):
        reason = f"The edit is no shorter: {len(edit):,} characters against {len(base):,}."
        return Decision(outcome="refused", reason=reason)
    return None


def undecided(error: NoVerdictError) -> Decision:
    return Decision(outcome="error", reason=f"Nothing was decided: {error}.")


async def decide(evidence: Evidence, base: Version, edit: Version, rules: Rules) -> Decision:
    return await Judging(evidence, base, edit, rules).decide()


class Judging:
    def __init__(self, evidence: Evidence, base: Version, edit: Version, rules: Rules) -> None:
        self._evidence, self._base, self._edit, self._rules = evidence, base, edit, rules
        self._samples = rules.samples or sweep_samples(rules.goal, len(evidence.cases))
        self._prover = Prover(evidence, base, edit, rules.candidates)
        # Taken now: later samples of the base are chosen by their results, which would bias them.
        self._before = {unit: evidence.tally(base, unit) for unit in rules.units}
        self._closeness = self._measure_closeness()

    async def decide(self) -> Decision:
        drawn = self._evidence.drawn
        try:
            decision = await self._spot_check() or await self._prove() or await self._sweep()
        except NoVerdictError as error:
            decision = undecided(error)
        decision.trials = self._evidence.drawn - drawn
        decision.proof = self._prover.proof if self._prover.tried else None
        return decision

    def _measure_closeness(self) -> dict[str, float]:
        """How much of the edit's wording each case shares, rare words counting for more."""
        changed = set(self._base.text.split("\n")) ^ set(self._edit.text.split("\n"))
        edited = _words(*changed)
        shared = {
            name: edited & _words(name, case.prompt, *case.expectations)
            for name, case in self._evidence.cases.items()
        }
        uses = {word: sum(word in words for words in shared.values()) for word in edited}
        return {name: sum(1 / uses[w] for w in sorted(words)) for name, words in shared.items()}

    async def _spot_check(self) -> Decision | None:
        """A few passing cases, those nearest to the edit, catch a bad one for next to nothing."""
        passing = [unit for unit, tally in self._before.items() if tally.rate == 1]
        if self._rules.goal == "pass":
            passing = [unit for unit in passing if unit not in self._rules.targets]
        passing.sort(key=lambda u: (u not in self._rules.targets, -self._closeness[u.case]))
        units = passing[: SPOT_CASES * len(self._evidence.models)]
        if not units or (self._rules.goal == "pass" and self._has_nothing_to_fix()):
            return None
        cases = list(dict.fromkeys(unit.case for unit in units))
        self._announce(f"Spot check on {listed(cases)}", units, 1)
        return await self._check(units, 1)

    def _has_nothing_to_fix(self) -> bool:
        return not self._targets() and all(tally.graded > 1 for tally in self._before.values())

    def _targets(self) -> list[Unit]:
        """The worst first."""
        evidence, base = self._evidence, self._base
        failing = [unit for unit in self._rules.units if evidence.is_failing(base, unit)]
        return sorted(
            self._rules.targets or failing,
            key=lambda unit: (evidence.tally(base, unit).rate or 0, -self._closeness[unit.case]),
        )

    async def _prove(self) -> Decision | None:
        if self._rules.goal == "shorter":
            return None
        evidence, prover = self._evidence, self._prover
        await prover.work_through(self._targets(), are_named=bool(self._rules.targets))
        thin = evidence.lacking(self._base, self._rules.units, 2)
        if thin and not prover.is_proven and not self._rules.targets:
            evidence.progress.stage("Sampling the baseline again: one sample can hide a failure")
            await evidence.draw(thin)
            await prover.work_through(self._targets())
        if prover.is_proven:
            return None
        if not prover.tried:
            reason = (
                "No case fails in the baseline, so there is no gain to show. "
                "Add a case that fails without the edit, or judge a cut with --goal shorter."
            )
        else:
            reason = f"No gain was shown on {listed([evidence.title(u) for u in prover.tried])}."
        return Decision(outcome="unproven", reason=reason)

    async def _sweep(self) -> Decision:
        evidence, units = self._evidence, self._rules.units
        self._announce("Checking every case for regressions", units, self._samples)
        # One sample of each comes first, as most regressions show in it.
        for samples in sorted({1, self._samples}):
            if regression := await self._check(units, samples):
                return regression
        after = {unit: evidence.tally(self._edit, unit, self._samples) for unit in units}
        if regressions.is_worse_overall(list(self._before.values()), list(after.values())):
            lower = [u for u in units if (after[u].rate or 0) < (self._before[u].rate or 0)]
            return Decision(
                outcome="regression",
                reason=f"The suite as a whole got worse, by a little on {len(lower)} cases.",
                regressed=self._deltas(lower),
            )
        return self._keep(Tally.total([after[u] for u in units if self._before[u].rate == 1]))

    def _announce(self, what: str, units: Sequence[Unit], samples: int) -> None:
        if self._evidence.lacking(self._edit, units, samples):
            self._evidence.progress.stage(what)

    async def _check(self, units: Sequence[Unit], samples: int) -> Decision | None:
        evidence = self._evidence
        await evidence.fill(self._edit, units, samples)
        worse = await regressions.confirmed_regressions(evidence, self._base, self._edit, units)
        if not worse:
            return None
        deltas = self._deltas(worse)
        reason = f"It breaks {self._listed(deltas)}."
        return Decision(outcome="regression", reason=reason, regressed=deltas)

    def _keep(self, on_passing_cases: Tally) -> Decision:
        fixed = self._deltas(self._prover.fixed) if self._prover.is_proven else []
        gain = f"It fixes {self._listed(fixed)}, and no" if fixed else "No"
        kept = Decision(outcome="keep", reason=f"{gain} case was shown to be worse.", fixed=fixed)
        if fixed:
            kept.also_better = self._deltas(self._also_better())
        if on_passing_cases.graded:
            kept.margin = round(regressions.failure_bound(on_passing_cases), 4)
            kept.margin_trials = on_passing_cases.graded
        return kept

    def _also_better(self) -> list[Unit]:
        """The proof ends at the first gain, though the edit may mend other cases too."""
        evidence = self._evidence
        return [
            unit
            for unit in self._rules.units
            if unit not in self._prover.fixed
            and (evidence.tally(self._base, unit).rate or 0) <= 0.5
            and evidence.tally(self._edit, unit).rate == 1
        ]

    def _deltas(self, units: Sequence[Unit]) -> list[Delta]:
        return [self._evidence.delta(self._base, self._edit, unit) for unit in units]

    def _listed(self, deltas: list[Delta]) -> str:
        return listed([f"{self._evidence.title(d)} ({d.before} → {d.after})" for d in deltas], 3)


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", " ".join(texts).casefold()))
