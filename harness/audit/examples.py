"""A run's trials by case, and which of them are good examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from harness.assertions.grader import Grader
from harness.assertions.syntax.nodes import Python, without_turn
from harness.audit.findings import Reason
from harness.config.settings import Settings
from harness.core.results import ModelIdentity
from harness.core.suite import Case, Problem
from harness.core.trace import Trace, UserMessage
from harness.results.discovery import Inventory, StoredTrial
from harness.results.inputs import GradingInputs
from harness.storage.workspace import Run


@dataclass(slots=True)
class DistinctTrace:
    """A trace, and the trials that went just that way."""

    trace: Trace
    trials: list[StoredTrial]


class RunExamples:
    """Reads a run and writes nothing. Sentences are asked again, so edits count at once."""

    def __init__(self, run: Path, evals: Path | None, settings: Settings) -> None:
        self.run = Run.locate(run)
        inputs = GradingInputs([self.run], settings, evals)
        self._manifest, self.origin = inputs.manifest.result(), inputs.origin.result()
        self.suite = self.origin.suite
        inventory = self._inventory = Inventory(inputs)
        self.cases = inventory.cases
        self.notes = [
            *filter(None, [self.origin.note]),
            *inputs.edit_notes.result(),
            *inventory.notes,
        ]
        self.by_case: defaultdict[str, list[StoredTrial]] = defaultdict(list)
        for trial in inventory.trials(inventory.choose(settings.models)):
            self.by_case[trial.case.name].append(trial)

        # Where no tools are declared, the logs tell which names are tools: read those first.
        self._read_ahead = {
            case.name: self._read(case) for case in self.cases if self.suite.tools_for(case) is None
        }
        examples = chain.from_iterable(self._read_ahead.values())
        logged = {call.tool for example in examples for call in example.trace.calls}
        self.grader = Grader(self.suite, logged_tools=logged, judge_prose=True)

    def columns(self, labels: Iterable[str]) -> dict[str, ModelIdentity]:
        known = {c.label: c.info for c in self._manifest.columns} if self._manifest else {}
        return {label: known.get(label) or ModelIdentity() for label in labels}

    def problems(self, case: Case) -> list[Problem]:
        return [*self._loading_problems.get(case.name, ()), *self.grader.problems(case)]

    def unasked(self, case: Case) -> dict[str, Reason]:
        """The sentences that cannot be put to a trace here, each with the reason."""
        found: dict[str, Reason] = {}
        rubrics, assertions = self.grader.rubrics(case), self.grader.assertions(case)
        for sentence in case.expectations:
            if sentence in rubrics:
                found[sentence] = "judge"
            elif sentence not in assertions:
                found[sentence] = "problem"
            elif not self.suite.may_run_code and isinstance(
                without_turn(assertions[sentence]), Python
            ):
                found[sentence] = "python"
        return found

    def good(self, case: Case, unasked: Iterable[str]) -> list[DistinctTrace]:
        """Those that ran to their end, pass all that can be asked, and failed before no judge."""
        examples = self._read_ahead.get(case.name) or self._read(case)
        skipped = set(unasked)
        asked = asking(case, [one for one in case.expectations if one not in skipped])
        for example in examples if skipped else ():
            failed = self._saved_failures
            example.trials = [t for t in example.trials if skipped.isdisjoint(failed.get(t.id, ()))]
        return [one for one in examples if one.trials and self.passes(asked, one.trace)]

    def passes(self, case: Case, trace: Trace) -> bool:
        return all(verdict.status == "pass" for verdict in self.grader.grade(case, trace))

    def _read(self, case: Case) -> list[DistinctTrace]:
        examples: dict[object, DistinctTrace] = {}
        for trial in self.by_case[case.name]:
            trace = self._inventory.read(trial)
            if trace.ending.outcome == "completed":
                examples.setdefault(_identity(trace), DistinctTrace(trace, [])).trials.append(trial)
        return list(examples.values())

    @cached_property
    def _loading_problems(self) -> dict[str | None, list[Problem]]:
        by_case = defaultdict(list)
        for problem in self.suite.problems:
            if problem.severity == "error":
                by_case[problem.case].append(problem)
        return by_case

    @cached_property
    def _saved_failures(self) -> dict[tuple[str, str, int], set[str]]:
        summary = self.run.read_summary()
        return {
            (t.model, t.case, t.sample): {v.text for v in t.verdicts if v.status == "fail"}
            for t in (summary.trials if summary else ())
        }


def asking(case: Case, sentences: Sequence[str]) -> Case:
    """A copy of the case with only these sentences as its assertions."""
    return case.model_copy(update={"expectations": list(sentences)})


def _identity(trace: Trace) -> object:
    """All that a sentence can see: no timestamps, token counts or request ids."""
    calls = [
        (c.tool, c.params, c.result, c.error, c.is_answered, c.invalid, c.turn, c.step)
        for c in trace.calls
    ]
    said = [(isinstance(one, UserMessage), getattr(one, "text", "")) for one in trace.messages]
    return trace.prompt, repr((calls, said, trace.response, trace.state))
