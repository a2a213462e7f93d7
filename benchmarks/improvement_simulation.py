"""How often `try` and `optimize` decide rightly, on a simulated model whose true rates are known.

    python -m benchmarks.improvement_simulation [--first-seed N] [--seeds N] [--loops N]

Everything but the model is the product: conversations, mocks, files, grading and decisions.
"""

import argparse
import asyncio
import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.simulated_planner import RULES, SUITE, IdleEditor, SimulatedPlanner
from harness.config.settings import Settings
from harness.optimize.folder import ExperimentRequest
from harness.optimize.loop import optimize
from harness.optimize.spec import plan_experiment
from harness.optimize.try_edit import try_edit
from harness.runner.run import run_suite
from harness.runner.runner import Runner

MODEL = "simulated"
NOTHING, FIX, BREAK = "does nothing", "lifts a case from 20% to 100%", "takes one from 100% to 0%"
# The hard kind of regression: the edit has a real gain to show first.
FIX_AND_BREAK = "does both"


async def try_each_kind(seed, baseline_samples, workspace):
    """The decision on each kind of edit, to a prompt that lacks one rule."""
    rule_of = {cases[0]: rule for rule, cases in RULES.items() if len(cases) == 1}
    weak, sound = random.Random(f"cases {seed}").sample(sorted(rule_of), 2)
    prompt = SUITE.prompt.replace(rule_of[weak], "")
    edits = {
        NOTHING: f"{prompt}\nRead each request twice.\n",
        FIX: SUITE.prompt,
        BREAK: prompt.replace(rule_of[sound], ""),
        FIX_AND_BREAK: SUITE.prompt.replace(rule_of[sound], ""),
    }
    suite = SUITE.model_copy(update={"prompt": prompt})
    models = {MODEL: SimulatedPlanner(seed, steady=[weak, sound], hopeless=[sound])}
    settings = Settings(models=[MODEL], workspace=workspace)
    first = settings.model_copy(update={"samples": baseline_samples})
    async with Runner(first, models=models) as runner:
        await run_suite(suite, runner)
    decisions = {}
    for kind, edit in edits.items():
        study = plan_experiment("try", suite, settings, ExperimentRequest(prompt=edit))
        async with Runner(study.settings, models=models) as runner:
            decisions[kind] = (await try_edit(study, runner)).decision
    return decisions


async def shorten(seed, workspace):
    """`optimize --goal shorter --editor none`, with its default budget."""
    settings = Settings(models=[MODEL], workspace=workspace)
    study = plan_experiment(
        "optimize", SUITE, settings, ExperimentRequest(goal="shorter", editor="none")
    )
    async with Runner(study.settings, models={MODEL: SimulatedPlanner(seed)}) as runner:
        return await optimize(study, runner)


async def edit_idly(seed, workspace):
    """`optimize` with its default budget, where every edit does nothing."""
    settings = Settings(models=[MODEL], workspace=workspace)
    suite = SUITE.model_copy(update={"prompt": SUITE.prompt.replace("Pause them instead", "")})
    study = plan_experiment("optimize", suite, settings, ExperimentRequest(editor="idle"))
    models = {MODEL: SimulatedPlanner(seed), "idle": IdleEditor()}
    async with Runner(study.settings, models=models) as runner:
        return await optimize(study, runner)


def over_seeds(work, seeds, *arguments):
    for seed in seeds:
        with TemporaryDirectory() as folder:
            yield asyncio.run(work(seed, *arguments, Path(folder)))


def report_tries(seeds, baseline_samples):
    by_kind = defaultdict(list)
    for decisions in over_seeds(try_each_kind, seeds, baseline_samples):
        for kind, decision in decisions.items():
            by_kind[kind].append(decision)
    print(f"\ntry, {len(seeds)} seeds, samples in the baseline: {baseline_samples}")
    trials = {kind: fmean(d.trials for d in decisions) for kind, decisions in by_kind.items()}
    for kind, decisions in by_kind.items():
        outcomes = [decision.outcome for decision in decisions]
        if "error" in outcomes:
            sys.exit(f"error: {decisions[outcomes.index('error')].reason}")
        kept, broke = (outcomes.count(outcome) / len(seeds) for outcome in ("keep", "regression"))
        print(f"  {kind:30} kept {kept:6.1%}  regression {broke:6.1%}  trials {trials[kind]:5.1f}")
    mean = fmean([trials[NOTHING], trials[FIX], max(trials[BREAK], trials[FIX_AND_BREAK])])
    print(f"  mean trials over the three kinds, with the costlier regression: {mean:.1f}")


def report_shortening(seeds):
    loops = list(over_seeds(shorten, seeds))
    prompts = [loop.prompt for loop in loops if loop.prompt]
    cuts = [1 - len(prompt) / len(SUITE.prompt) for prompt in prompts]
    intact = [all(rule in prompt for rule in RULES) for prompt in prompts]
    met = sum(is_intact and cut >= 0.3 for is_intact, cut in zip(intact, cuts, strict=True))
    print(f"\noptimize --goal shorter --editor none, {len(seeds)} seeds")
    print(f"  at least 30% shorter, every needed rule intact: {met}")
    print(f"  validated, but a needed rule was lost: {intact.count(False)}")
    print(f"  no validated prompt: {len(loops) - len(prompts)}")
    if cuts:
        print(f"  shorter by {min(cuts):.0%} to {max(cuts):.0%}, mean {fmean(cuts):.0%}")
    print(f"  mean trials: {fmean(loop.trials for loop in loops):.0f}")


def report_idle_edits(seeds):
    loops = list(over_seeds(edit_idly, seeds))
    outcomes = [[attempt.decision.outcome for attempt in loop.attempts] for loop in loops]
    print(f"\noptimize, {len(seeds)} seeds, {sum(map(len, outcomes))} edits that do nothing")
    print(f"  loops that kept any: {sum('keep' in of_loop for of_loop in outcomes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=300, help="for try")
    parser.add_argument("--loops", type=int, default=100, help="seeds for optimize")
    options = parser.parse_args()
    first = options.first_seed
    print("Simulated: no model is called. The market planner, 21 cases.")
    for baseline_samples in (5, 1):
        report_tries(range(first, first + options.seeds), baseline_samples)
    report_shortening(range(first, first + options.loops))
    report_idle_edits(range(first, first + options.loops))


if __name__ == "__main__":
    main()
