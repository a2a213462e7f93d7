"""How each tool is given the work, and how many trials it says passed."""

import json
import re
import shutil
import sys
from pathlib import Path

from benchmarks.peers import work
from benchmarks.peers.install import NODE, PROMPTFOO, PYTHON
from benchmarks.timing import HARNESS

PROGRAMS = Path(__file__).with_name("programs")


class Contender:
    """A command that is None is one that the tool does not have."""

    help = None

    def __init__(self, folder, trials):
        self.folder = folder
        self.trials = trials
        self.work = work.description(trials)
        shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)
        self.write("work.json", self.work)

    def write(self, name, value):
        (self.folder / name).write_text(json.dumps(value))

    def grade(self):
        """Called after `run`, in the same folder."""

    def passed(self, output):
        return int(re.search(r"passed: (\d+)", output)[1])


def _flag(name, value):
    return [name, value] if value else []


class Harness(Contender):
    name = "harness"
    help = (HARNESS, "--help")

    def run(self, at_once):
        sentences = [
            "create_task called once",
            "create_task assignee_id is mem-001",
            "schedule_reminder task_id comes from create_task id",
            f"schedule_reminder remind_at is within 2h of {work.DUE}",
        ]
        cases = [
            {"id": number, "prompt": prompt, "expectations": sentences}
            for number, prompt in enumerate(self.work["prompts"])
        ]
        (self.folder / "prompt.md").write_text(work.SYSTEM)
        suite = {"skill_name": "errands", "system": "prompt.md", "tools": work.TOOLS}
        self.write("evals.json", suite | {"evals": cases})
        return [HARNESS, "run", "evals.json", "--models", "haiku", *_flag("--concurrency", at_once)]

    def grade(self):
        return [HARNESS, "grade", "workspaces/errands"]

    def passed(self, output):
        [summary] = self.folder.glob("workspaces/errands/*/grading_summary.json")
        return json.loads(summary.read_text())["totals"]["haiku"]["passed"]


class Promptfoo(Contender):
    name = "promptfoo"
    help = (NODE, PROMPTFOO, "--help")

    def run(self, at_once):
        system = {"role": "system", "content": work.SYSTEM}
        self.write("chat.json", [system, {"role": "user", "content": "{{request}}"}])
        mcp = {"enabled": True, "server": {"command": str(NODE), "args": ["mocks.mjs"]}}
        provider = {"id": f"anthropic:messages:{work.MODEL}", "config": {"mcp": mcp}}
        config = {
            "prompts": ["file://chat.json"],
            "providers": [provider],
            "defaultTest": {
                "assert": self._assertions("context.providerResponse.metadata.toolCalls")
            },
            "tests": [{"vars": {"request": prompt}} for prompt in self.work["prompts"]],
        }
        self.write("promptfooconfig.json", config)
        return [NODE, PROMPTFOO, "eval", "--no-cache", *_flag("--max-concurrency", at_once)]

    def grade(self):
        def stored(prompt):
            task = {"title": prompt, "assignee_id": work.assignee(prompt)}
            reminder = {"task_id": "task-1", "remind_at": work.DUE}
            created = {"name": "create_task", "input": task, "output": '{"id": "task-1"}'}
            return json.dumps([created, {"name": "schedule_reminder", "input": reminder}])

        (self.folder / "promptfooconfig.json").unlink()
        self.write("outputs.json", [stored(prompt) for prompt in self.work["prompts"]])
        self.write("assertions.json", self._assertions("JSON.parse(output)"))
        files = ["--model-outputs", "outputs.json", "--assertions", "assertions.json"]
        return [NODE, PROMPTFOO, "eval", *files]

    def _assertions(self, calls):
        tasks = f"{calls}.filter(call => call.name === 'create_task')"
        reminders = f"{calls}.filter(call => call.name === 'schedule_reminder')"
        gap = f"Math.abs(Date.parse(call.input.remind_at) - Date.parse('{work.DUE}'))"
        checks = [
            f"{tasks}.length === 1",
            f"{tasks}.some(call => call.input.assignee_id === 'mem-001')",
            f"{reminders}.some(call => {tasks}[0].output.includes(call.input.task_id))",
            f"{reminders}.some(call => {gap} <= 7200000)",
        ]
        return [{"type": "javascript", "value": check} for check in checks]

    def passed(self, output):
        return int(re.search(r"([\d,]+) passed", output)[1].replace(",", ""))


class PydanticEvals(Contender):
    name = "pydantic-evals"

    def run(self, at_once):
        return [PYTHON, "with_pydantic_evals.py", *filter(None, [at_once])]


class Inspect(Contender):
    name = "Inspect"
    help = (PYTHON.with_name("inspect"), "--help")

    def run(self, at_once):
        options = ["--model", f"anthropic/{work.MODEL}", *_flag("--max-connections", at_once)]
        return [PYTHON.with_name("inspect"), "eval", "with_inspect.py", *options]

    def grade(self):
        [log] = self.folder.glob("logs/*.eval")
        again = ["--scorer", "with_inspect.py@four_checks", "--action", "overwrite", "--overwrite"]
        return [PYTHON.with_name("inspect"), "score", log, *again]

    def passed(self, output):
        return round(float(re.search(r"accuracy\s+([\d.]+)", output)[1]) * self.trials)


class SdkLoop(Contender):
    name = "plain SDK loop"

    def run(self, at_once):
        return [sys.executable, "sdk_loop.py", *filter(None, [at_once])]


CONTENDERS = (Harness, Promptfoo, PydanticEvals, Inspect, SdkLoop)
