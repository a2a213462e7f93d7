"""What `audit`, `draft` and `check --rewrite` find. `--json` prints these."""

from typing import Any, Literal

from pydantic import Field

from harness.core.record import Record, Text, empty_list
from harness.core.results import ModelIdentity

# In the order in which gaps are told: the worst mistakes first.
MutationKind = Literal["drop", "id", "enum", "number", "time", "repeat", "reorder"]
# Why a sentence could not be put to a trace.
Reason = Literal["judge", "python", "state", "problem"]


class Fix(Record):
    """A sentence that would close a gap in one case."""

    case: Text
    # It passes on every passing trial of the case, and fails on the mutated one.
    sentence: Text
    kinds: list[MutationKind] = empty_list()
    # One thing that was done, and to which trial: its outputs folder, relative to the run.
    damage: Text
    trial: Text


class CoverageGap(Record):
    """What goes unchecked about a tool's calls, one of its fields, or the order of two tools."""

    kinds: list[MutationKind] = empty_list()
    tool: Text
    # The path into the parameters, with * for indexes; or the tool that came after `tool`.
    field: Text | None
    later_tool: Text | None
    fixes: list[Fix]


class IdlePass(Record):
    """A case that a model passes by calling nothing and saying nothing."""

    case: Text
    # The case asks for restraint, so this is as it should be.
    is_right: bool
    sentence: Text | None = None


class Unasked(Record):
    """A sentence that was not put to the mutated trials."""

    case: Text
    sentence: Text
    reason: Reason


class Audit(Record):
    """The result of `audit`."""

    format: Literal[1] = 1
    run: Text
    models: dict[str, ModelIdentity]
    # Those that were audited, and their passing trials.
    cases: int = 0
    trials: int = 0
    # Mutated trials. An allowed one got past, but no one sentence tells it from the passing ones.
    caught: int = 0
    missed: int = 0
    allowed: int = 0
    gaps: list[CoverageGap] = empty_list()
    do_nothing: list[IdlePass] = empty_list()
    # Cases with no passing trial, or no sentence that can be asked.
    skipped: list[Text] = empty_list()
    unasked: list[Unasked] = empty_list()
    problems: list[Text] = empty_list()
    notes: list[Text] = empty_list()

    @property
    def weak_cases(self) -> list[IdlePass]:
        return [idle for idle in self.do_nothing if not idle.is_right]

    @property
    def exit_code(self) -> int:
        if self.problems or not self.cases:
            return 2
        return 1 if self.gaps or self.weak_cases else 0


class Draft(Record):
    """The result of `draft`."""

    format: Literal[1] = 1
    case: Text
    # The cases file, unless only the run's snapshot is left.
    file: Text | None
    # Whose runs were good.
    models: dict[str, ModelIdentity]
    trials: int
    good_trials: int
    sentences: list[Text]
    # Left out, because the case says as much already.
    already: list[Text]
    notes: list[Text]


class Rewording(Record):
    """One prose assertion, and the sentences proposed for it."""

    where: Text
    prose: Text
    # What takes its place; empty where it is left as it is.
    sentences: list[Text] = empty_list()
    # Why proposals were not kept, or the prose was left.
    reasons: list[Text] = empty_list()

    @property
    def needs_judge(self) -> bool:
        return any(sentence.startswith("judge:") for sentence in self.sentences)


class Rewrite(Record):
    """The result of `check --rewrite`."""

    model: Text
    info: ModelIdentity
    file: Text
    rewordings: list[Rewording]
    diff: list[Text]
    cost_usd: float | None
    # Answers that an earlier call saved.
    reused: int
    applied: bool = False


class Rule(Record):
    """A sentence of the prompt, and the cases that a model says test it."""

    text: Text
    cases: list[Text] = empty_list()
    is_rule: bool = Field(default=True, exclude=True)


class NewCases(Record):
    """What `draft --new-cases --json` prints."""

    model: Text
    info: ModelIdentity
    file: Text
    asked: int
    # As they would be written in the file.
    cases: list[dict[str, Any]]
    # Why each of the other proposals was dropped.
    refused: list[Text]
    rules: list[Rule]
    diff: list[Text]
    cost_usd: float | None
    applied: bool = False
