"""A small suite on disk, and simulated models for it. Case `topic-3` needs the rule "Heed t3."."""

import asyncio
import json
import random
import re
from contextlib import nullcontext
from pathlib import Path

from harness.config.settings import Settings
from harness.core.model import ModelError, ModelInfo
from harness.core.results import ModelIdentity
from harness.core.trace import Reply, Usage
from harness.optimize.ablate import Ablator
from harness.optimize.folder import ExperimentRequest
from harness.optimize.loop import optimize
from harness.optimize.spec import plan_experiment
from harness.optimize.try_edit import try_edit
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.suites.loading import load_suite

SKILL = Path("desk/SKILL.md")
CASES = Path("desk/evals/evals.json")
WORKSPACE = Path("workspaces/desk")
FRONT_MATTER = "---\nname: desk\n---\n\n"


def prompt(*rules):
    return "You run a help desk. It is {NOW}.\n\n" + "".join(f"- Heed t{n}.\n" for n in rules)


def message(number):
    return f"Could somebody please look into matter number {number} for me?"


def write_suite(text, cases=3, expect="response contains solved"):
    CASES.parent.mkdir(parents=True, exist_ok=True)
    SKILL.write_text(FRONT_MATTER + text)
    evals = [
        {"id": n, "name": f"topic-{n}", "prompt": message(n), "expectations": [expect]}
        for n in range(1, cases + 1)
    ]
    CASES.write_text(json.dumps({"skill_name": "desk", "now": "2026-01-05T09:00Z", "evals": evals}))


def answer(system, said):
    number = re.search(r"number (\d+)", said)[1]
    return "solved" if f"Heed t{number}." in system and f"Skip t{number}." not in system else "no"


class Simulated:
    """`respond(system, said)` gives a reply or its text, or raises."""

    def __init__(self, respond=answer, *, price=None, id="sim-1"):
        self.respond = respond
        self.info = ModelInfo(ModelIdentity(id=id, scripted=True), price)
        self.asked = []

    async def connect(self):
        pass

    async def close(self):
        pass

    def chat(self, config):
        return nullcontext(_Chat(self, config.system))


class _Chat:
    def __init__(self, model, system):
        self._model, self._system = model, system

    async def reply(self, history):
        reply = self._model.respond(self._system, history[0].text)
        self._model.asked.append((self._system, history[0].text))
        if isinstance(reply, Reply):
            return reply
        return Reply(text=reply, usage=Usage(input_tokens=1000))


def down_on(words):
    def respond(system, said):
        if all(word in system + said for word in words):
            raise ModelError("the server fell over")
        return answer(system, said)

    return respond


def slipping(rate, seed=0):
    chance = random.Random(seed)
    return lambda system, said: "no" if chance.random() < rate else answer(system, said)


def editor(*replies):
    """Gives each reply once, and then the last again."""
    model = Simulated()

    def respond(system, said):
        reply = replies[min(len(model.asked), len(replies) - 1)]
        return json.dumps(reply) if isinstance(reply, dict) else reply

    model.respond = respond
    return model


def adding(text, hypothesis="A rule is missing."):
    return {"hypothesis": hypothesis, "pattern": 1, "find": "", "replace": text}


def _perform(work, settings, models):
    async def with_runner():
        async with Runner(settings, models=models) as runner:
            return await work(runner)

    return asyncio.run(with_runner())


def _spec(kind, models, options):
    baseline = options.pop("baseline", None)
    request = ExperimentRequest(
        **{k: options.pop(k) for k in [*options] if k in ExperimentRequest.model_fields}
    )
    settings = Settings(models=[name for name in models if name != "editor"], **options)
    return plan_experiment(kind, load_suite(CASES), settings, request, baseline)


def run(models, **options):
    settings = Settings(models=list(models), **options)
    return _perform(lambda runner: run_suite(load_suite(CASES), runner), settings, models)


def tried(text, models, **options):
    spec = _spec("try", models, options | {"prompt": text})
    return _perform(lambda runner: try_edit(spec, runner), spec.settings, models)


def optimized(models, **options):
    spec = _spec("optimize", models, {"editor": "editor"} | options)
    return _perform(lambda runner: optimize(spec, runner), spec.settings, models)


def ablated(models, **options):
    spec = _spec("ablate", models, options)
    return _perform(Ablator(spec).ablate, spec.settings, models)
