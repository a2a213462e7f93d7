"""`--dry-run`: what a run would do and roughly cost, worked out with no key and no request."""

import json
from math import ceil

from harness.config.settings import Settings
from harness.core.model import Price
from harness.core.record import Record
from harness.core.suite import Case, Suite
from harness.core.trace import Usage
from harness.models.endpoints import price_of
from harness.models.providers import create_model
from harness.runner.plan import Plan
from harness.storage.manifest import in_shard

CHARACTERS_PER_TOKEN = 3.5
STEPS_PER_TURN = 3
OUTPUT_TOKENS_PER_STEP = 200
RESULT_TOKENS_PER_STEP = 100
# A shorter prompt may not be cached at all.
MIN_CACHED_TOKENS = 4096


class ColumnEstimate(Record):
    """One column's trials and their likely cost."""

    id: str | None
    scripted: bool
    trials: int
    cost_usd: float | None


class Estimate(Record):
    """What `run --dry-run --json` prints."""

    cases: int
    samples: int
    trials: int
    # None where any model's price is unknown.
    cost_usd: float | None
    models: dict[str, ColumnEstimate]
    assumes: str = (
        f"{STEPS_PER_TURN} steps a turn and {OUTPUT_TOKENS_PER_STEP} output tokens a step. "
        "Long thinking, a judge and simulated users cost more."
    )


def estimate(plan: Plan, settings: Settings) -> Estimate:
    """Count a plan's trials, and price them by the length of their prompts."""
    suite = plan.suite
    cases = [case for case, _ in in_shard(suite.cases, settings.samples, settings.shard)]
    models = {}
    for column in plan.columns:
        info = create_model(column.model, settings, plan.whole_suite).info.identity
        named = settings.project.models.get(column.model)
        price = None if info.scripted else (named and named.price) or price_of(info.id or "")
        cost = _cost(column.applied_to(suite), cases, price) if price else None
        models[column.label] = ColumnEstimate(
            id=info.id, scripted=info.scripted, trials=len(cases), cost_usd=cost
        )
    costs = [model.cost_usd for model in models.values() if not model.scripted]
    return Estimate(
        cases=len(suite.cases),
        samples=settings.samples,
        trials=len(cases) * len(models),
        cost_usd=sum(filter(None, costs)) if costs and None not in costs else None,
        models=models,
    )


def _cost(suite: Suite, cases: list[Case], price: Price) -> float:
    cost = 0.0
    written: set[int] = set()
    for case in cases:
        tools = [tool.offered() for tool in suite.offered_tools(case) or ()]
        prefix = _tokens(suite.prompt or "", json.dumps(tools))
        cached = prefix if prefix in written else 0
        written.add(prefix)
        total = prefix + _tokens(case.prompt, *case.turns, *case.files.values())
        turns = max(1 + len(case.turns), case.user.max_turns if case.user else 0)
        for _ in range(turns * STEPS_PER_TURN):
            usage = Usage(output_tokens=OUTPUT_TOKENS_PER_STEP, input_tokens=total)
            if prefix >= MIN_CACHED_TOKENS:
                usage.input_tokens = 0
                usage.cache_read_tokens, usage.cache_write_tokens = cached, total - cached
            cost += price.cost(usage)
            cached, total = total, total + OUTPUT_TOKENS_PER_STEP + RESULT_TOKENS_PER_STEP
    return cost


def _tokens(*texts: str) -> int:
    return ceil(sum(map(len, texts)) / CHARACTERS_PER_TOKEN)
