"""A model that reads the diagnosis and proposes one edit."""

from collections.abc import Sequence
from dataclasses import replace

from harness.core.asking import UnusableReplyError
from harness.core.errors import TrialError
from harness.core.model import ChatConfig, Model
from harness.core.results import CaseInfo
from harness.core.trace import FINISHED, Reply, UserMessage
from harness.optimize import editor_prompt, holdout, lessons, references
from harness.optimize.edits import Edit, NothingLeftError, Proposal, read_edit
from harness.optimize.experiment import ExperimentRunner
from harness.optimize.findings import Attempt
from harness.optimize.regressions import FEWEST_BASE_SAMPLES
from harness.optimize.trial_pool import Cell, NoVerdictError, Version
from harness.results.diagnosis import FailureGroup, diagnose
from harness.results.summary import summarize
from harness.suites.prompts import LONGEST_DESCRIPTION

# An edit of this many characters is small enough, whatever went before.
_ALWAYS_SMALL = 40


class Editor:
    """Proposes edits by asking a model, which sees only the `visible` cells."""

    def __init__(self, experiment: ExperimentRunner, model: Model, visible: Sequence[Cell]) -> None:
        self._experiment, self._model, self._visible = experiment, model, visible
        self._goal = experiment.spec.request.goal
        self._cases = {cell.case: experiment.cases[cell.case] for cell in visible}
        self._last_size = 0
        self._seen: set[tuple[str, str]] = set()
        # The length to be cut is that of the prompt, which every request carries.
        self._editable = references.editable(experiment.spec.suite) if self._goal == "pass" else []

    async def propose(self, current: Version, attempts: Sequence[Attempt]) -> Proposal:
        failing = await self._failing(current) if self._goal == "pass" else []
        groups = self._diagnose(current, failing)
        self._experiment.progress.stage("Asking the editor")
        trials = (trial for cell in failing for trial in self._experiment.trials(current, cell))
        failed = (trial for trial in trials if trial.status == "fail")
        shown = references.shown(current.skill, self._editable, current.text, failed)
        question = self._question(current, shown, groups, attempts)
        reply = await self._ask(question, len(attempts) + 1)
        if reply.stop_reason not in FINISHED:
            raise UnusableReplyError(f"The reply stopped early ({reply.stop_reason}).")
        edit = read_edit(reply.text)
        if edit.file and edit.file not in shown:
            raise UnusableReplyError('"file" is not one of the references that were shown.')
        before = shown[edit.file] if edit.file else current.text
        text = edit.applied_to(before)
        if edit.file and current.skill:
            version = replace(current, skill=references.edited(current.skill, edit.file, text))
        else:
            version = replace(current, text=text)
        if _identity(version) in self._seen or (edit.file and text.strip() == before.strip()):
            raise UnusableReplyError("That prompt has been tried already.")
        self._check(edit, text, before, attempts)
        cases = _pattern_of(edit, groups).cases if groups else []
        self._last_size = edit.size
        self._seen |= {_identity(current), _identity(version)}
        targets = [cell for cell in failing if cell.case in cases]
        return Proposal(
            edit.hypothesis, version.text, targets, version.skill if edit.file else None
        )

    async def _failing(self, current: Version) -> list[Cell]:
        experiment = self._experiment
        cells = experiment.spec.named_cells or self._visible
        # A kept edit has one sample of most cases, in which a weak one may have been lucky.
        weak = [cell for cell in cells if experiment.is_failing(experiment.spec.base, cell)]
        await experiment.fill(current, weak, FEWEST_BASE_SAMPLES)
        if not any(experiment.is_failing(current, cell) for cell in cells):
            await experiment.fill(current, cells, 2)
        if failing := [cell for cell in cells if experiment.is_failing(current, cell)]:
            return failing
        is_every_case = len(cells) == len(experiment.cells)
        which = "case" if is_every_case else "case that the editor works on"
        raise NothingLeftError(f"No {which} failed in its samples, though a flaky one may yet.")

    def _diagnose(self, current: Version, failing: list[Cell]) -> list[FailureGroup]:
        """As `harness show` does. Models that pass a failing case are part of the picture."""
        if not failing:
            return []
        names = {cell.case for cell in failing}
        trials = [
            trial.model_copy(update={"model": cell.model})
            for cell in self._visible
            if cell.case in names
            for trial in self._experiment.trials(current, cell)
        ]
        cases = {name: CaseInfo(id=case.id) for name, case in self._cases.items() if name in names}
        summary = summarize(trials, cases, self._experiment.spec.state.ids)
        return diagnose(summary, current.text).groups[: editor_prompt.MOST_PATTERNS]

    def _question(
        self,
        current: Version,
        shown: dict[str, str],
        groups: list[FailureGroup],
        attempts: Sequence[Attempt],
    ) -> str:
        spec = self._experiment.spec
        hidden = [case for case in spec.suite.cases if case.name not in self._cases]
        tools = (t for case in self._cases.values() for t in spec.suite.tools_for(case) or ())
        told = [line for line in spec.state.lessons if not holdout.tells_of(line, hidden)]
        return editor_prompt.question(
            prompt=current.text,
            references=editor_prompt.reference_lines(shown),
            tools=editor_prompt.tool_lines(() if self._experiment.spec.suite.triggers else tools),
            failures=editor_prompt.failure_lines(groups, self._cases),
            lessons=lessons.curated(told),
            attempts=editor_prompt.attempt_lines(attempts),
            instructions=spec.request.instructions or "",
        )

    async def _ask(self, question: str, number: int) -> Reply:
        """Unlike core.asking.ask, this keeps a reply that was cut off: it too was paid for."""
        experiment = self._experiment
        saved = experiment.folder.editor_reply(question)
        if earlier := saved.read():
            return earlier
        system = editor_prompt.system_prompt(
            self._goal, bool(experiment.spec.suite.triggers), bool(self._editable)
        )
        max_tokens = experiment.spec.settings.max_tokens
        message = UserMessage(text=question)
        try:
            config = ChatConfig(
                system, max_tokens=max_tokens, case_name="editor", sample=number, purpose="editor"
            )
            experiment.runner.budget.record_in(experiment.folder.run.folder)
            async with self._model.chat(config) as chat:
                reply = await chat.reply([message])
            saved.write(message, reply)
        except TrialError as error:
            raise NoVerdictError(f"the editor gave no reply ({error})") from None
        finally:
            experiment.runner.raise_if_stopped()
        return reply

    def _check(self, edit: Edit, text: str, before: str, attempts: Sequence[Attempt]) -> None:
        if (
            self._experiment.spec.suite.triggers
            and not 0 < len(text.strip()) <= LONGEST_DESCRIPTION
        ):
            raise UnusableReplyError(f"A description has 1 to {LONGEST_DESCRIPTION:,} characters.")
        if holdout.quotes_a_case(text, self._experiment.cases.values(), besides=before):
            raise UnusableReplyError("It pastes in a case's own text.")
        judged = [attempt.decision.outcome for attempt in attempts if attempt.run]
        limit = max(self._last_size - 1, _ALWAYS_SMALL)
        if judged[-1:] == ["regression"] and edit.size > limit:
            raise UnusableReplyError(
                f"After a regression the next edit is smaller: at most {limit} characters "
                f"removed and added, not {edit.size}."
            )


def _identity(version: Version) -> tuple[str, str]:
    return version.text.strip(), version.skill.digest if version.skill else ""


def _pattern_of(edit: Edit, groups: list[FailureGroup]) -> FailureGroup:
    number = 1 if len(groups) == 1 else edit.pattern or 0
    if not 1 <= number <= len(groups):
        raise UnusableReplyError(f'"pattern" is not a number from 1 to {len(groups)}.')
    return groups[number - 1]
