"""The floor for grading: load the libraries, decode what `grade` reads, and check nothing."""

import gc
import json
import os
from importlib import import_module

gc.disable()
for library in ("typer", "pydantic.main", "pydantic.fields", "rich.console"):
    import_module(library)

paths = ["evals.json"]
for folder, _, names in os.walk("workspaces"):
    unread = ("grading_summary.json", "fingerprint.json")
    paths += [f"{folder}/{name}" for name in names if name not in unread and name[0] != "."]
for path in paths:
    with open(path, "rb", buffering=0) as file:
        data = file.read()
    for text in data.splitlines() if path.endswith(".jsonl") else [data] * path.endswith(".json"):
        json.loads(text)
os._exit(0)
