"""How one version of a prompt differs from another."""

import re

from harness.analysis.edits import prompt_change
from harness.core.decisions import Change

# {NOW}, and the {name} and {{ name }} of other programs that fill in the same file.
_PLACEHOLDER = re.compile(r"\{\{ *[A-Za-z_][\w.]* *\}\}|\{[A-Za-z_]\w*\}")


def change_between(before: str, after: str) -> Change:
    # After the last line break there is no line to show.
    change = prompt_change(before.removesuffix("\n"), after.removesuffix("\n"))
    diff = change.diff if change else []
    return Change(characters_before=len(before), characters_after=len(after), diff=diff)


def lost_placeholders(before: str, after: str) -> list[str]:
    return [name for name in dict.fromkeys(_PLACEHOLDER.findall(before)) if name not in after]
