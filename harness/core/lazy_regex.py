"""Regular expressions that cost nothing at start-up: most commands use few of them."""

import re
from typing import Any, AnyStr, cast


def lazy_regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constant. It is compiled on first use."""
    return cast("re.Pattern[AnyStr]", _LazyRegex(source, flags))


class _LazyRegex:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __reduce__(self) -> tuple[Any, ...]:
        return re.compile, (self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found
