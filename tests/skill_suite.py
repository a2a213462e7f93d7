"""A skill on disk, and one trial of it, for the tests of the built-in tools."""

import asyncio
import json
from pathlib import Path

from harness.suites.loading import load_suite
from harness.trial.trial import Trial

ALL = ["Read", "Write", "Edit", "Glob", "Grep", "Bash"]
STYLE = "/mnt/skill/references/style.md"


def write_files(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def write_skill(files=None, case=None, **keys):
    """In the folder `skill`. A key that is None is left out."""
    case = {"name": "c", "prompt": "Go.", "expectations": ['response contains "x"'], **(case or {})}
    suite = {"builtin_tools": ALL, "evals": [case], **keys}
    own = {
        "SKILL.md": "---\nname: skill\n---\nRead {SKILL_DIR}/references/style.md.",
        "references/style.md": "Be brief.\nBe kind.\n",
        "evals/evals.json": json.dumps({k: v for k, v in suite.items() if v is not None}),
    }
    write_files(own | (files or {}), "skill")
    return Path("skill")


def inline(**files):
    return {"files": [{"path": name, "content": text} for name, text in files.items()]}


class Played:
    """Call it as `played("Read", file_path="a")`, or `played.bash("ls")`."""

    def __init__(self, folder, allow=()):
        self.suite = load_suite(folder)
        self.suite.allowed = list(allow)
        self.trial = Trial(self.suite, self.suite.cases[0])

    def __call__(self, tool, /, **params):
        return asyncio.run(self.trial.call(tool, params, 1))

    def bash(self, command):
        return self("Bash", command=command)

    @property
    def trace(self):
        return self.trial.trace(None)
