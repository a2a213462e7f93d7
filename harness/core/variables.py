"""The {{name}}, {name} and ${name} that a user's own program fills into its prompt."""

import re
from collections.abc import Mapping

from harness.core.lazy_regex import lazy_regex

_NAME = r"[A-Za-z_][\w.]*"
PLACEHOLDER = lazy_regex(rf"\{{\{{ *({_NAME}) *\}}\}}|\$?\{{({_NAME})\}}")
BUILT_IN = ("NOW", "SKILL_DIR", "OUTPUTS_DIR")
_CODE = lazy_regex(r"(?ms)^ *```.*?^ *```|`[^`\n]*`")


def fill_variables(text: str, values: Mapping[str, str]) -> str:
    """The text with these values in place. Other placeholders, and those in a value, stay."""
    if not values:
        return text
    return PLACEHOLDER.sub(lambda match: values.get(match[1] or match[2], match[0]), text)


def variables_in(text: str) -> dict[str, str]:
    """Each variable's name and spelling. In code or a URL, {id} is taken for part of an example."""
    prose = re.sub(r"\S*/\{\w+\}\S*", "", _CODE.sub("", text))
    found = {match[1] or match[2]: match[0] for match in PLACEHOLDER.finditer(prose)}
    return {name: spelled for name, spelled in found.items() if spelled[1:-1] not in BUILT_IN}
