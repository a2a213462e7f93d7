"""What the command leaves out at start-up is still there when it is needed."""

import pickle
import re
import subprocess
import sys

from harness.core.lazy_regex import lazy_regex


def test_a_lazy_regex_acts_as_a_compiled_one():
    lazy = lazy_regex("a+", re.IGNORECASE)
    assert lazy.sub("-", "bAab") == "b-b"
    assert pickle.loads(pickle.dumps(lazy)) == re.compile("a+", re.IGNORECASE)


def test_pydantics_plugin_loader_is_imported_only_if_more_is_asked_of_it():
    code = """
import sys
from harness.core.imports import skip_pydantic_plugins
skip_pydantic_plugins()
from pydantic import TypeAdapter
print(TypeAdapter(int).validate_python("1"), "importlib.metadata" in sys.modules)
from pydantic.plugin._loader import PYDANTIC_ENTRY_POINT_GROUP
print(PYDANTIC_ENTRY_POINT_GROUP)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.split() == ["1", "False", "pydantic"], done.stderr
