"""Grade what is on disk. `run` and `grade` both end here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from harness.assertions.grader import Grader
from harness.core.errors import HarnessError
from harness.core.results import (
    OWN_AGENT,
    AssertionResult,
    CaseInfo,
    CaseResult,
    ModelIdentity,
    Summary,
    Totals,
    TrialResult,
    Verdict,
)
from harness.core.spending import Price
from harness.core.suite import Case, Suite
from harness.core.trace import Trace
from harness.results.discovery import Inventory, StoredTrial
from harness.results.graded_run import GradedRun
from harness.results.inputs import GradingInputs
from harness.results.judging import Judging, Question
from harness.results.replacement import skill_gains, with_differences
from harness.results.spending import reuse_notes
from harness.results.summary import NOT_GRADED, summarize
from harness.results.trial_result import trial_result
from harness.scheduling.progress import Progress
from harness.storage.judgements import Judgements
from harness.storage.outputs import NEVER_RAN
from harness.suites.prompts import unfilled_notes
from harness.workers.cores import MAX_CORES, map_on_cores

if TYPE_CHECKING:
    from harness.scheduling.pool import ModelPool


_BATCH_CHARACTERS = 300_000


def grade_runs(inputs: GradingInputs, progress: Progress | None = None) -> GradedRun:
    """Grade a run, or the shards of one. No model is called, unless there is a judge to ask."""
    grading = Grading(inputs)
    if grading.open_questions():
        import asyncio

        from harness.scheduling.pool import ModelPool

        async def judge() -> None:
            async with ModelPool(inputs.settings, progress=progress) as pool:
                await grading.ask_judge(pool)

        asyncio.run(judge())
    return grading.finish()


class Grading:
    """One pass over a run's trials: `ask_judge` if there is one, then `finish` or `grade`."""

    def __init__(self, inputs: GradingInputs) -> None:
        self._inputs, self._manifest = inputs, inputs.manifest.result()
        runs, settings, origin = inputs.runs, inputs.settings, inputs.origin.result()
        self.run, self.settings, self.suite = runs[0], settings, origin.suite
        self.problems: list[str] = []
        # By column, of those with a graded trial that had tools: whether any such trial called one.
        self._has_called: dict[str, bool] = {}

        # Where no tools are declared, the logs tell which names are tools: read those first.
        undeclared = {case.name for case in self.suite.cases if self.suite.tools_for(case) is None}
        early = [one for one in self._trials if one.case.name in undeclared] if undeclared else []
        self._read_ahead = {trial.id: self._inventory.read(trial) for trial in early}
        judgements = Judgements(*(run.folder for run in runs))
        logged = {call.tool for trace in self._read_ahead.values() for call in trace.calls}
        has_judged_prose = not settings.judges_prose and self._has_judged_prose(judgements, logged)
        self._grader = Grader(
            _with_only_allowed(self.suite, settings.allow),
            logged_tools=logged,
            judge_prose=settings.judges_prose or has_judged_prose,
        )
        # The project's judge is asked about prose only where `judge_prose` allows it.
        named_judge = None if has_judged_prose else settings.judge_name
        self._may_ask_judge = named_judge is not None
        # With no judge named, the last one's stored verdicts still hold.
        judge = named_judge or judgements.model or ""
        self._judging = Judging(
            judge, judgements, settings.project, self.trace, self._grader.rubrics
        )
        # A wrong name is refused before any of the suite's code is loaded.
        if settings.models:
            self._labels = self._inventory.choose(settings.models)
        # Before the inventory, as another core may still be listing the folders.
        self._grader.read_ahead(inputs.counterparts.values())
        self._notes = [*filter(None, [origin.note]), *self._inventory.notes]
        if (saved := self._manifest) and saved.origin == "run":
            versions = (column.applied_to(saved.suite) for column in saved.columns)
            self._notes += dict.fromkeys(note for one in versions for note in unfilled_notes(one))

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self._inputs)

    @cached_property
    def _labels(self) -> list[str]:
        return self._inventory.choose(self.settings.models)

    @cached_property
    def _trials(self) -> list[StoredTrial]:
        return self._inventory.trials(self._labels)

    def _has_judged_prose(self, judgements: Judgements, logged_tools: set[str]) -> bool:
        """Whether an earlier --judge gave verdicts on sentences that are prose today."""
        if not (judged := {verdict.text for verdict in judgements.verdicts.values()}):
            return False
        strict, lenient = (
            Grader(self.suite, logged_tools=logged_tools, run_python=False, judge_prose=prose)
            for prose in (False, True)
        )
        return any(
            judged.intersection(lenient.rubrics(case)).difference(strict.rubrics(case))
            for case in self._inventory.cases
        )

    def trace(self, trial: StoredTrial) -> Trace:
        return self._read_ahead.get(trial.id) or self._inventory.read(trial)

    async def ask_judge(self, pool: "ModelPool") -> None:
        """Put the open questions to the judge, one request a trial, and keep each verdict."""
        if questions := self.open_questions():
            saved = self._manifest.options_among({"max_tokens"}) if self._manifest else {}
            limit = self.settings.over(saved).max_tokens
            self.problems += await self._judging.ask(questions, pool, self.suite, self.run, limit)
            self._inputs.reread_ledger()

    def open_questions(self) -> list[Question]:
        """What there is to ask the judge. Nothing where none is named."""
        return self._judging.open_questions(self._trials) if self._may_ask_judge else []

    def turn_to(self, trials: list[StoredTrial]) -> None:
        """Take up these trials in place of the earlier ones, to `grade` a run that grows."""
        self._trials, self._read_ahead = trials, {}

    def grade(self, *meanwhile: Callable[[], object]) -> list[TrialResult]:
        """Grade every trial, and save nothing. See `map_on_cores` for `meanwhile`."""
        suite, grader, problems = self.suite, self._grader, self._collect_problems()
        prices = {label: self._price(label) for label in {trial.id.label for trial in self._trials}}

        def of_batch(batch: list[tuple[StoredTrial, Trace]]) -> list[tuple[TrialResult, bool]]:
            priced = [(trial, trace, prices[trial.id.label]) for trial, trace in batch]
            verdicts = _interleaved([self._verdicts(*one, problems) for one in priced])
            return [
                (trial_result(trial, trace, price, own, suite, grader), bool(trace.calls))
                for (trial, trace, price), own in zip(priced, verdicts, strict=True)
            ]

        def graded(trials: Sequence[StoredTrial]) -> list[tuple[TrialResult, bool]]:
            return list(chain.from_iterable(map(of_batch, self._batches(trials))))

        # Users' checks run in workers, which only this process can reach.
        cores = 1 if self.suite.graders else MAX_CORES
        results = map_on_cores(graded, self._trials, [self._note_refusals, *meanwhile], cores)
        for trial, (result, has_calls) in zip(self._trials, results, strict=True):
            was_graded = result.verdicts or result.status != "error"
            if has_calls:
                self._has_called[result.model] = True
            elif was_graded and self.suite.tools_for(trial.case):
                self._has_called.setdefault(result.model, False)
        return [result for result, _ in results]

    def _batches(self, trials: Iterable[StoredTrial]) -> Iterator[list[tuple[StoredTrial, Trace]]]:
        """Small trials take each step together, which keeps that step's code in the CPU's cache."""
        batch, size = [], 0
        for trial in trials:
            batch.append((trial, self.trace(trial)))
            size += batch[-1][1].size
            # One of a trial's Python checks may leave something for the next.
            if size > _BATCH_CHARACTERS or self.suite.graders:
                yield batch
                batch, size = [], 0
        yield batch

    def _verdicts(
        self,
        trial: StoredTrial,
        trace: Trace,
        price: Price | None,
        problems: dict[str, list[Verdict]],
    ) -> Iterator[Verdict]:
        """A trial that ended in an error has none, unless a judge has seen the files it left."""
        judged = self._judging.verdicts(trial, trace)
        if trace.ending.outcome != "error" or (judged and trace.ending is NEVER_RAN):
            yield from self._grader.verdicts(trial.case, trace, judged, price)
            yield from problems.get(trial.case.name, ())

    def summary(self) -> Summary:
        """Grade and total every trial, and save nothing."""
        # These parts need no grades, and so need not wait for them.
        trials = self.grade(
            *(record.model_rebuild for record in (AssertionResult, CaseResult, Totals, Summary)),
            lambda: (self._case_infos, self._grader.notes),
            self._inputs.charges.result,
            self._inputs.edit_notes.result,
        )
        return self._summarize(trials, self._labels)

    @cached_property
    def _case_infos(self) -> dict[str, CaseInfo]:
        return {case.name: self._case_info(case) for case in self._inventory.cases}

    def finish(self) -> GradedRun:
        """Grade every trial, and save the summary."""
        chosen = whole = self.summary()
        if (earlier := self._earlier_summary()) and (kept := self._other_models_results(earlier)):
            graded = {*self._labels, *(trial.model for trial in kept)}
            labels = [label for label in self._inventory.labels if label in graded]
            trials = sorted(chosen.trials + kept, key=lambda trial: labels.index(trial.model))
            whole = self._summarize(trials, labels)
            # The whole is only as fresh as its oldest grades.
            whole.graded_by = earlier.graded_by
        try:
            self.run.write_summary(whole)
        except OSError as error:
            chosen.notes.append(f"The grades were not saved in the run's folder: {error.strerror}.")
            with suppress(OSError):
                self.run.forget_summary()
        return GradedRun(self.run, whole, self._manifest, chosen, self.suite)

    def _collect_problems(self) -> dict[str, list[Verdict]]:
        """Note the problems found in loading. They become error verdicts of their case."""
        by_case: dict[str, list[Verdict]] = {}
        cases = chain(self._inventory.cases, (trial.case for trial in self._trials))
        names = {case.name for case in cases} if self.suite.problems else ()
        for problem in self.suite.problems:
            if problem.case and problem.case not in names:
                continue
            if problem.severity == "note":
                self._notes.append(str(problem))
                continue
            self.problems.append(str(problem))
            if problem.case:
                by_case.setdefault(problem.case, []).append(
                    Verdict(text=NOT_GRADED, status="error", evidence=problem.what)
                )
        return by_case

    def _note_refusals(self) -> None:
        """Add a problem for each sentence that is not understood."""
        refused = [one for case in self._inventory.cases for one in self._grader.problems(case)]
        if refused:
            from harness.suites.checking import with_prose_as_one

            self.problems += map(str, with_prose_as_one(self.suite, refused))

    def _price(self, label: str) -> Price | None:
        """The project's own price wins over the one that was known at the time."""
        column = self._manifest.column(label) if self._manifest else None
        named = self.settings.project.models.get(column.model if column else label)
        return (named and named.price) or (column.price if column else None)

    def _earlier_summary(self) -> Summary | None:
        """The saved grades, where some of the run's models are not being graded now."""
        with suppress(HarnessError):
            if set(self._inventory.labels) - set(self._labels):
                return self.run.read_summary()
        return None

    def _other_models_results(self, earlier: Summary) -> list[TrialResult]:
        others = [label for label in self._inventory.labels if label not in self._labels]
        kept = {(trial.model, trial.case, trial.sample): trial for trial in earlier.trials}
        reason = "this case has not been graded for this model; grade it again"
        expected = self._inventory.trials([label for label in others if label in earlier.totals])
        return [
            kept.get((label, case, sample))
            or TrialResult(model=label, case=case, sample=sample, status="error", reason=reason)
            for label, case, sample in (trial.id for trial in expected)
        ]

    def _summarize(self, trials: list[TrialResult], labels: list[str]) -> Summary:
        spending = self._inputs.charges.result().charge(trials)
        known = {
            column.label: column.info.model_copy(update={"without_skill": column.without_skill})
            for column in (self._manifest.columns if self._manifest else ())
        }
        unwired = [
            f"{label} called no mock in any trial. If it has tools of its own, their calls were "
            "real, and are not graded: give it trial.mcp_server or trial.call, or for a command, "
            '`harness serve "$HARNESS_OUTPUTS"`.'
            for label, info in known.items()
            if (info.id or "").startswith(OWN_AGENT) and self._has_called.get(label) is False
        ]
        edits = self._inputs.edit_notes.result()
        summary = summarize(
            trials,
            self._case_infos,
            {label: known.get(label) or ModelIdentity() for label in labels},
            self.settings.report_k,
            spending=spending,
            suite=self.suite.name,
            partial=self._inventory.is_partial,
            problems=list(dict.fromkeys(self.problems)),
            notes=[*unwired, *reuse_notes(trials), *edits, *self._notes, *self._grader.notes],
            graded_by=self._inputs.graded_by.result(),
        )
        summary.gains = skill_gains(summary)
        return with_differences(summary, self.settings.margin, self.settings.min_pass_rate)

    def _case_info(self, case: Case) -> CaseInfo:
        if case.threshold < 1:
            # A shard has only some of the samples, so its share of passes proves nothing.
            is_required = not (self._manifest and self._manifest.shard)
        else:
            is_required = case.has_threshold
        return CaseInfo(
            id=case.id,
            threshold=case.threshold,
            required=is_required,
            should_trigger=case.should_trigger,
        )


def _with_only_allowed(suite: Suite, names: str | None) -> Suite:
    """A saved run may come from anyone, so what it allowed is not allowed now."""
    suite = suite.model_copy(update={"allowed": []})
    if not names:
        return suite
    from harness.mocking.folder.sandbox import with_allowed

    return with_allowed(suite, names)


def _interleaved(sources: list[Iterator[Verdict]]) -> list[list[Verdict]]:
    """All that each source gives, drawn from each in turn."""
    drawn: list[list[Verdict]] = [[] for _ in sources]
    for row in zip_longest(*sources):
        for own, verdict in zip(drawn, row, strict=True):
            if verdict:
                own.append(verdict)
    return drawn
