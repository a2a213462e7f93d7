"""`harness audit`: mutation testing of the assertions, on the trials that passed."""

from asyncio import Runner
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import get_args

from harness.assertions.checks.trace_view import TraceView
from harness.assertions.syntax.conditions import NONE
from harness.assertions.syntax.nodes import (
    Assertion,
    Called,
    Calls,
    Document,
    Python,
    statements_of,
)
from harness.audit.examples import DistinctTrace, RunExamples, asking
from harness.audit.fields import FieldFinder
from harness.audit.findings import Audit, CoverageGap, Fix, IdlePass, MutationKind, Unasked
from harness.audit.folder import with_only
from harness.audit.mutations import Mutation, Replay, mutations, with_calls
from harness.audit.proposer import SentenceProposer
from harness.core.suite import Case
from harness.core.text import display_path
from harness.core.trace import Trace

# Of each case. Sentences are still verified on every passing trial.
MOST_MUTATED_TRIALS = 5
_KINDS: tuple[MutationKind, ...] = get_args(MutationKind)


def audit(trials: RunExamples, track: Callable[[Sequence[Case]], Iterable[Case]] = iter) -> Audit:
    """Find what each case's assertions miss. `track` yields the cases, and may show progress."""
    labels = dict.fromkeys(one.id.label for stored in trials.by_case.values() for one in stored)
    models = trials.columns(labels)
    found = Audit(run=display_path(trials.run.folder), models=models, notes=trials.notes)
    gaps: dict[object, CoverageGap] = {}
    shared = FieldFinder(trials.suite.tools)
    with Runner() as loop:
        for case in track(trials.cases):
            fields = shared if case.tools is None else FieldFinder(case.tools)
            for gap in _CaseAudit(trials, case, fields, loop).add_to(found):
                known = gaps.setdefault((gap.tool, gap.field, gap.later_tool), gap)
                if known is not gap:
                    known.fixes += gap.fixes
    for gap in gaps.values():
        gap.kinds = [kind for kind in _KINDS if any(kind in fix.kinds for fix in gap.fixes)]
    found.gaps = sorted(gaps.values(), key=lambda g: (_KINDS.index(g.kinds[0]), -len(g.fixes)))
    found.problems = list(dict.fromkeys(found.problems))
    return found


