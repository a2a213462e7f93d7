"""Skills' suites as people write them."""

import json
from pathlib import Path

import pytest

from harness.cluster.bundle import pack, unpack
from harness.core.errors import HarnessError
from harness.mocking.folder.environment import skill_files
from harness.storage.manifest import Column, Manifest
from harness.suites.loading import load_suite
from harness.suites.skills import skill_problems
from harness.trial.fingerprint import Fingerprints
from tests.skill_suite import STYLE, Played, inline, write_files, write_skill

CASE = {"prompt": "Go.", "expectations": ['response contains "x"']}


def test_other_spellings():
    case = {"question": "Q", "ground_truth": "G", "expected_behavior": ["B"], "expected_skill": "s"}
    suite = load_suite(
        write_skill(evals=None, cases=[case | {"expected_script": "x", "command": 1}])
    )
    [case] = suite.cases
    assert (case.prompt, case.expected_output, case.expected_skill) == ("Q", "G", "s")
    assert case.expectations == ["B"]
    assert [problem.severity for problem in suite.problems] == ["note", "note"]


@pytest.mark.parametrize("cases", ["testing/pdf/evals/evals.json", "evals/pdf/evals.json"])
@pytest.mark.parametrize("home", ["skills/pdf", ".claude/skills/pdf", "plugins/p/renamed"])
def test_a_skill_is_found_by_its_name(cases, home):
    suite = {"builtin_tools": "Read", "evals": [CASE | {"files": ["in.txt"]}]}
    files = {cases: json.dumps(suite), Path(cases).with_name("in.txt"): "x", f"{home}/a.md": "A"}
    files |= {f"{home}/SKILL.md": "---\nname: pdf\n---\nRight.", "skills/doc/SKILL.md": "Wrong."}
    write_files(files)
    suite = load_suite(Path(cases))
    assert (suite.prompt, suite.skill.names, suite.problems) == ("Right.", ["a.md"], [])
    assert suite.cases[0].workdir["in.txt"].text == "x"


def test_a_skill_that_is_missing_or_ambiguous():
    write_files({"evals/pdf/evals.json": json.dumps([CASE])})
    [problem] = skill_problems(load_suite(Path("evals/pdf")))
    assert problem.what.startswith("there is no SKILL.md for the skill pdf")
    write_files({"a/pdf/SKILL.md": "A", "b/pdf/SKILL.md": "B"})
    with pytest.raises(HarnessError, match="several skills are called pdf"):
        load_suite(Path("evals/pdf"))


def test_a_plugins_skill_is_found_outside_a_repository():
    suite = {"skill_name": "pdf", "evals": [{"prompt": "Go.", "expectations": ["a.md exists"]}]}
    write_files({"kit/skills/pdf/SKILL.md": "Fill it.", "kit/evals/evals.json": json.dumps(suite)})
    assert load_suite(Path("kit")).prompt == "Fill it."


def test_inputs_are_files_folders_binary_files_or_text():
    files = {"evals/repo/.gitignore": "x", "evals/repo/src/a.py": "y", "evals/a.png": b"\x89\0"}
    listed = ["repo", "evals/a.png", {"path": "../n.md", "content": "z"}]
    [case] = load_suite(write_skill(files, {"files": listed})).cases
    assert {name: file.data for name, file in case.workdir.items()} == {
        "repo/.gitignore": b"x",
        "repo/src/a.py": b"y",
        "evals/a.png": b"\x89\0",
        "n.md": b"z",
    }


@pytest.mark.parametrize("name", ["evals.json", "evals", "..", "link"])
def test_an_input_may_not_hold_the_cases(name):
    skill = write_skill(case={"files": [name]})
    (skill / "link").symlink_to("evals/evals.json")
    suite = load_suite(skill)
    assert "what is expected of it" in suite.problems[0].what
    assert suite.cases[0].workdir == {}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"builtin_tools": ["Reed"]}, "Did you mean Read"),
        ({"builtin_tools": [], "commands": {"gh": {"returns": 1}}}, "no shell to run them in"),
        ({"tools": [{"name": "Read"}]}, "Read is the name of two things"),
        ({"commands": {"gh pr": {"returns": 1}}}, "not the name of a program"),
        ({"commands": {"gh": {"when": "x"}}}, "no action"),
        ({"commands": {"gh": {"returns": 1, "exit_code": 2}}}, "returns means success"),
        ({"cases": [CASE]}, "both evals and cases"),
    ],
)
def test_mistakes_are_explained(keys, said):
    with pytest.raises(HarnessError, match=said):
        load_suite(write_skill(**keys))


def test_built_in_tools_stand_beside_declared_ones():
    tools = [{"name": "ping", "mock": {"returns": "pong"}}]
    played = Played(write_skill(tools=tools, builtin_tools=["Read"]))
    assert (played("ping").result, played("Read", file_path=STYLE).error) == ("pong", None)
    assert played.bash("ls").invalid


def test_the_prompt_under_test_is_the_only_skill_md():
    write_files({"variant.md": "A variant."})
    suite = load_suite(write_skill(), prompt=Path("variant.md"))
    assert skill_files(suite)["/mnt/skill/SKILL.md"].text == "---\nname: skill\n---\nA variant."


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"files": {"references/style.md": "Other."}}, "skill's files"),
        ({"files": {"evals/a.png": b"\xff2"}}, "working folder"),
        ({"commands": {"gh": {"returns": 2}}}, "mocks"),
        ({"builtin_tools": ["Bash"]}, "tools"),
        ({"files": {"evals/notes.md": "x"}}, None),
    ],
)
def test_the_fingerprint_covers_the_folder(change, part):
    def fingerprint(files=None, **keys):
        keys = {"commands": {"gh": {"returns": 1}}} | keys
        skill = write_skill({"evals/a.png": b"\xff1"} | (files or {}), {"files": "a.png"}, **keys)
        saved = Manifest.of(load_suite(skill), [Column(label="m", model="m")]).model_dump_json()
        return Fingerprints(Manifest.model_validate_json(saved)).of("m", "c")

    assert list(fingerprint().differences(fingerprint(**change))) == ([part] if part else [])


def test_a_bundle_carries_the_skill(tmp_path):
    _, bundle = pack(load_suite(write_skill(case=inline(a="x"))))
    Path("skill").rename("gone")
    suite = unpack(bundle, tmp_path / "worker")
    assert skill_files(suite)[STYLE].text.startswith("Be brief.")
    assert suite.cases[0].workdir["a"].text == "x"
