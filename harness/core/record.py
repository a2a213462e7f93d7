"""The base of everything that is kept on disk."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from harness.core.text import escape_surrogates


class Record(BaseModel):
    """A pydantic model that costs nothing at start-up."""

    # Validators are built on first use, so a command pays only for the records that it touches.
    model_config = ConfigDict(defer_build=True)


# For text that may quote a model, which can emit half an emoji that UTF-8 cannot hold.
Text = Annotated[str, AfterValidator(escape_surrogates)]


def empty_list(**options: Any) -> Any:
    """A field that starts as an empty list."""
    # Given `list` itself, pydantic tokenizes its signature for each field, on every start.
    return Field(default_factory=lambda: [], **options)  # noqa: PIE807


def described(description: str, default: Any = None, **constraints: Any) -> Any:
    """A key of a user's file, with the text that the manual and the JSON Schemas show."""
    return Field(default, description=description, **constraints)
