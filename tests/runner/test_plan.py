from pathlib import Path

import pytest

from harness import HarnessError, grade, run
from harness.core.errors import NothingFailedError
from harness.storage.workspace import Run
from tests.tasks_suite import DILIGENT_STEPS, case, diligent, statuses, write_script, write_suite

IDLE = [{"reply": "No."}]


def test_a_typo_stops_the_run_before_any_request(serve):
    server = serve(diligent)
    suite = write_suite([case(1), case(2, expectations=["creat_task was called"])])
    with pytest.raises(HarnessError, match="create_task"):
        run(suite, models="haiku")
    assert server.requests == []
    assert not Path("workspaces").exists()
    assert statuses(run(suite, models="haiku", filter=[1])) == ["pass"]


def test_failed_reruns_only_what_failed_and_says_so():
    suite = write_suite(3)
    write_script("good", {"*": DILIGENT_STEPS})
    write_script("patchy", {"*": DILIGENT_STEPS, "c2": IDLE, "c1": DILIGENT_STEPS})
    run(suite, models="scripted:good,scripted:patchy")
    write_script("patchy", {"*": DILIGENT_STEPS, "c1": DILIGENT_STEPS})

    again = run(suite, failed=True).summary
    assert [(t.model, t.case, t.status) for t in again.trials] == [
        ("scripted:patchy", "c2", "pass")
    ]
    assert again.partial
    assert "2 other cases" in again.notes[0]
    with pytest.raises(NothingFailedError):
        run(suite, failed=True)


def test_two_prompts_stand_side_by_side(serve):
    serve(lambda request: diligent(request) if "careful" in request.system else "No.")
    Path("a.md").write_text("---\nname: a\n---\nBe careful.")
    Path("b.md").write_text("Whatever.")
    totals = run(write_suite(), models="haiku", prompts=["a.md", "b.md"]).summary.totals
    assert {label: total.passed for label, total in totals.items()} == {"haiku@a": 1, "haiku@b": 0}


def test_awkward_names_stay_in_the_workspace_and_apart(serve):
    serve(diligent, models=None)
    names = ["../../out", "a/b", "a b", "A B", "..", "é" * 300]
    cases = [case(f"../{n % 2}.{n}", name=name) for n, name in enumerate(names)]
    models = ["openai:x/y", "openai:x.y", "openai:../X y"]
    graded = run(write_suite(cases), models=models, workspace="deep/space")

    assert statuses(graded) == statuses(grade("deep/space")) == ["pass"] * 18
    logs = list(Path().rglob("tool_calls.jsonl"))
    assert len({str(log).casefold() for log in logs}) == 18
    assert all(log.parts[:3] == ("deep", "space", "iteration-1") for log in logs)


def test_a_workspace_beside_the_skill_is_used_and_nothing_is_overwritten():
    suite = write_suite()
    write_script("good", {"*": DILIGENT_STEPS})
    Path("skill-workspace/iteration-9").mkdir(parents=True)
    folders = [run(suite, models="scripted:good").run.folder.name for _ in range(2)]
    assert folders == ["iteration-10", "iteration-11"]
    assert not Path("workspaces").exists()


def test_shards_cover_the_run_once_and_a_lost_one_shows(harness):
    suite = write_suite(3)
    write_script("good", {"*": DILIGENT_STEPS})
    for part in (1, 2, 3, 4):
        shard = run(suite, models="scripted:good", samples=2, shard=(part, 4), workspace=f"s{part}")
        assert shard.summary.partial
        assert statuses(shard) == ["pass"] * (2 if part < 3 else 1)

    assert harness("grade", "s1", "s2", "s3").returncode == 3
    assert harness("grade", "s1", "s2", "s3", "s4").returncode == 0
    together = Run(Path("s1/iteration-1")).read_summary()
    assert (together.totals["scripted:good"].passed, together.partial) == (6, False)


def test_a_suites_mocks_stand_between_a_cases_and_the_tools_own():
    def titled(number, title, **keys):
        sentences = [f"state tasks.0.title is {title}", "state tasks.0.status is open"]
        return case(number, expectations=sentences, **keys)

    def rule(title):
        return {"create_task": {"create": "tasks", "set": {"title": title, "status": "open"}}}

    cases = [titled(1, "Task!"), titled(2, "Own", mocks=rule("Own"))]
    suite = write_suite(cases, mocks=rule("{{ params.title }}!"))
    write_script("good", {"*": DILIGENT_STEPS})
    assert statuses(run(suite, models="scripted:good")) == ["pass", "pass"]
    with pytest.raises(HarnessError, match="Did you mean create_task"):
        run(write_suite(mocks={"creat_task": {"returns": 1}}), models="scripted:good")