class _CaseAudit:
    def __init__(self, trials: RunExamples, case: Case, fields: FieldFinder, loop: Runner) -> None:
        self._trials, self._case, self._fields = trials, case, fields
        self._replay = replay = Replay(trials.suite, case, loop)
        self._unasked = trials.unasked(case)
        self._good = trials.good(case, self._unasked)
        self._chosen = self._most_varied()
        assertions = trials.grader.assertions(case)
        self._asked = {one: assertions[one] for one in assertions if one not in self._unasked}
        # Replaying is the slow part, so these are asked only once the others have passed.
        on_state = [one for one, assertion in self._asked.items() if _reads_state(assertion)]
        self._replays = bool(on_state) and all(replay.reproduces(one.trace) for one in self._chosen)
        for sentence in () if self._replays else on_state:
            if not any(isinstance(one, Python) for one in statements_of(self._asked[sentence])):
                self._unasked[sentence] = "state"
                del self._asked[sentence]
        later = [sentence for sentence in on_state if sentence in self._asked]
        self._early = asking(case, [sentence for sentence in self._asked if sentence not in later])
        self._late = asking(case, later)

    def add_to(self, found: Audit) -> list[CoverageGap]:
        """Count this case in, and return its gaps."""
        name = self._case.name
        found.problems += map(str, self._trials.problems(self._case))
        for sentence, reason in self._unasked.items():
            found.unasked.append(Unasked(case=name, sentence=sentence, reason=reason))
        if idle := self._idle_pass():
            found.do_nothing.append(idle)
        if not (self._good and self._asked):
            found.skipped.append(name)
            return []
        found.cases += 1
        found.trials += sum(len(example.trials) for example in self._good)
        return self._gaps(found)

    def _gaps(self, found: Audit) -> list[CoverageGap]:
        """One for each sentence to add, however many kinds of mutation it catches."""
        gaps: dict[str, CoverageGap] = {}
        for example in self._chosen:
            view = TraceView(self._trials.suite, self._case, example.trace)
            for mutation in mutations(view, self._fields):
                trace = self._unnoticed(view, mutation)
                sentence = trace and self._catching(mutation, trace, gaps)
                found.caught += trace is None
                found.allowed += trace is not None and not sentence
                if not sentence:
                    continue
                found.missed += 1
                if sentence not in gaps:
                    gaps[sentence] = self._gap(mutation, sentence, example)
                [fix] = gaps[sentence].fixes
                fix.kinds = [kind for kind in _KINDS if kind in (*fix.kinds, mutation.kind)]
        return list(gaps.values())

    def _gap(self, mutation: Mutation, sentence: str, example: DistinctTrace) -> CoverageGap:
        trial = example.trials[0].folders[0]
        fix = Fix(case=self._case.name, sentence=sentence, damage=mutation.what, trial=trial)
        return CoverageGap(
            tool=mutation.tool, field=mutation.field, later_tool=mutation.later_tool, fixes=[fix]
        )

    def _unnoticed(self, view: TraceView, mutation: Mutation) -> Trace | None:
        """The mutated trace, if it still passes."""
        trace = with_only(view.trace, mutation.calls)
        if not self._trials.passes(self._early, trace):
            return None
        if not self._late.expectations:
            return trace
        trace = (self._replay.with_state if self._replays else with_calls)(view, mutation.calls)
        return trace if self._trials.passes(self._late, trace) else None

    def _catching(
        self, mutation: Mutation, trace: Trace, gaps: dict[str, CoverageGap]
    ) -> str | None:
        if later := mutation.later_tool:
            # Data flow implies an order, so a sentence that is proposed already may do.
            flows = [sentence for sentence, gap in gaps.items() if gap.field and gap.tool == later]
            order = self._proposer.order_of(mutation.tool, later)
            return self._first_failing([*flows, *order], trace)
        if mutation.tool not in self._proposer.tools:
            return self._first_failing(self._proposer.outcomes, trace)
        if not mutation.field:
            return self._first_failing(self._proposer.counts(mutation.tool), trace)
        # Only a sentence that names the field can tell, and some are slow to grade.
        name = mutation.field.rstrip(".*").rpartition(".")[2]
        named = [sentence for sentence in self._proposer.values(mutation.tool) if name in sentence]
        return self._first_failing(named, trace)

    def _first_failing(self, sentences: list[str], trace: Trace) -> str | None:
        verdicts = self._trials.grader.grade(asking(self._case, sentences), trace)
        return next((verdict.text for verdict in verdicts if verdict.status == "fail"), None)

    def _idle_pass(self) -> IdlePass | None:
        """Not known, and so not claimed, where some sentence could not be asked."""
        if set(self._unasked.values()) - {"state"} or not self._case.expectations:
            return None
        idle = self._replay.idle()
        if not self._trials.passes(self._case, idle):
            return None
        name, asked = self._case.name, list(self._asked.values())
        is_calling = any(example.trace.calls for example in self._good)
        counts = (
            one.times for whole in asked for one in statements_of(whole) if isinstance(one, Called)
        )
        if Called(Calls(), NONE) in asked or (NONE in counts and self._good and not is_calling):
            return IdlePass(case=name, is_right=True)
        options = list(self._call_counts()) if is_calling else []
        return IdlePass(case=name, is_right=False, sentence=self._first_failing(options, idle))

    def _call_counts(self) -> Iterator[str]:
        yield from self._proposer.outcomes
        for tool in self._proposer.tools:
            yield from self._proposer.counts(tool)
        yield from self._proposer.limits()

    @cached_property
    def _proposer(self) -> SentenceProposer:
        return SentenceProposer(self._trials, self._case, self._good, self._fields)

    def _most_varied(self) -> list[DistinctTrace]:
        """A few good trials: one of each sequence of tools, then those with other enums."""
        by_tools: dict[object, DistinctTrace] = {}
        by_values: dict[str, DistinctTrace] = {}
        for example in self._good:
            calls = example.trace.calls
            is_new = by_tools.setdefault(tuple(call.tool for call in calls), example) is example
            if is_new or len(by_values) < MOST_MUTATED_TRIALS:
                fields = [(call.tool, field) for call in calls for field in self._fields.of(call)]
                values = [(tool, f.path, f.kind == "enum" and f.value) for tool, f in fields]
                by_values.setdefault(repr(values), example)
        chosen = {id(one): one for one in (*by_tools.values(), *by_values.values())}
        return list(chosen.values())[:MOST_MUTATED_TRIALS]


def _reads_state(assertion: Assertion) -> bool:
    return any(
        isinstance(one, Python) or (isinstance(one, Document) and one.subject == "state")
        for one in statements_of(assertion)
    )
