"""The words that a model is given: the system prompt and the first message."""

from pathlib import Path
from zoneinfo import ZoneInfo

from harness.core.suite import Case, Suite


def with_clock(text: str, case: Case) -> str:
    if case.now is None or "{NOW}" not in text:
        return text
    return text.replace("{NOW}", case.now.astimezone(ZoneInfo(case.timezone)).isoformat())


def expand_placeholders(text: str, suite: Suite, case: Case, outputs: str) -> str:
    if "{SKILL_DIR}" in text:
        text = text.replace("{SKILL_DIR}", str(suite.skill_dir))
    if "{OUTPUTS_DIR}" in text:
        text = text.replace("{OUTPUTS_DIR}", str(Path(outputs).absolute()))
    return with_clock(text, case)


def user_messages(suite: Suite, case: Case, outputs: str) -> list[str]:
    """The case's message with its files, then its scripted follow-ups."""
    first, *later = (
        expand_placeholders(text, suite, case, outputs) for text in (case.prompt, *case.turns)
    )
    files = (f'<file name="{name}">\n{text}\n</file>' for name, text in case.files.items())
    return ["\n\n".join([*files, first]), *later]
