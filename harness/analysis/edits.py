"""What was edited between two runs: the prompt, and the assertions."""

from harness.analysis.changes import AssertionChange, PromptChange
from harness.core.results import Summary


def prompt_change(before: str | None, after: str | None) -> PromptChange | None:
    if before is None or after is None:
        return None
    from difflib import unified_diff

    diff = list(unified_diff(before.split("\n"), after.split("\n"), n=1, lineterm=""))[2:]
    return PromptChange(
        characters_before=len(before),
        characters_after=len(after),
        lines_added=sum(line.startswith("+") for line in diff),
        lines_removed=sum(line.startswith("-") for line in diff),
        diff=diff,
    )


def assertion_changes(before: Summary, after: Summary) -> list[AssertionChange]:
    """A case that has no verdicts on one side says nothing of its assertions there."""
    old, new = _assertions(before), _assertions(after)
    return [
        AssertionChange(
            case=case,
            added=[text for text in texts if text not in old[case]],
            removed=[text for text in old[case] if text not in texts],
        )
        for case, texts in new.items()
        if case in old and old[case] != texts
    ]


def _assertions(summary: Summary) -> dict[str, dict[str, None]]:
    texts: dict[str, dict[str, None]] = {}
    for trial in summary.trials:
        for verdict in trial.verdicts:
            texts.setdefault(trial.case, {})[verdict.text] = None
    return texts
