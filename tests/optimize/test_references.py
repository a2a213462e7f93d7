"""`try` and `optimize` on a skill's references, with the installed command and the real SDK."""

import json
import shutil
from pathlib import Path

import pytest

from tests.loopback import Answer
from tests.optimize.test_delivery import git
from tests.skill_suite import STYLE, write_files, write_skill

REFERENCE = Path("skill/references/style.md")
STORE = Path("workspaces/skill/.skill-files")
CASES = [
    {"name": word, "prompt": f"Case {n}.", "expectations": [f'response contains "{word}"']}
    for n, word in enumerate(("kind", "brief"))
]
NAME = "references/style.md"
BREAKING = {"file": NAME, "find": "brief", "replace": "kind"}
MENDING = {"file": NAME, "find": "Be curt.\n", "replace": "Be kind.\n"}


@pytest.fixture(autouse=True)
def skill(isolated):
    others = {"references/other.md": "Other.", "scripts/notes.txt": "Code.", "logo.png": b"\x89\0"}
    write_skill({NAME: "Be brief.\r\nBe curt.\r\n"} | others, evals=CASES)


def repeating(*edits):
    """The model repeats the reference, and the editor makes these edits in turn."""
    left = [{"hypothesis": "The style is wrong.", "pattern": 1} | edit for edit in edits]

    def respond(request):
        if not request.tools:
            return json.dumps(left.pop(0) if left else {"stop": "Done."})
        if request.step:
            return str(request.results[0])
        return Answer(calls=[("Read", {"file_path": STYLE})])

    return respond


def tried(harness, *flags):
    done = harness("try", "--json", *flags)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_an_edit_in_place_is_judged_against_the_last_run(harness, serve):
    serve(repeating())
    harness("run", "-m", "haiku", "--max-steps", 3)
    REFERENCE.write_text("Be brief.\nBe kind.\n")
    found = tried(harness)
    assert (found["decision"]["outcome"], found["baseline_trials"]) == ("keep", 0)
    assert found["change"]["files"][NAME][-2:] == ["-Be curt.", "+Be kind."]
    assert found["decision"]["fixed"][0]["before"]["passed"] == 0, "it is given the old file"


@pytest.mark.slow
def test_a_harmful_edit_in_place_and_no_edit_at_all(harness, serve):
    serve(repeating())
    assert "no full run" in harness("try").stderr
    for _ in range(2):
        harness("run", "-m", "haiku")
    assert len(list(STORE.iterdir())) == 5, "four files and their index"
    assert "nothing has changed since workspaces/skill/iteration-2" in harness("try").stderr
    REFERENCE.write_text("Be kind.")
    assert tried(harness)["decision"]["outcome"] == "regression"
    harness("run", "-m", "haiku")
    assert len(list(STORE.iterdir())) == 7
    found = tried(harness, "--baseline", "workspaces/skill/iteration-1")
    assert found["decision"]["outcome"] == "regression"


@pytest.mark.slow
def test_a_new_case_gets_a_baseline_on_the_old_files_even_when_resumed(harness, serve):
    serve(repeating())
    harness("run", "-m", "haiku")
    write_skill({NAME: "Be brief. Be kind."}, evals=[*CASES, CASES[0] | {"name": "new"}])
    assert tried(harness, "--max-total-tokens", 500)["decision"]["outcome"] == "error"
    found = tried(harness, "--resume", "--max-total-tokens", 10**8)
    assert (found["decision"]["outcome"], found["baseline_trials"]) == ("keep", 15)
    assert found["decision"]["fixed"][0]["before"]["passed"] == 0


@pytest.mark.slow
def test_kept_files_that_are_damaged_are_never_used(harness, serve):
    serve(repeating())
    harness("run", "-m", "haiku")
    REFERENCE.write_text("Be kind.")
    next(path for path in STORE.iterdir() if not path.suffix).write_text("Else.")
    assert "missing or damaged" in harness("try").stderr
    shutil.rmtree(STORE)
    assert "missing or damaged" in harness("try").stderr


@pytest.mark.slow
def test_optimize_reverts_keeps_and_applies_edits_of_a_reference(harness, serve):
    script = {"file": "scripts/notes.txt", "find": "", "replace": "x"}
    server = serve(repeating(script, BREAKING, MENDING))
    git("init", "-q", "-b", "work")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    git("add", "skill")
    git("commit", "-qm", "Start")
    before = REFERENCE.read_bytes()
    flags = ("-m", "haiku", "--editor", "sonnet", "--out", "new.md", "--commit", "--json")
    found = json.loads(harness("optimize", *flags).stdout)
    outcomes = [attempt["decision"]["outcome"] for attempt in found["attempts"]]
    assert (outcomes, found["outcome"]) == (["refused", "regression", "keep"], "improved")
    question = next(request.prompt for request in server.requests if not request.tools)
    assert question.index("Be curt.") < question.index("Other.") and "Code." not in question

    new = b"Be brief.\r\nBe kind.\r\n"
    assert (REFERENCE.read_bytes(), Path("new.md.files", NAME).read_bytes()) == (before, new)
    assert git("diff", "--name-only", "work", found["branch"]) == f"{REFERENCE}\n"
    for path in (REFERENCE, Path("skill/SKILL.md")):
        own = path.read_bytes()
        path.write_text("Mine.")
        assert "nothing was written" in harness("optimize", "--resume", "--apply").stderr
        assert path.read_text() == "Mine."
        write_files({path: own})
    done = harness("optimize", "--resume", "--apply")
    assert f"Diff of {NAME}" in done.stdout and f"Applied to {REFERENCE}" in done.stderr
    assert REFERENCE.read_bytes() == new
    assert harness("run", "-m", "haiku").returncode == 0


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.slow
def test_an_edit_of_a_script_runs_for_real_as_the_last_run_did(harness, serve):
    call = ("Bash", {"command": "python3 /mnt/skill/scripts/say.py"})
    serve(lambda request: str(request.results[0]) if request.step else Answer(calls=[call]))
    write_skill({"scripts/say.py": "print('curt')"}, evals=CASES[:1])
    harness("run", "-m", "haiku", "--allow", "python3")
    write_files({"skill/scripts/say.py": "print('kind')"})
    assert tried(harness)["decision"]["outcome"] == "keep"
