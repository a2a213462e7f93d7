"""Scripted runs, written by the real storage layer and graded by the real grader."""

from pathlib import Path

from harness.config.settings import Settings
from harness.core.results import ModelIdentity
from harness.core.suite import Case, Suite
from harness.core.trace import Ending, Reply, ToolAnswer, ToolCall, TrialId, Usage, UserMessage
from harness.results.saved_run import open_run
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Workspace
from tests import tasks_suite

HUGE = 123456789012345678901234567891
HOSTILE = (
    "</script><script>window.pwned = 1</script><img src=x onerror='window.pwned = 1'><!-- ]]> "
    "</details> `` ` [link](https://example.invalid) www.example.invalid @octocat #1 | \\| "
    "{{ 7 * 7 }} \u202egnp.exe \ud83d \x00 \x1b[31m \uffff \r\n\n# heading"
)


def task(**params):
    return ToolCall(tool="create_task", params=params, result={"id": "task-1"})


RIGHT = [task(title="Passport", assignee_id="mem-001")]
WRONG = [task(title="Passport", assignee_id="mem-002")]
BROKEN = Ending(outcome="error", reason="the API is overloaded")


def case(name, **fields):
    expectations = ["create_task was called", "create_task assignee_id is mem-001"]
    return {"name": name, "prompt": f"Please do {name}.", "expectations": expectations} | fields


def record(workspace, cases, plays, *, samples=1, prices=None, reply="Done.", **manifest):
    """`plays` gives each model's function from a case's name and a sample to calls or an ending."""
    cases = [Case(id=number, **fields) for number, fields in enumerate(cases, 1)]
    suite = Suite(name="chores", cases=cases, prompt="Call create_task, then send_note.")
    prices = prices or {}
    columns = [
        Column(label=label, model=label, info=ModelIdentity(scripted=True), price=prices.get(label))
        for label in plays
    ]
    plan = Manifest.of(suite, columns, samples=samples, **manifest)
    run = Workspace(workspace).new_run(plan)
    usage = Usage(input_tokens=1000, output_tokens=100)
    for column in columns:
        for each, sample in plan.planned():
            outputs = run.outputs(plan.trial_folder(TrialId(column.label, each.name, sample)))
            outputs.create()
            outputs.record(UserMessage(text=each.prompt))
            played = plays[column.label](each.name, sample)
            if isinstance(played, Ending):
                outputs.finish(played, None, None)
                continue
            answers = [
                one if isinstance(one, UserMessage) else ToolAnswer(id=str(at), call=one)
                for at, one in enumerate(played)
            ]
            outputs.record(*answers, Reply(text=reply, usage=usage, seconds=0.5))
            outputs.finish(Ending(), reply, None)
    return open_run(run.folder, Settings())


def mixed_run(workspace, **options):
    """Two samples a case. `good` always passes; `shaky` does what each case's name says."""
    shaky = {
        "passes": [RIGHT, RIGHT],
        "fails": [WRONG, WRONG],
        "flakes": [RIGHT, WRONG],
        "breaks": [BROKEN, BROKEN],
        "passes-and-breaks": [RIGHT, BROKEN],
        "fails-and-breaks": [WRONG, BROKEN],
        "tolerated": [RIGHT, WRONG],
    }
    cases = [case(name) for name in shaky]
    cases[-1] |= {"threshold": 0.5, "tags": ["lenient"]}
    plays = {"good": lambda *_: RIGHT, "shaky": lambda name, sample: shaky[name][sample - 1]}
    return record(workspace, cases, plays, samples=2, **options)


def hostile_run(workspace):
    calls = [
        task(assignee_id=HOSTILE, amount=HUGE, __proto__={"pwned": 1}),
        ToolCall(tool=HOSTILE, params=[HOSTILE], error=HOSTILE, invalid=True),
    ]
    name = "<b>x</b> | `a` @octocat"
    plays = {
        "constructor": lambda *_: [task(assignee_id="mem-001", amount=HUGE - 1)],
        "<i>m</i>@v2.io": lambda each, _: (
            Ending(outcome="error", reason=HOSTILE) if each == name else calls
        ),
    }
    cases = [case("__proto__", tags=["__proto__"]), case(name, expected_output="<b>bold</b>")]
    return record(workspace, cases, plays, reply=HOSTILE)


def gated_run(harness):
    """`run --against` on a script: c1 holds, c2 breaks, and c3 is unlucky in its first sample."""
    good, bad = tasks_suite.DILIGENT_STEPS, [{"reply": "No."}]
    tasks_suite.write_suite(3)
    tasks_suite.write_script("a", {"*": good})
    harness("run", "skill", "--models", "scripted:a", "--samples", 4)
    harness("report", "workspaces/tasks", "--baseline", "baseline.json")
    unlucky = {"samples": [bad, good, good, good, good]}
    tasks_suite.write_script("a", {"c1": good, "c2": bad, "c3": unlucky})
    assert harness("run", "skill", "--against", "baseline.json").returncode == 1
    return open_run(Path("workspaces/tasks"), Settings())
