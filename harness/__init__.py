"""Test prompts that make models call tools. The names here load when they are first used."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.version import __version__

__all__ = [
    "AgentTrial",
    "Checked",
    "HarnessError",
    "__version__",
    "agrade",
    "arun",
    "check_calls",
    "compare",
    "grade",
    "load",
    "run",
]

if TYPE_CHECKING:
    from harness.api.own_agent import AgentTrial, Checked, check_calls
    from harness.api.runs import agrade, arun, compare, grade, load, run
    from harness.core.errors import HarnessError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        own_agent = name in ("AgentTrial", "Checked", "check_calls")
        return getattr(import_module(f"harness.api.{'own_agent' if own_agent else 'runs'}"), name)
