"""`--dry-run`: what a run would do and roughly cost, worked out with no key and no request."""

import json
from collections import defaultdict
from collections.abc import Iterator
from math import ceil

from harness.assertions import judge
from harness.assertions.grader import Grader
from harness.config.project import PYTHON_AGENT
from harness.config.settings import Settings
from harness.core.record import Record
from harness.core.results import ModelIdentity
from harness.core.spending import Price, Purpose, total_cost
from harness.core.suite import Case, Suite
from harness.core.trace import Usage
from harness.models.anthropic_batches import AnthropicBatches
from harness.models.endpoints import list_price
from harness.models.providers import create_model, parse_model
from harness.runner.plan import Plan
from harness.runner.reuse import likely_reusable
from harness.storage.manifest import in_shard
from harness.trial.simulated_user import user_model_name

CHARACTERS_PER_TOKEN = 3.5
STEPS_PER_TURN = 3
OUTPUT_TOKENS_PER_STEP = 200
RESULT_TOKENS_PER_STEP = 100
# A verdict, or a simulated user's message.
HELPER_OUTPUT_TOKENS = 100
# A shorter prompt may not be cached at all.
MIN_CACHED_TOKENS = 4096


class ColumnEstimate(Record):
    """One column's trials and their likely cost."""

    id: str | None
    scripted: bool
    trials: int
    cost_usd: float | None


class HelperEstimate(Record):
    """The requests to a judge or a simulated user, and their likely cost."""

    purpose: Purpose
    model: str
    scripted: bool
    requests: int
    cost_usd: float | None


class Estimate(Record):
    """What `run --dry-run --json` prints."""

    cases: int
    samples: int
    trials: int
    # Further trials, which --reuse would take over.
    reused: int = 0
    # None where any model's price is unknown.
    cost_usd: float | None
    models: dict[str, ColumnEstimate]
    helpers: list[HelperEstimate]
    assumes: str = (
        f"{STEPS_PER_TURN} steps a turn and {OUTPUT_TOKENS_PER_STEP} output tokens a step. "
        "Long thinking costs more."
    )


def estimate(plan: Plan, settings: Settings) -> Estimate:
    """Count a plan's trials, and price them by the length of their prompts."""
    suite = plan.suite
    planned = list(in_shard(suite.cases, settings.samples, settings.shard))
    reused = likely_reusable(plan, settings)
    models, played = {}, []
    for column in plan.columns:
        cases = [case for case, n in planned if (column.label, case.name, n) not in reused]
        played += cases
        info, price = _look_up(column.model, plan, settings)
        if price and settings.batch:
            price = price.times(AnthropicBatches.PRICE_SHARE)
        cost = _cost(column.applied_to(suite), cases, price) if price else None
        models[column.label] = ColumnEstimate(
            id=info.id, scripted=info.scripted, trials=len(cases), cost_usd=cost
        )
    helpers = list(_helpers(plan, played, settings))
    costs = [model.cost_usd for model in models.values() if not model.scripted]
    costs += [helper.cost_usd for helper in helpers if not helper.scripted]
    return Estimate(
        cases=len(suite.cases),
        samples=settings.samples,
        trials=len(played),
        reused=len(reused),
        cost_usd=total_cost(costs) if costs else None,
        models=models,
        helpers=helpers,
    )


def _look_up(name: str, plan: Plan, settings: Settings) -> tuple[ModelIdentity, Price | None]:
    info = create_model(name, settings, plan.whole_suite).info
    if info.price or info.identity.scripted or name.startswith(PYTHON_AGENT):
        return info.identity, info.price
    spec = parse_model(name, settings.project)
    return info.identity, list_price(spec, spec.id)


def _helpers(plan: Plan, cases: list[Case], settings: Settings) -> Iterator[HelperEstimate]:
    judge_name = settings.judge_name
    grader = Grader(plan.suite, run_python=False, judge_prose=settings.judges_prose)
    rubrics = {case.name: grader.rubrics(case) for case in plan.suite.cases} if judge_name else {}
    requests: defaultdict[tuple[Purpose, str], list[Usage]] = defaultdict(list)
    for case in cases:
        said = _tokens(case.prompt, *case.turns)
        if case.user and (name := user_model_name(case, settings)):
            turn_tokens = OUTPUT_TOKENS_PER_STEP + HELPER_OUTPUT_TOKENS
            for turn in range(1 + len(case.turns), case.user.max_turns):
                sent = _tokens(case.user.brief) + said + turn * turn_tokens
                requests["user", name].append(_helper_usage(sent))
        steps = _steps(case) * (OUTPUT_TOKENS_PER_STEP + RESULT_TOKENS_PER_STEP)
        if asked := rubrics.get(case.name):
            sent = _tokens(judge.SYSTEM, *asked) + said + steps
            requests["judge", judge_name or ""].append(_helper_usage(sent, len(asked)))
    for (purpose, name), usages in requests.items():
        info, price = _look_up(name, plan, settings)
        yield HelperEstimate(
            purpose=purpose,
            model=name,
            scripted=info.scripted,
            requests=len(usages),
            cost_usd=sum(map(price.cost, usages)) if price else None,
        )


def _helper_usage(sent: int, answers: int = 1) -> Usage:
    return Usage(input_tokens=sent, output_tokens=answers * HELPER_OUTPUT_TOKENS)


def _steps(case: Case) -> int:
    if case.should_trigger is not None:
        return 1
    return STEPS_PER_TURN * max(1 + len(case.turns), case.user.max_turns if case.user else 0)


def _cost(suite: Suite, cases: list[Case], price: Price) -> float:
    cost = 0.0
    written: set[int] = set()
    for case in cases:
        tools = [tool.offered() for tool in suite.offered_tools(case) or ()]
        prefix = _tokens(case.fill_prompt(suite.prompt or ""), json.dumps(tools))
        cached = prefix if prefix in written else 0
        written.add(prefix)
        total = prefix + _tokens(case.prompt, *case.turns, *case.files.values())
        for _ in range(_steps(case)):
            usage = Usage(output_tokens=OUTPUT_TOKENS_PER_STEP, input_tokens=total)
            if prefix >= MIN_CACHED_TOKENS:
                usage.input_tokens = 0
                usage.cache_read_tokens, usage.cache_write_tokens = cached, total - cached
            cost += price.cost(usage)
            cached, total = total, total + OUTPUT_TOKENS_PER_STEP + RESULT_TOKENS_PER_STEP
    return cost


def _tokens(*texts: str) -> int:
    return ceil(sum(map(len, texts)) / CHARACTERS_PER_TOKEN)
