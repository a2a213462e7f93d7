"""A report that is saved among a skill's files would show a later trial the expectations."""

from pathlib import Path

import pytest

from harness.suites.loading import load_suite
from tests.skill_suite import write_skill
from tests.tasks_suite import write_script

RUN = "workspaces/skill"


@pytest.mark.slow
def test_no_report_of_ours_becomes_a_file_of_the_skill(harness):
    skill = write_skill({"data.json": '{"format": 1, "suite": "penthouse"}'})
    write_script("s", {"*": [{"reply": "x"}]})
    harness("run", skill, "-m", "scripted:s", "-n", "5")
    reports = {"audit.json": harness("audit", RUN, "--json").stdout}
    write_script("s", {"*": [{"reply": "y"}]})
    commands = {
        "all.json": ["run", "--all", "-m", "scripted:s", "--json"],
        "gate.json": ["run", skill, "--against", f"{RUN}/iteration-1", "-n", "5", "--json"],
        "gate.md": ["report", RUN, "--markdown", "-"],
        "gate.xml": ["report", RUN, "--junit", "-"],
        "page.html": ["report", RUN, "--html", "-"],
        "show.json": ["show", RUN, "--json"],
        "check.json": ["check", "--all", "--json"],
    }
    reports |= {name: harness(*words).stdout for name, words in commands.items()}
    assert all(reports.values())
    for name, text in reports.items():
        Path(skill, name).write_text(text)

    assert load_suite(skill).skill.names == ["data.json", "references/style.md"]


def test_a_report_never_replaces_a_script_in_json(harness):
    skill = write_skill({"evals/scripts/s.json": '{"*": [{"reply": "x"}]}'})
    harness("run", skill, "-m", "scripted:s")
    done = harness("report", RUN, "--baseline", skill / "evals/scripts/s.json")
    assert (done.returncode, "would be overwritten" in done.stderr) == (2, True)
