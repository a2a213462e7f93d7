"""Workspaces in format 1 are read as format 2. Their files change only if they are resumed."""

from pathlib import Path
from typing import Any

from harness.core.files import digest, read_text
from harness.core.suite import MockRule, Suite, ToolFilter
from harness.storage.manifest import Manifest

OLD_KEY = "memory"


def upgrade_answer(line: Any) -> Any:
    """A transcript's tool line held, in `memory`, each field of the snapshot that had changed."""
    if isinstance(line, dict) and isinstance(memory := line.pop(OLD_KEY, None), dict):
        line["changes"] = [{"op": "add", "path": f"/{k}", "value": v} for k, v in memory.items()]
    return line


def upgrade_manifest(saved: dict[str, Any], folder: Path) -> Manifest:
    """A manifest had `digests` of the whole suite, and only the tools that its prompt allowed."""
    origin = "import" if saved.get("options", {}).get("imported") else "prepare"
    digests = saved.get("digests")
    manifest = Manifest.model_validate(
        saved | {"format": 2, "origin": "run" if digests else origin}
    )
    suite = manifest.suite
    if Path(suite.prompt_file or "SKILL.md").name != "SKILL.md":
        names = {tool.name for tool in suite.declared_tools}
        suite.tool_filter = ToolFilter(allowed=tuple(sorted(names)))
    if digests and manifest.source:
        manifest.code = _code_as_run(suite, (folder / manifest.source).parent, digests)
    return manifest


def _code_as_run(suite: Suite, folder: Path, digests: dict[str, str]) -> dict[str, str]:
    """One digest covered the mocks with their code. If today's files give it, they are as run."""
    texts: dict[str, str] = {}

    def text_of(file: str) -> str:
        if file not in texts:
            texts[file] = read_text(folder / file) if (folder / file).is_file() else ""
        return texts[file]

    def with_code(rule: MockRule) -> list[Any]:
        fields = {"action", "value", "when", "on_call", "key", "sets", "timeout"}
        code = rule.action == "python" and text_of(rule.value.rpartition(":")[0])
        return [rule.model_dump(include=fields), code]

    cases = sorted(suite.cases, key=lambda case: case.name)
    tools = [tool for own in (suite.tools, *(case.tools for case in cases)) for tool in own or ()]
    rules = [tool.mock for tool in tools] + [own for case in cases for own in case.mocks.values()]
    mocks = [
        [[with_code(rule) for rule in group] for group in rules],
        [tool.output_schema for tool in tools],
        [suite.state, *([case.state, list(case.mocks)] for case in cases)],
        suite.script and text_of(suite.script),
    ]
    is_as_run = texts and digest(mocks) == digests.get("mocks")
    return {file: digest(text) for file, text in texts.items() if is_as_run}
