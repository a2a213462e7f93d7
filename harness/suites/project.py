"""The project that the current folder belongs to."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import first_fault, read_text, shown
from harness.core.settings import NamedModel, Price, Project


def find_project(start: Path | None = None) -> Project:
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and "harness" in (text := read_text(path)):
            try:
                table = tomllib.loads(text).get("tool", {}).get("harness")
                if table is not None:
                    return Project.model_validate(table).model_copy(update={"root": folder})
            except tomllib.TOMLDecodeError as error:
                raise HarnessError(f"this is not valid TOML: {error}", where=shown(path)) from None
            except ValidationError as error:
                raise _refusal(error, path) from None
    return Project(root=here)


def _refusal(error: ValidationError, path: Path) -> HarnessError:
    fault = error.errors()[0]
    mend = None
    if fault["type"] == "extra_forbidden":
        kind = (
            Project if len(fault["loc"]) == 1 else Price if "price" in fault["loc"] else NamedModel
        )
        mend = did_you_mean(str(fault["loc"][-1]), kind.model_fields.keys() - {"root"})
    return HarnessError(f"tool.harness.{first_fault(error)}.", where=shown(path), mend=mend)
