"""Conversations sorted into the grid of a run: models by cases by samples."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from harness.core.errors import HarnessError
from harness.core.suite import Case
from harness.importers.conversation import Conversation, ImportedData

UNKNOWN_MODEL = "imported"
MIXED_MODELS = "mixed"
NO_PROMPT = "(The source does not hold the first message.)"


@dataclass(slots=True)
class Grid:
    """An import's cases, and the conversations that are their trials."""

    cases: list[Case]
    # The samples in order, by model and then by case name.
    trials: dict[str, dict[str, list[Conversation]]]

    @property
    def samples(self) -> int:
        return max(self._counts(), default=1)

    @property
    def missing(self) -> int:
        """The trials that the grid has a place for and the source lacks."""
        return len(self.trials) * len(self.cases) * self.samples - sum(self._counts())

    def _counts(self) -> list[int]:
        return [len(samples) for row in self.trials.values() for samples in row.values()]


def arrange(source: ImportedData, model: str | None) -> Grid:
    """Give each conversation a model and a case, making cases for those that have none."""
    conversations = source.conversations
    # One that cannot be read may not get as far as its model's name.
    usual = Counter(one.model for one in conversations if not one.fault).most_common(1)
    for one in conversations:
        if one.fault and usual and one.model is None:
            one.model = usual[0][0]
    labels = [model or one.model or UNKNOWN_MODEL for one in conversations]
    cases = _own_cases(source)
    if not cases and not _is_even(labels, _case_keys(conversations, labels)):
        # Models that were asked different things cannot stand side by side.
        labels = [MIXED_MODELS] * len(labels)

    loose = [(one, label) for one, label in zip(conversations, labels, strict=True) if not one.case]
    groups: dict[Hashable, list[Conversation]] = {}
    keys = _case_keys([one for one, _ in loose], [label for _, label in loose])
    for key, (conversation, _) in zip(keys, loose, strict=True):
        groups.setdefault(key, []).append(conversation)
    last_id = max((case.id for case in cases.values() if isinstance(case.id, int)), default=0)
    for number, group in enumerate(groups.values(), last_id + 1):
        case = cases[f"eval-{number}"] = _case_from(number, group)
        for conversation in group:
            conversation.case = case

    trials: dict[str, dict[str, list[Conversation]]] = {label: {} for label in labels}
    for one, label in sorted(zip(conversations, labels, strict=True), key=lambda p: p[0].order):
        assert one.case
        trials[label].setdefault(one.case.name, []).append(one)
    for case in cases.values():
        case.prompt = case.prompt or NO_PROMPT
    return Grid(list(cases.values()), trials)


def _own_cases(source: ImportedData) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for case in [*source.cases, *(one.case for one in source.conversations if one.case)]:
        known = cases.setdefault(case.name, case)
        # A trial that crashed early may not know its case's message.
        if not known.prompt:
            cases[case.name] = case
        elif case.prompt and case != known:
            raise HarnessError(
                f"two different cases are named {case.name}.",
                mend="Import their files one at a time, or rename one.",
            )
    return cases


def _case_keys(conversations: list[Conversation], labels: list[str]) -> list[Hashable]:
    """Conversations with the same user messages are samples of a case, where that leaves no gap."""
    asked: list[Hashable] = [
        tuple(text.strip() for text in one.user_texts) or id(one) for one in conversations
    ]
    if _is_even(labels, asked):
        return asked
    repeats: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for label, messages in zip(labels, asked, strict=True):
        repeats[label, messages] += 1
        keys.append((messages, repeats[label, messages]))
    return keys


def _is_even(labels: list[str], keys: list[Hashable]) -> bool:
    counts = Counter(zip(labels, keys, strict=True))
    return len(counts) == len(set(labels)) * len(set(keys)) and len(set(counts.values())) <= 1


def _case_from(number: int, conversations: list[Conversation]) -> Case:
    prompt, *turns = conversations[0].user_texts or [""]
    tools = {name: tool for one in conversations for name, tool in one.tools.items()}
    declared = list(tools.values()) or None
    return Case(id=number, name=f"eval-{number}", prompt=prompt, turns=turns, tools=declared)
