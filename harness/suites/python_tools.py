"""Tools from a Python file's functions. The file is loaded in a worker, and no tool is called."""

import inspect
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from harness.core.errors import HarnessError
from harness.workers.user_code import UserCodeError, describe_crash, load_module


def python_tools(path: Path) -> list[dict[str, Any]]:
    """The file's tools, in a tool file's spelling."""
    from harness.workers import pool
    from harness.workers.process import LOAD_SECONDS, load_error

    try:
        # The worker is given this file to load, since the user's needs its import path set first.
        return list(pool.call(_describe, Path(__file__), path, seconds=LOAD_SECONDS))
    except UserCodeError as error:
        raise load_error(path, error) from None


def _describe(_: Path, path: Path) -> list[dict[str, Any]]:
    from anthropic import beta_tool
    from anthropic.lib.tools import BetaAsyncFunctionTool, BetaFunctionTool

    module = _load(path)
    exported = getattr(module, "__all__", None)
    values = [v for name, v in vars(module).items() if exported is None or name in exported]
    tools = [one for one in values if isinstance(one, BetaFunctionTool | BetaAsyncFunctionTool)]
    # Beside decorated functions, plain ones are helpers.
    for function in filter(inspect.isfunction, values) if exported or not tools else ():
        name = function.__name__
        is_public = function.__module__ == module.__name__ and name.isidentifier()
        if exported or (is_public and name != "main" and not name.startswith("_")):
            mend = "If it is no tool, start its name with _, or list the tools in __all__."
            for argument in inspect.signature(function).parameters.values():
                if argument.annotation is argument.empty:
                    what = f"the argument {argument.name} of {name} has no type."
                    raise HarnessError(what, where=path, mend=f"Give it one. {mend}")
            try:
                tools.append(beta_tool(function))
            except Exception as error:
                what = f"the arguments of {name} have no JSON Schema: {str(error).split('. ')[0]}."
                raise HarnessError(what, where=path, mend=mend) from None
    if not tools:
        mend = "Write each as a function with typed arguments and a docstring."
        raise HarnessError("it holds no tools.", where=path, mend=mend)
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.input_schema,
            "output_schema": _output_schema(tool.func),
        }
        for tool in {id(tool): tool for tool in tools}.values()
    ]


def _load(path: Path) -> ModuleType:
    """As the user's program would: with its neighbours importable, and as part of its package."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    before = list(sys.path)
    sys.path[:0] = [str(root), str(Path.cwd())]
    try:
        if root == path.parent:
            return load_module(path)
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        sys.modules.pop(name, None)
        return import_module(name)
    except HarnessError:
        raise
    except BaseException as error:
        raise HarnessError(
            f"the file failed to load: {describe_crash(error)}", where=path
        ) from None
    finally:
        sys.path[:] = before


def _output_schema(function: Any) -> dict[str, Any] | None:
    """None where the return type says too little to make an answer from."""
    from pydantic import TypeAdapter

    with suppress(Exception):
        returned = get_type_hints(function, include_extras=True)["return"]
        schema = TypeAdapter(returned).json_schema(mode="serialization")
        if schema.keys() & {"properties", "items", "$defs", "enum"}:
            return schema
    return None
