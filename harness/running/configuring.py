"""Options as a command or the Python API takes them become Settings."""

from typing import Any

from pydantic import ValidationError

from harness.core.errors import HarnessError, did_you_mean
from harness.core.settings import Settings
from harness.suites.project import find_project

_COMMA_LISTS = ("models", "filter", "report_k")


def settings_from(**options: Any) -> Settings:
    """The current project's settings with these options, named as Settings' fields are."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _COMMA_LISTS:
        values = [given[name]] if isinstance(given[name], str) else given[name]
        words = [word.strip() for value in values for word in str(value).split(",")]
        given[name] = list(dict.fromkeys(filter(None, words)))
        if values and not given[name]:
            raise HarnessError("it is empty.", where=_flag(name), mend="Give a value, or omit it.")
    try:
        return Settings(project=find_project(), **given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            mend = did_you_mean(name, Settings.model_fields)
            raise HarnessError("there is no such option.", where=name, mend=mend) from None
        raise HarnessError(f"{fault['msg']}, not {fault['input']!r}.", where=_flag(name)) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
