"""What `harness draft` prints: sentences to paste and, apart from them, what they rest on."""

from pathlib import Path

from harness.audit.findings import Draft
from harness.core.files import to_json
from harness.core.text import join_names, plural
from harness.documents.reading import is_yaml
from harness.results import phrases


def pasteable(draft: Draft) -> str:
    """Items of a list, in the cases file's own syntax."""
    if is_yaml(Path(draft.file or "")):
        from harness.documents.yaml_data import one_line_scalar

        return "\n".join(f"- {one_line_scalar(sentence)}" for sentence in draft.sentences)
    return ",\n".join(map(to_json, draft.sentences))


def heading(draft: Draft) -> str:
    models = join_names([phrases.column_title(*column) for column in draft.models.items()])
    basis = (
        f"{draft.case}: {draft.good_trials:,} good of {plural(draft.trials, 'trial')} ({models})"
    )
    if not draft.sentences:
        return f"{basis}.\nThey have nothing in common that the case does not say."
    place = f" in {draft.file}" if draft.file else ""
    return f"{basis}.\nThese hold in every good one. Paste those that you mean{place}:\n"


def footnotes(draft: Draft) -> list[str]:
    left_out = f"Left out {plural(len(draft.already), 'sentence')} that the case has already."
    return [f"note: {note}" for note in ([left_out] if draft.already else []) + draft.notes]
