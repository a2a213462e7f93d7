"""Columns whose skills differ: --without-skill, and edited copies."""

import json
import shutil
from pathlib import Path

import pytest

from tests.loopback import Answer
from tests.skill_suite import STYLE, write_files, write_skill

CASES = [
    {"prompt": f"Say {n}.", "expectations": ['response contains "kind"', "Read was called"]}
    for n in range(8)
]


def repeat_the_reference(request):
    if request.step:
        return str(request.results[0])
    return Answer(calls=[("Read", {"file_path": STYLE})])


@pytest.mark.slow
def test_the_control_has_no_skill_and_decides_nothing(harness, serve):
    server = serve(repeat_the_reference)
    write_skill(evals=CASES)
    done = harness("run", "skill", "-m", "haiku", "--without-skill")
    assert done.returncode == 0, done.stdout + done.stderr
    said = " ".join(done.stdout.split())
    assert "With the skill, haiku gains 100 points on 8 cases." in said
    assert "true effect on haiku is probably +35" in said
    assert "It meets 16/16 assertions, against 8/16." in said
    assert "Failures" not in said and "note:" not in said + done.stderr
    assert sum("/mnt/skill" not in request.system for request in server.requests) == 16

    assert json.loads(harness("show", "workspaces/skill", "--json").stdout)["groups"] == []
    harness("report", "workspaces/skill", "--junit", "report.xml")
    assert "<failure" not in Path("report.xml").read_text()
    resumed = harness("run", "skill", "--resume", "--json")
    [gain] = json.loads(resumed.stdout)["gains"]
    assert (gain["reference"], gain["delta"]) == ("haiku@without-skill", 1)
    assert (resumed.returncode, len(server.requests)) == (0, 32)


def test_a_failure_with_the_skill_still_fails(harness, serve):
    serve(repeat_the_reference)
    write_skill({"references/style.md": "Be curt."}, evals=CASES[:2])
    assert harness("run", "skill", "-m", "haiku", "--without-skill").returncode == 1


def copy_with(reference):
    write_skill({"references/style.md": "Be curt."}, evals=CASES[:2])
    shutil.copytree("skill", "copy")
    write_files({"copy/references/style.md": reference})


@pytest.mark.slow
def test_try_sees_an_edit_of_a_reference_alone(harness, serve):
    serve(repeat_the_reference)
    copy_with("Be kind.")
    done = harness("try", "skill", "-m", "haiku", "--prompt", "copy/SKILL.md", "--json")
    found = json.loads(done.stdout)
    assert found["decision"]["outcome"] == "keep"
    assert list(found["change"]["files"]) == ["references/style.md"]
    shutil.rmtree("copy")
    assert harness("try", "skill", "--resume").returncode == 0


def test_copies_stand_side_by_side_and_a_lone_file_keeps_the_references(harness, serve):
    serve(repeat_the_reference)
    copy_with("Be kind.")
    write_files({"lone/SKILL.md": "Read it.", "lone/private.txt": "x"})
    prompts = [w for name in ("skill", "copy", "lone") for w in ("--prompt", f"{name}/SKILL.md")]
    summary = json.loads(harness("run", "skill", "-m", "haiku", *prompts, "--json").stdout)
    assert [totals["passed"] for totals in summary["totals"].values()] == [0, 2, 0]
    assert summary["notes"] == []
    assert "private" not in Path("workspaces/skill/iteration-1/manifest.json").read_text()
