"""Import only those parts of Anthropic's SDK that are used, which halves the time.

`import anthropic` runs 4,000 modules, nearly all of them types that we never touch, because each
package's `__init__` re-exports everything below it. Here such an `__init__` is not run. A name that
is asked of the package is imported from where the `__init__` would have taken it, as with PEP 810's
lazy imports; any other name runs the `__init__` after all. Two functions that most runs never call
are imported only when they are, as they bring in hundreds of those types.
"""

import ast
import os
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# Their `__init__` files do nothing but re-export, and set up the log that ANTHROPIC_LOG asks for.
# Of httpcore2, which is below the SDK, a run on aiohttp needs one function.
_PACKAGES = re.compile(r"httpcore2|anthropic(\.resources|\.lib\._tracing|\.types(\..+)?)?")
_DEFERRED = {
    "anthropic._error_classes": "make_status_error",
    "anthropic.lib._tracing": "finish_api_call_span",
}


def import_sdk_lazily() -> None:
    """For the `harness` command only: a library leaves its caller's imports alone."""
    if "ANTHROPIC_LOG" not in os.environ:
        sys.meta_path.insert(0, _LazyFinder())


class _LazyFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_deferred = name in _DEFERRED
        spec = (
            PathFinder.find_spec(name, path) if is_deferred or _PACKAGES.fullmatch(name) else None
        )
        is_lazy = spec and (is_deferred or spec.submodule_search_locations)
        if spec and is_lazy and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _LazyLoader(name, spec.loader.path)
        return spec


class _LazyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        is_package = hasattr(module, "__path__")

        def load(name: str) -> Any:
            if name in vars(module):
                return vars(module)[name]
            if is_package and name in self._origins:
                source, original = self._origins[name]
                value = getattr(import_module(source, self.name), original)
                setattr(module, name, value)
                return value
            if is_package and find_spec(f"{self.name}.{name}"):
                return import_module(f"{self.name}.{name}")
            del module.__getattr__
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        def get(name: str) -> Any:
            if name == _DEFERRED.get(self.name):
                return lambda *args, **options: load(name)(*args, **options)
            # Every `from … import` asks for this.
            if name == "__path__":
                raise AttributeError(name)
            return load(name)

        module.__getattr__ = get  # type: ignore[method-assign]

    @cached_property
    def _origins(self) -> dict[str, tuple[str, str]]:
        """For each name that the `__init__` imports: from which module, and by which name."""
        return {
            alias.asname or alias.name: ("." * node.level + node.module, alias.name)
            for node in ast.parse(self.get_data(self.path)).body
            if isinstance(node, ast.ImportFrom) and node.module
            for alias in node.names
        }
