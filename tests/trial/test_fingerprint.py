"""Resume, baselines, shards and reruns agree on what makes two trials the same."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harness import HarnessError, run
from harness.core.files import digest
from tests.loopback import Failure
from tests.tasks_suite import (
    DILIGENT_STEPS,
    TOOLS,
    case,
    diligent,
    statuses,
    write_script,
    write_suite,
)

RUN = Path("workspaces/tasks/iteration-1")


def name_model(**settings):
    entry = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    Path("pyproject.toml").write_text(f'[tool.harness.models.mine]\nmodel = "haiku"\n{entry}')


def agent_file(name, settings):
    Path(name).write_text(f"---\nname: a\n{settings}\n---\nKeep the list.")
    return name


def fails_on_task_2(request):
    return Failure(400, "prompt is too long") if request.prompt == "Task 2" else diligent(request)


@pytest.mark.parametrize(
    ("settings", "options", "named"),
    [
        ({"effort": "high"}, {}, "effort (low → high)"),
        ({"effort": "low", "thinking": "disabled"}, {}, "thinking (default → disabled)"),
        ({"effort": "low"}, {"max_tokens": 500}, "--max-tokens (16000 → 500)"),
        ({"effort": "low"}, {"max_steps": 4}, "--max-steps (25 → 4)"),
    ],
)
def test_other_settings_are_refused_and_named(serve, settings, options, named):
    server = serve(fails_on_task_2)
    name_model(effort="low")
    run(write_suite(2), models="mine")
    saved = json.loads((RUN / "mine/eval-1-c1/outputs/fingerprint.json").read_text())
    assert (saved["effort"], saved["--max-tokens"]) == ("low", "16000")

    name_model(**settings)
    server.requests.clear()
    with pytest.raises(HarnessError, match=re.escape(f"resumed: {named} changed")):
        run("skill", resume=True, **options)
    assert server.requests == []


def test_what_shapes_no_reply_may_change(serve):
    serve(fails_on_task_2)
    name_model()
    run(write_suite(2), models="mine")
    serve(diligent)
    name_model(concurrency=3, cache=False)
    assert statuses(run("skill", resume=True, timeout=30)) == ["pass", "pass"]


def test_a_trial_from_another_run_is_noticed(serve):
    serve(diligent)
    for max_steps in (5, 6):
        run(write_suite(2), models="haiku", max_steps=max_steps)
    second = RUN.with_name("iteration-2")
    shutil.copytree(RUN / "haiku/eval-1-c1", second / "haiku/eval-1-c1", dirs_exist_ok=True)
    with pytest.raises(HarnessError, match="5 → 6"):
        run("skill", resume=True)


def test_resuming_runs_an_added_case_and_follows_a_renamed_one(serve):
    server = serve(diligent)
    run(write_suite(2), models="haiku", samples=2)
    server.requests.clear()
    graded = run(write_suite([case(3), case(1, name="first")]), resume=True)
    assert (statuses(graded), graded.summary.partial) == (["pass"] * 4, False)
    assert [request.prompt for request in server.requests] == ["Task 3"] * 6


def test_a_filtered_run_takes_only_the_added_cases_that_match(serve):
    serve(diligent)
    cases = [case(n, tags=["odd"] if n % 2 else []) for n in range(1, 5)]
    run(write_suite(cases[:2]), models="haiku", filter="odd")
    for _ in range(2):
        assert run(write_suite(cases), resume=True).summary.eval_names == ["c1", "c3"]


def test_a_script_is_part_of_its_model_case_by_case():
    write_suite()
    write_script("a", {"c1": DILIGENT_STEPS})
    run("skill", models="scripted:a")
    write_script("a", {"c1": DILIGENT_STEPS, "c2": DILIGENT_STEPS})
    assert statuses(run(write_suite(2), resume=True)) == ["pass", "pass"]
    write_script("a", {"*": [{"reply": "No."}]})
    with pytest.raises(HarnessError, match="the script changed"):
        run("skill", resume=True)


@pytest.mark.slow
def test_try_takes_no_baseline_that_was_made_under_other_settings(serve, harness):
    serve(diligent)
    name_model(effort="low")
    run(write_suite(), models="mine", samples=2)
    Path("edit.md").write_text("Keep a list.")

    def baseline(*flags):
        tried = harness("try", "--prompt", "edit.md", "--models", "mine", "--json", *flags)
        return json.loads(tried.stdout)["baselines"]["mine"] if tried.stdout else tried.stderr

    assert baseline() == str(RUN)
    name_model(effort="high")
    assert "effort (low → high)" in baseline("--baseline", RUN)
    assert baseline().endswith("iteration-2")


def test_shards_under_other_settings_are_not_graded_together(serve, harness):
    serve(diligent)
    for part, effort in ((1, "low"), (2, "high")):
        name_model(effort=effort)
        run(write_suite(2), models="mine", shard=(part, 2), workspace=f"part-{part}")
    refused = harness("grade", "part-1", "part-2")
    assert (refused.returncode, "effort (low → high)" in refused.stderr) == (2, True)


def test_each_column_has_its_own_files_tools(serve):
    server = serve(lambda _: "Done.")
    suite = write_suite([case(1, expectations=["create_task NOT called"])], system="../../own.md")
    agent_file("own.md", "tools: create_task")
    files = [
        agent_file("reads.md", "tools: schedule_reminder"),
        agent_file("barred.md", "disallowedTools: mcp__tasks__schedule_reminder, create_task(x)"),
        agent_file("free.md", "color: red"),
    ]
    for prompts in ([], files[:1], files):
        assert set(statuses(run(suite, models="haiku", prompts=prompts, concurrency=1))) == {"pass"}
    creates, reminds = ([tool["name"]] for tool in TOOLS)
    offered = [request.tools for request in server.requests]
    assert offered == [creates, reminds, reminds, creates, creates + reminds]

    agent_file("reads.md", "tools: create_task")
    with pytest.raises(HarnessError, match="the tools"):
        run(suite, resume=True)


def test_try_gives_an_edit_its_own_files_tools(serve, harness):
    server = serve(lambda r: diligent(r) if len(r.tools) == 2 else "I cannot.")
    write_suite(system="../../" + agent_file("own.md", "tools: create_task"))
    edit = agent_file("edit.md", "tools: create_task, schedule_reminder")
    assert harness("try", "--prompt", edit, "--models", "haiku").returncode == 0
    assert {len(request.tools) for request in server.requests} == {1, 2}


@pytest.mark.parametrize(("effort", "offered"), [("low", {1, 2}), ("high", {1})])
@pytest.mark.slow
def test_settling_keeps_each_sides_tools_and_names_what_it_cannot_keep(
    serve, harness, effort, offered
):
    server = serve(lambda r: diligent(r) if len(r.tools) == 2 else "I cannot.")
    write_suite(system="../../own.md")
    for tools, its_effort in (("color: red", "low"), ("disallowedTools: create_task", effort)):
        agent_file("own.md", tools)
        name_model(effort=its_effort)
        run("skill", models="mine")
    sent = len(server.requests)
    done = harness("compare", RUN, RUN.parent, "--settle", "--json")
    assert done.returncode == 1
    assert ("effort (low → high)" in "".join(json.loads(done.stdout)["notes"])) == (
        effort == "high"
    )
    assert {len(request.tools) for request in server.requests[sent:]} == offered


def test_digests_that_are_on_disk_stay_valid():
    """A change to how these are made would keep every saved run from being resumed."""
    write_suite(state={"tasks": [{"id": 1}]}, now="2026-03-28T09:00:00Z")
    write_script("a", {"*": DILIGENT_STEPS})
    run("skill", models="scripted:a")
    saved = json.loads((RUN / "scripted-a/eval-1-c1/outputs/fingerprint.json").read_text())
    assert digest(saved) == "60581e096ac44de3"
