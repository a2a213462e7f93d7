"""What a run's judge is asked, and the verdicts that it has given already."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from harness.config.project import Project
from harness.core.errors import HarnessError, TrialError, describe
from harness.core.results import Verdict
from harness.core.suite import Case, Suite
from harness.core.trace import Trace
from harness.results.discovery import StoredTrial
from harness.storage.judgements import Judgement, Judgements
from harness.storage.outputs import NEVER_RAN
from harness.storage.workspace import Run

if TYPE_CHECKING:
    from harness.scheduling.pool import ModelPool

# A trial, and the sentences to ask about by the keys of their verdicts.
Question = tuple[StoredTrial, dict[str, str]]


class Judging:
    """One judge on one run. A verdict is kept under a key of all that the judge saw."""

    def __init__(
        self,
        judge: str,
        judgements: Judgements,
        project: Project,
        read: Callable[[StoredTrial], Trace],
        rubrics: Callable[[Case], list[str]],
    ) -> None:
        self._judge = judge
        self._judgements = judgements
        self._project = project
        self._read = read
        self._rubrics = rubrics

    async def ask(
        self, questions: list[Question], pool: "ModelPool", suite: Suite, run: Run, limit: int
    ) -> list[str]:
        """Keep each verdict, and return what stopped the judge. `limit` is on a reply's tokens."""
        from harness.assertions.judge import judge
        from harness.core.model import ModelError
        from harness.scheduling.pool import run_concurrently

        [model] = await pool.connect([self._judge], suite)
        pool.budget.record_in(run.folder)
        pool.progress.judging(self._judge, sum(len(keys) for _, keys in questions))
        problems = []

        async def ask_one(question: Question) -> None:
            trial, keys = question
            sentences, view = list(keys.values()), _view(trial, self._read(trial))
            try:
                verdicts = await judge(model, sentences, trial.case, view, limit)
            except TrialError as error:
                verdicts = _no_verdicts(sentences, f"the judge gave no verdict: {error}")
                if isinstance(error, ModelError) and error.kind == "fatal":
                    problems.append(describe(self._judge, str(error), error.mend))
            for key, verdict in zip(keys, verdicts, strict=True):
                self._judgements.add(Judgement(key=key, model=self._judge, verdict=verdict))

        await run_concurrently(ask_one, [(questions, model.concurrency)])
        return problems

    def open_questions(self, trials: list[StoredTrial]) -> list[Question]:
        """What the judge has not seen. Trials that are word for word alike are asked about once."""
        questions, asked = [], set(self._judgements.verdicts)
        for trial in trials:
            # A trial whose files cannot be read says so when it is graded.
            with suppress(HarnessError):
                has_rubrics = bool(self._rubrics(trial.case))
                keys = self._keys(trial, self._read(trial)) if has_rubrics else {}
                if unseen := {key: sentence for sentence, key in keys.items() if key not in asked}:
                    questions.append((trial, unseen))
                    asked.update(unseen)
        return questions

    def verdicts(self, trial: StoredTrial, trace: Trace) -> dict[str, Verdict]:
        """Those that the judge has given on this trial, by sentence."""
        if not self._judge:
            return {}
        try:
            keys, known = self._keys(trial, trace), self._judgements.verdicts
        except HarnessError as error:
            verdicts = _no_verdicts(self._rubrics(trial.case), str(error))
            return {verdict.text: verdict for verdict in verdicts}
        return {sentence: known[key] for sentence, key in keys.items() if key in known}

    def _keys(self, trial: StoredTrial, trace: Trace) -> dict[str, str]:
        """The key of each rubric's verdict. Raises where the trial's files cannot be read."""
        rubrics = self._rubrics(trial.case)
        if not rubrics or (trace.ending.outcome == "error" and not _has_only_files(trace)):
            return {}
        from harness.assertions.judge import judge_keys

        named = self._project.models.get(self._judge)
        judge = self._judge + (named.model_dump_json(exclude_defaults=True) if named else "")
        keys, known = judge_keys(rubrics, _view(trial, trace), judge), self._judgements.verdicts
        if known and (unknown := [sentence for sentence, key in keys.items() if key not in known]):
            from harness.assertions.judge_format1 import format1_keys

            older = format1_keys(unknown, trial.case, trace, judge)
            keys |= {sentence: key for sentence, key in older.items() if key in known}
        return keys


def _view(trial: StoredTrial, trace: Trace) -> str:
    from harness.assertions.judge_view import trial_view

    return trial_view(trial.case, trace, trial.folders[0])


def _has_only_files(trace: Trace) -> bool:
    """Whether another program left what it wrote, and neither a call log nor a response."""
    folder = trace.folder if trace.ending is NEVER_RAN else None
    return bool(folder and not folder.is_recorded and folder.changes)


def _no_verdicts(sentences: list[str], evidence: str) -> list[Verdict]:
    return [Verdict(text=one, status="error", evidence=evidence, judged=True) for one in sentences]
