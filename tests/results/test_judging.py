"""The judge, through the command and the real SDK."""

import json
import re

import pytest

from tests.loopback import Answer
from tests.skill_suite import STYLE, write_files, write_skill

PROSE = ["The note is short", "It thanks the team", "Nothing is made up"]


def is_judge(request):
    return request.prompt.startswith("<transcript>")


def verdicts(request):
    numbers = re.findall(r"(?m)^(\d+)\. ", request.prompt)
    return json.dumps({n: {"reason": "So it is.", "verdict": "pass"} for n in numbers})


def respond(request):
    if is_judge(request):
        return verdicts(request)
    calls = [
        ("Read", {"file_path": STYLE}),
        ("Bash", {"command": "cat /mnt/skill/SKILL.md"}),
        ("Bash", {"command": "echo $((6 * 7))nd note > note.md"}),
    ]
    return "Done." if request.step else Answer(calls=calls)


@pytest.mark.slow
def test_one_request_shows_the_files_and_not_the_skill(harness, serve):
    server = serve(respond)
    write_skill(case={"expectations": PROSE})
    done = harness("run", "skill", "-m", "haiku", "--judge", "sonnet", "--max-tokens", 900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Assertions met +3/3", done.stdout)
    [asked] = filter(is_judge, server.requests)
    assert asked.body["max_tokens"] == 900
    assert "42nd note" in asked.prompt
    assert not re.search("Be brief|name: skill|Read /mnt|haiku", asked.prompt)

    write_skill(case={"expectations": [*PROSE, "It is dated"]})
    assert harness("grade", "workspaces/skill", "--judge", "sonnet").returncode == 0
    [_, again] = filter(is_judge, server.requests)
    assert again.prompt.endswith('Rubrics:\n1. "It is dated"')
    assert again.body["max_tokens"] == 900


def test_the_project_can_send_prose_to_its_judge(harness, serve):
    serve(respond)
    write_skill(case={"expectations": PROSE})
    write_files({"pyproject.toml": '[tool.harness]\njudge = "sonnet"\n'})
    assert harness("run", "skill", "-m", "haiku").returncode == 2
    write_files({"pyproject.toml": '[tool.harness]\njudge = "sonnet"\njudge_prose = true\n'})
    assert harness("run", "skill", "-m", "haiku").returncode == 0


def test_a_case_with_only_an_expected_output_is_judged_on_it(harness, serve):
    server = serve(respond)
    write_skill(case={"expectations": [], "expected_output": "A note\nof one line."})
    refused = harness("run", "skill", "-m", "haiku")
    assert (refused.returncode, server.requests) == (2, [])
    assert "only an expected_output" in refused.stderr
    assert harness("run", "skill", "-m", "haiku", "--judge", "sonnet").returncode == 0
    *trial, asked = server.requests
    assert "A note of one line." in asked.prompt
    assert not any("one line" in json.dumps(request.body) for request in trial)


def test_another_programs_files_are_judged_without_their_column(harness, serve):
    server = serve(verdicts)
    write_skill(case={"id": 1, "expectations": [*PROSE, "Bash NOT called"]})
    top = "skill-workspace/iteration-1/eval-1"
    files = {
        f"{top}/with_skill/outputs/note.md": "first note",
        f"{top}/with_skill/outputs/response.txt": f"See /x/{top}/with_skill/outputs/note.md",
        f"{top}/without_skill/outputs/note.md": "second note",
    }
    write_files(files)
    done = harness("grade", "skill-workspace", "--judge", "sonnet", "--json")
    found = [[v["status"] for v in t["verdicts"]] for t in json.loads(done.stdout)["trials"]]
    # With no log at all, nothing shows that a call was not made.
    assert found == [["pass"] * 4, ["pass"] * 3 + ["error"]]
    seen = "".join(request.prompt for request in server.requests)
    assert "first note" in seen and "second note" in seen
    assert "_skill" not in seen
