"""Put a run's open questions to the judge, and keep each verdict as it comes."""

import asyncio

from harness.assertions.judge import judge
from harness.core.errors import TrialError, describe
from harness.core.model import ModelError
from harness.core.results import Verdict
from harness.results.grade import Grading
from harness.runner.runner import Runner, run_concurrently
from harness.scheduling.progress import Progress
from harness.storage.judgements import Judgement


async def judge_trials(grading: Grading, runner: Runner) -> None:
    questions = grading.open_questions() if grading.may_ask_judge else {}
    if not questions:
        return
    [model] = await runner.connect([grading.judge], grading.suite)
    runner.progress.judging(grading.judge, len(questions))

    async def ask(key: str) -> None:
        slot, sentence = questions[key]
        try:
            verdict = await judge(model, sentence, slot.case, grading.trace(slot))
        except TrialError as error:
            evidence = f"the judge gave no verdict: {error}"
            verdict = Verdict(text=sentence, status="error", evidence=evidence, judged=True)
            if isinstance(error, ModelError) and error.kind == "fatal":
                grading.problems.append(describe(grading.judge, str(error), error.mend))
        grading.judgements.add(Judgement(key=key, model=grading.judge, verdict=verdict))

    await run_concurrently(ask, [(list(questions), model.concurrency)])


def judge_now(grading: Grading, progress: Progress | None = None) -> None:
    async def with_runner() -> None:
        async with Runner(grading.settings, progress=progress) as runner:
            await judge_trials(grading, runner)

    asyncio.run(with_runner())
