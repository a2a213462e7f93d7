"""A simulated market planner, and an editor for it. No model is behind either.

The planner plays the example's careful script where the prompt holds the rules that a case
needs, and otherwise mostly claims to be done without a call. Every case also slips at times.
"""

import json
import random
from contextlib import nullcontext
from pathlib import Path

from harness.config.project import Project
from harness.core.trace import Reply
from harness.models.providers import parse_model
from harness.models.scripted import ScriptedModel
from harness.suites.loading import load_suite

SUITE = load_suite(Path(__file__).parent.parent / "fixtures" / "market-planner")

# Words of the prompt, and the cases that need them. The table is model-labelled.
RULES = {
    "The current time is": ["weekend-sale", "sale-from-now", "later-price-change"],
    "The brands are Northpeak, Riverstone and Ember": ["brand-and-category", "unknown-brand"],
    "Backpacks and rucksacks are `packs`": ["brand-and-category"],
    "lanterns and headlamps are `lighting`": ["sale-from-now"],
    "When a seller names a product without its SKU": ["product-by-name"],
    "with one step for each change": ["several-changes"],
    "Target a whole brand or category": ["brand-price-rise", "category-price-cut"],
    "Give both keys for one brand's products": ["brand-and-category"],
    "Use `all: true` only when": ["whole-shop"],
    "by `percent` or by `amount` in dollars, never both": ["dollar-rise", "category-price-cut"],
    "read its cost with `get_product`": ["set-one-price", "below-cost"],
    "submit nothing and tell the seller the cost": ["below-cost"],
    "`set_stock` replaces the count": ["product-by-name"],
    "`adjust_stock` adds `quantity` for a delivery": ["delivery", "damaged-stock"],
    "A temporary discount is `start_promotion`": ["weekend-sale", "sale-from-now"],
    "If the seller gives no end, ask for one": ["sale-with-no-end"],
    "ends at 23:59 on its last": ["weekend-sale"],
    "Pause them instead, and say so": ["delete-means-pause"],
    "A change for a later day starts at 00:00": ["later-price-change"],
    "Set `needs_review: true` when": ["large-rise", "whole-shop"],
    "If the amount or the products are unclear": ["vague-amount"],
    "If a brand is not in the catalogue": ["unknown-brand"],
    "with the look-up tools, and submit nothing": ["stock-question", "supplier-question"],
    "say that the plan is waiting for approval": ["brand-price-rise"],
}
USUAL_RATE = 0.98
FLAKY_RATES = (0.9, 0.8, 0.7)
RATE_WITHOUT_A_RULE = 0.2


class SimulatedPlanner(ScriptedModel):
    def __init__(self, seed, *, steady=(), hopeless=()):
        """`steady` cases never slip, and `hopeless` ones never pass without their rules."""
        super().__init__(parse_model("scripted:careful", Project()), SUITE)
        self._random = random.Random(seed)
        self._hopeless = hopeless
        others = [case.name for case in SUITE.cases if case.name not in steady]
        flaky = self._random.sample(others, len(FLAKY_RATES))
        self._rates = dict.fromkeys(others, USUAL_RATE) | dict(zip(flaky, FLAKY_RATES, strict=True))

    def chat(self, config):
        case = config.case_name
        rate = self._rates.get(case, 1)
        if any(case in cases and rule not in config.system for rule, cases in RULES.items()):
            rate = 0 if case in self._hopeless else RATE_WITHOUT_A_RULE
        return super().chat(config) if self._random.random() < rate else nullcontext(_Says("Done."))


class IdleEditor(ScriptedModel):
    """Proposes a new edit each time, none of which changes what the planner does."""

    def __init__(self):
        super().__init__(parse_model("scripted:careful", Project()), SUITE)

    def chat(self, config):
        line = f"Read each request {config.sample + 1} times."
        edit = {"hypothesis": line, "pattern": 1, "find": "", "replace": line}
        return nullcontext(_Says(json.dumps(edit)))


class _Says:
    def __init__(self, text):
        self._text = text

    async def reply(self, history):
        return Reply(text=self._text)
