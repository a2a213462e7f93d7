"""A user's own agent, where a model would stand: how it is started, and what it is made of."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager
from hashlib import sha256
from pathlib import Path

from harness.config.project import PYTHON_AGENT, NamedModel, Project
from harness.core.errors import HarnessError
from harness.core.files import digest, relative_path, to_json
from harness.core.model import AGENT_CODE, UNSEEN, Chat, ChatConfig, ModelError, ModelInfo
from harness.core.results import OWN_AGENT, ModelIdentity
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.models.providers import ALIASES

# Each trial is a process of its own.
DEFAULT_CONCURRENCY = 8
_OPTIONS = {"model", "command", "python", "sources", "api_key_env", "concurrency", "price"}
_OPTIONS |= {"max_trial_cost", "max_trial_tokens"}
_SKIPPED = (".", "__pycache__", "node_modules", "iteration-", "workspaces")
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts")
# By a program's suffix, those of the files that it may load.
_LANGUAGES = dict.fromkeys(_SCRIPTS, _SCRIPTS) | {s: (s,) for s in (".py", ".rb", ".sh", ".php")}


class AgentProgram:
    """A user's agent as a Model that holds no chat. The runner starts it for each trial."""

    def __init__(self, label: str, project: Project, suite: Suite | None) -> None:
        options = project.models.get(label) or NamedModel()
        is_named = options.command is not None or options.python is not None
        if not is_named:
            options = options.model_copy(update={"python": label.removeprefix(PYTHON_AGENT)})
        self.label, self.options = label, options
        self._suite, self._sources = suite, options.sources
        self.table = f"[tool.harness.models.{label if is_named else to_json(label)}]"
        self._where = f"pyproject.toml, {self.table}" if label in project.models else label
        self._check(options)
        # Where it runs, and where the paths that name it start.
        self.folder = project.root if is_named else Path.cwd()
        self._root = project.root
        # The model that the agent is asked to use.
        self.model = options.model and ALIASES.get(options.model, options.model)
        self.is_python = options.python is not None
        if options.python is None:
            self.command = self._words(options.command or "")
            named = (self.folder / word for word in self.command)
            self._named = [path for path in named if os.path.isfile(path)]
        else:
            file, function = self._target(options.python)
            self.command = [
                sys.executable,
                "-P",
                "-m",
                "harness.api.agent_main",
                str(file),
                function,
            ]
            self._named = [file]
        spelled = shlex.join(self.command) if options.python is None else options.python
        self.info = ModelInfo(
            identity=ModelIdentity(id=f"{OWN_AGENT} on {self.model}" if self.model else OWN_AGENT),
            price=options.price,
            # A command line may hold a key, so only its digest is kept.
            settings={"agent": digest(spelled)},
            concurrency=options.concurrency or DEFAULT_CONCURRENCY,
            resumable=False,
        )
        self.files: list[Path] = []
        self.read_code()

    def _check(self, options: NamedModel) -> None:
        if options.command is not None and options.python is not None:
            raise HarnessError(
                "it has both command and python.", where=self._where, mend="Keep one."
            )
        if others := sorted(options.model_fields_set - _OPTIONS):
            raise HarnessError(
                f"an agent makes its own requests, so it cannot take {join_names(others)}.",
                where=self._where,
                mend="Set that in the agent.",
            )

    def _words(self, command: str | list[str]) -> list[str]:
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise HarnessError(f"command: {error}.", where=self._where) from None
        if not words:
            mend = 'Name a program: command = "node agent.js"'
            raise HarnessError("command is empty.", where=self._where, mend=mend)
        return words

    def _target(self, spelled: str) -> tuple[Path, str]:
        file, _, function = spelled.rpartition(":")
        if not (file.endswith(".py") and function.isidentifier()):
            module = f"{file.replace('.', '/')}.py"
            example = f"{module}:{function}" if (self.folder / module).is_file() else "agent.py:run"
            mend = f"Write both, as in {example}"
            raise HarnessError("this names no file and function.", where=self._where, mend=mend)
        if not (path := self.folder / file).is_file():
            raise HarnessError(f"there is no file {file}.", where=self._where)
        return path.resolve(), function

    def read_code(self) -> None:
        """Find the agent's files as they are now, and put their digest in its settings."""
        checks = (
            {self._suite.locate(one).resolve() for one in self._suite.graders}
            if self._suite
            else ()
        )
        found = {path.resolve() for path in self._own_files()}.difference(checks)
        self.files = sorted(p for p in found.union(map(Path.resolve, self._named)) if p.is_file())
        contents = [
            [relative_path(path, self._root), sha256(path.read_bytes()).hexdigest()]
            for path in self.files
        ]
        # A program outside the project, such as an interpreter, says nothing of what it will run.
        is_seen = self.is_python or found or any(p.is_relative_to(self._root) for p in self.files)
        self.info.settings = self.info.settings | {
            AGENT_CODE: digest(contents) if is_seen else UNSEEN
        }

    def _own_files(self) -> Iterator[Path]:
        if self._sources is None:
            suffixes = tuple(one for p in self._named for one in _LANGUAGES.get(p.suffix, ()))
            outside = (p.parent for p in self._named if p.suffix in _LANGUAGES)
            folders = {self._root, *(one for one in outside if not one.is_relative_to(self._root))}
            for folder in folders if suffixes else ():
                yield from (path for path in _files_in(folder) if path.name.endswith(suffixes))
        for source in self._sources or ():
            if not (path := self.folder / source).exists():
                raise HarnessError(f"sources: there is no {source}.", where=self._where)
            yield from _files_in(path) if path.is_dir() else [path]

    async def connect(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def chat(self, config: ChatConfig) -> AbstractAsyncContextManager[Chat]:
        what = (
            f"{self.label} is an agent, which can be tested but cannot judge, edit or play a user."
        )
        raise ModelError(what, "fatal", mend="Name a model for that.")


def _files_in(top: Path) -> Iterator[Path]:
    """Less what is hidden, installed, cached or recorded."""
    for folder, folders, names in os.walk(top):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(_SKIPPED)
            and not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        ]
        yield from (Path(folder, name) for name in names if not name.startswith("."))
