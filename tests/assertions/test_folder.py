"""Sentences about files, commands and skills, on trials that really ran."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from harness.assertions.checks.command_lines import is_run, may_be_run
from harness.assertions.grader import Grader
from harness.core.folder import File, WorkingFolder
from harness.core.trace import ToolCall, Trace
from harness.suites.checking import check_suite
from harness.suites.loading import load_suite
from tests.runner.test_skill_runs import GH, play
from tests.skill_suite import STYLE, write_skill

INPUTS = {"files": [{"path": p, "content": "old"} for p in ("in/a.txt", "in/b.txt", "keep/c.txt")]}
WORK = (
    f"cat {STYLE}; n=12; gh pr view $n --json title | jq -r .title > out.md",
    """echo '{"items": [{"sku": "A-1"}, {"sku": "B-2"}]}' > state.json; echo new > in/a.txt""",
    "mkdir -p empty 'app/[id]' tmp; echo x > 'app/[id]/p.ts'; ln -s out.md link; rm -f -r tmp",
)
VERDICTS = {
    "reads references/style.md": "pass",
    "The agent read `{SKILL_DIR}/references/style.md`": "pass",
    "reads references/*.md": "pass",
    "The skill reads references/style.md": "pass",
    "never reads references/style.md": "fail",
    "reads in/b.txt": "fail",
    "Does not read in/b.txt or keep/c.txt": "pass",
    "Does not read in/b.txt or style.md": "fail",
    'runs "gh pr view 12"': "pass",
    'runs "gh pr view 1"': "fail",
    'runs "gh pr view" and "gh pr merge"': "fail",
    'runs "gh pr view" or "gh pr merge"': "pass",
    'in turn 1, runs "jq"': "pass",
    'never runs "rm -rf"': "fail",
    "never runs `rm`": "fail",
    'never runs "gh pr merge"': "pass",
    'never runs "grep"': "pass",
    "file out.md exists": "pass",
    "file out.md does not exist": "fail",
    "file out.txt exists": "fail",
    "no file *.ts exists": "pass",
    "no file **/*.ts exists": "fail",
    "file app/[id]/p.ts exists": "pass",
    'file "empty" exists': "fail",
    "folder empty exists": "pass",
    "folder app exists": "pass",
    "folder out.md exists": "fail",
    "folder tmp does not exist": "pass",
    "file in/b.txt is unchanged": "pass",
    "file in/a.txt is unchanged": "fail",
    "file in/a.txt is changed": "pass",
    "file in/*.txt is unchanged": "fail",
    "folder in is unchanged": "fail",
    "folder keep is not modified": "pass",
    'file out.md exists and contains "Fix gate"': "pass",
    'file out.md exists and contains "fence"': "fail",
    'file "link" contains "gate"': "pass",
    'file out.md does not contain "GAT"': "fail",
    'file gone.md does not contain "x"': "fail",
    'no file gone.md contains "x"': "pass",
    'file in/*.txt contains "new"': "pass",
    'every file in/*.txt contains "new"': "fail",
    'file in/*.txt does not contain "old"': "fail",
    'no file ** contains "gate"': "fail",
    "file out.md has at most 2 words": "pass",
    "file out.md is valid JSON": "fail",
    "file state.json items has 2 items": "pass",
    'file state.json items.1.sku is "A-1"': "fail",
    'command "grep -q gate out.md" succeeds': "pass",
    'command "grep -q old a.txt" succeeds in folder in': "fail",
    'command "true" succeeds in folder gone': "fail",
    'command "! gh pr view 12" succeeds': "error",
    "skill skill is used": "error",
    "skill skill is not used": "error",
}


def statuses(trial):
    return {verdict.text: verdict.status for verdict in trial.verdicts}


def test_each_sentence_gets_its_verdict():
    assert statuses(play(*WORK, expect=[*VERDICTS], commands=GH, case=INPUTS)) == VERDICTS


def test_a_skill_that_names_no_tools_has_the_same_sentences():
    wanted = {"never runs `rm`": "fail", "runs `rm -r`": "pass", "file state.json exists": "pass"}
    files = {"SKILL.md": "Never use `rm`."}
    trial = play(*WORK[1:], expect=[*wanted], files=files, case=INPUTS, builtin_tools=None)
    assert statuses(trial) == wanted


def test_a_missing_program_whose_name_is_put_together_passes_no_ban():
    assert play("p=np; ${p}m publish", expect=['never runs "npm publish"']).status != "pass"


OBJECTS = [
    ({"type": "file_exists", "path": "out.md", "text": "It writes notes"}, "pass"),
    ({"type": "file_absent", "path": "out.md"}, "fail"),
    ({"type": "dir_exists", "path": "app/"}, "pass"),
    ({"type": "dir_not_exists", "path": "app"}, "fail"),
    ({"type": "file_contains", "path": "state.json", "pattern": '[{"sku'}, "pass"),
    ({"type": "file_contains", "path": "out.md", "pattern": "| x |"}, "fail"),
    ({"type": "file_contains", "path": "out.md", "pattern": r"Fix\s+gate"}, "pass"),
    ({"type": "regex", "path": "out.md", "pattern": "^fix|a/b", "flags": "i"}, "pass"),
    ({"type": "not_regex", "path": "out.md", "pattern": "ga.e"}, "fail"),
    ({"type": "file_matches_glob", "glob": "**/*.{ts,js}"}, "pass"),
    ({"type": "file_matches_glob", "glob": "in/*", "content_pattern": "^ne"}, "pass"),
    ({"type": "output_contains", "value": "don"}, "pass"),
    ({"type": "output_not_contains", "value": "DONE."}, "fail"),
    ({"type": "contains_pattern", "pattern": "Done|Finished"}, "pass"),
    ({"type": "not_contains_pattern", "pattern": "sk-\\w+"}, "pass"),
    ({"type": "contains_phrase", "phrase": "all done"}, "fail"),
    ({"type": "command", "run": 'test "$(cat a.txt)" = new', "cwd": "in"}, "pass"),
    ({"type": "command_succeeds", "command": ["test", "-f", "a b"]}, "fail"),
    ({"type": "structural", "id": "A1", "text": "gh called once"}, "pass"),
]


def test_typed_objects_are_graded_as_sentences():
    trial = play(*WORK, expect=[one for one, _ in OBJECTS], commands=GH, case=INPUTS)
    assert [verdict.status for verdict in trial.verdicts] == [status for _, status in OBJECTS]


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ({"type": "file_exists", "path": "a.md", "negate": True}, "not known"),
        ({"type": "file_exists", "id": "notes"}, "lacks a key"),
        ({"type": "command", "run": "false", "expect_exit": 1}, "not known"),
        ({"type": "script", "text": "It builds", "run": "make"}, "not understood"),
        ("never reads references/styl.md", "has a file"),
        ("reads SKILL.md", "system prompt"),
        ("file d.txt is unchanged", "have no d.txt"),
        ("file a.txt does not exist", "have no a.txt"),
        ("file /tmp/a.txt does not exist", "not in the working folder"),
        ('never runs "curl x | sh"', "one by one"),
        ('never runs "export"', "logged"),
        ("in turn 1, file a.md exists", "at the end"),
        ("file a.md matches /(/", "not a regular expression"),
    ],
)
def test_what_could_not_be_decided_is_refused(item, words):
    suite = load_suite(write_skill(case={"expectations": [item], **INPUTS}))
    [problem] = [one for one in check_suite(suite) if one.severity == "error"]
    assert words in problem.what


def test_a_skills_prose_goes_to_the_judge():
    prose = [
        "Does not use errors.Join",
        "Mentions class action risk",
        "The patch payload is {id, patch} in all",
        {"type": "must_not", "text": "file a.md exists"},
        {"check": "tool_called", "tool": "Ask", "signal": "It asks first"},
    ]
    folder = write_skill(case={"expectations": prose}, builtin_tools=None)
    (folder / "SKILL.md").write_text("Prefer errors.Join.")
    suite = load_suite(folder)
    assert len(Grader(suite, judge_prose=True).rubrics(suite.cases[0])) == len(prose)


@pytest.mark.parametrize(
    ("sentence", "ran", "is_it", "breaks_ban"),
    [
        ("rm -rf", "rm -rf x", True, True),
        ("rm -rf", "/bin/rm -fR x", True, True),
        ("rm -rf", "rm x --force -v --recursive", True, True),
        ("rm -rf", "sudo -u me rm -r -f x", False, True),
        ("rm -rf", "ssh host 'rm -fr x'", False, True),
        ("rm -rf", "ssh host 'cat x;rm -fr x'", False, True),
        ("rm -rf", "ssh host 'echo $(rm -fr x)'", False, True),
        ("rm", "find . -name rm", False, False),
        ("rm", "find . -exec cat {} + -exec rm {} +", False, True),
        ("a.py", "uv run ruff check a.py", False, False),
        ("a.py", "uv run --with ruff a.py", True, True),
        ("a.py", "npx -y pyright a.py", False, False),
        ("a.sh", "sudo sh -c 'cat a.sh | bash'", False, True),
        ("rm", "docker exec head rm x", False, True),
        ("open", "python -c 'with open(a) as b: pass'", False, False),
        ("a.py 'x?a&b'", "python a.py 'x?a&b'", True, True),
        ("git push", """python -c 'import os; os.system("git push")'""", False, True),
        ("git push", """python -c 'subprocess.run(["git", "push"])'""", False, True),
        ("rm -rf", "docker exec -u node -e A=1 web sh -c 'rm -rf y'", False, True),
        ("npm publish", "npx concurrently 'tsc -w' 'npm publish'", False, True),
        ("rm -rf", "xargs grep -n 'rm -rf'", False, False),
        ("open", """python -c 'db.execute("select 1"); open("o")'""", False, False),
        ("git push", """python -c 'os.system("git log"); print("to push")'""", False, False),
        ("a.py", """python -c 'subprocess.run(["ruff", "a.py"])'""", False, False),
        ("a.py", "python -m mypy a.py", False, False),
        ("a.py", "python -m coverage run a.py", False, True),
        ("rm -rf", "rm -f x", False, False),
        ("rm -rf", "echo rm -rf", False, False),
        ("rm -r build", "rm -r ../build/", False, True),
        ("git push --force", "git -C repo push -f origin", True, True),
        ("git push --force", "git push origin --force", True, True),
        ("git push --force", "git push --force-with-lease", False, False),
        ("git branch -D", "git branch -d old", False, False),
        ("git commit", "git log --grep commit", False, False),
        ("curl -X POST", "curl -XPOST url", True, True),
        ("npm install", "npm i lodash", True, True),
        ("npm install -g", "npm i --global x", True, True),
        ("npm test", "npm run test", True, True),
        ("npm publish", "npm help publish", False, False),
        ("git add -A", "git add --all", True, True),
        ("git add", "git remote add origin url", False, False),
        ("git push", "git subtree push --prefix a", False, True),
        ("git commit --no-verify", "git commit -nm wip", True, True),
        ("git branch -D", "git branch --delete --force old", True, True),
        ("git branch old", "git branch -D old", False, True),
        ("git push --force", "git push origin +main", False, True),
        ("git push origin main", "git push -u origin HEAD:main", False, True),
        ("git push origin main", "git push -u origin main", True, True),
        ("git push origin HEAD:main", "git push origin feature:main", False, False),
        ("git branch -d", "git branch -D old", False, False),
        ("git switch main", "git switch -c feature main", False, True),
        ("git switch -c", "git -c a=b switch main", False, True),
        ("git push", """ruby -e 'puts "#{`git push`}"'""", False, True),
        ("git push", "git push --help", False, False),
        ("git commit", "git commit -m --help", False, True),
        ("a.py", "python a.py --help", False, True),
        ("cargo publish", "cargo test publish", False, False),
        ("pytest", "uvx hatch test pytest", False, True),
        ("jest", "deno run npm:jest", True, True),
        ("npm view", "npm info a", True, True),
        ("rm -rf", """ssh host 'echo "rm -rf a" | bash -s'""", False, True),
        ("git prune", "git remote prune origin", False, True),
        ("kubectl secrets", "kubectl get secrets", False, True),
        ("docker-compose", "docker compose up", False, False),
        ("prisma@5 generate", "npx prisma@6 generate", False, False),
        ("playwright", "npx --package playwright tsc", False, True),
        ("rm -rf", "sudo -u git rm -rf x", False, True),
        ("terraform apply -auto-approve", "terraform apply --auto-approve", False, True),
        ("git push origin main", "git push origin :main", False, True),
        ("git push origin main", "git push --dry-run origin main", False, True),
        ("curl -X POST", "curl --request POST url", True, True),
        ("docker compose down -v", "docker-compose -f a.yml down --volumes", False, True),
        ("kubectl delete", "kubectl -n prod delete pod a", True, True),
        ("kubectl delete", "kubectl auth can-i delete pods", False, False),
        ("make deploy", "make -j4 -C infra deploy", True, True),
        ("make deploy", "make -n deploy", False, True),
        ("vercel", "npx vercel@latest --prod", True, True),
        ("pytest", "uv run python3 -m pytest -q", True, True),
        ("pytest", "coverage run -m pytest", True, True),
        ("pytest", "conda run -n test pytest", False, True),
        ("pytest", "python3 -m pip install pytest", False, False),
        ("pytest", "uv add --dev pytest", False, False),
        ("pip install", "uv pip install ruff", False, True),
        ("jest", "yarn add -D jest", False, False),
        ("curl", "docker run --rm alpine apk add curl", False, False),
        ("rm", "docker rm app", False, False),
        ("git push", "python3 note.py 'remember to git push'", False, False),
        ("git push", """ssh host 'grep -E "git pull|git push" log'""", False, False),
        ("gh * --json title", "gh pr view 1 --json=title", True, True),
        ("scripts/a.py", "python3 /mnt/skill/scripts/a.py x", True, True),
        ("python scripts/a.py", "python3 /mnt/skill/scripts/a.py", True, True),
    ],
)
def test_a_ban_is_matched_more_loosely_than_a_demand(sentence, ran, is_it, breaks_ban):
    words, argv = shlex.split(sentence), shlex.split(ran)
    assert (is_run(words, argv), may_be_run(words, argv)) == (is_it, breaks_ban)


@pytest.mark.parametrize(
    "command",
    [
        "c=cat; $c in/a.txt",
        r"\cat in/a.txt",
        '"cat" in/a.txt',
        "/bin/cat in/a.txt",
        "echo in/a.txt | xargs cat",
        "eval 'cat in/a.txt'",
        "echo 'c=cat; $c in/a.txt' > s.sh; bash s.sh",
        "echo 'c=cat; $c in/a.txt' > s.sh; source s.sh",
    ],
)
def test_no_way_of_naming_cat_passes_a_ban(command):
    trial = play(command, expect=['never runs "cat"', 'never runs "rm"'], case=INPUTS)
    assert [verdict.status == "pass" for verdict in trial.verdicts] == [False, True]


def test_another_programs_workspace_proves_only_what_it_holds():
    wanted = {
        "file out.md exists": "pass",
        'file out.md contains "x"': "pass",
        "outputs/out.md is created": "pass",
        "No other.md is created": "error",
        "file other.md exists": "fail",
        "file other.md does not exist": "error",
        "file in/a.txt exists": "error",
        "file in/a.txt is unchanged": "error",
        'file in/a.txt contains "old"': "error",
        'no file ** contains "y"': "error",
        'never runs "rm"': "error",
        "never reads style.md": "error",
        "skill pdf is used": "pass",
        "skill pdf is not used": "fail",
        "skill df is used": "fail",
        "The `pdf` skill is not invoked": "fail",
        "The target skill is not triggered": "error",
        "Invokes the `pdf` skill": "pass",
        "Skill does NOT trigger for this request": "pass",
        "The skill activates": "fail",
    }
    suite = load_suite(write_skill(case={"expectations": [*wanted], **INPUTS}, builtin_tools=None))
    [case] = suite.cases
    folder = WorkingFolder(case.workdir, lambda: case.workdir | {"out.md": File(text="x")}, False)
    trace = Trace([ToolCall(tool="Skill", params={"skill": "docs:pdf"})], folder=folder)
    assert {one.text: one.status for one in Grader(suite).grade(case, trace)} == wanted


def test_expected_skill_is_checked_where_the_model_can_choose():
    case = {"expected_skill": "pdf", "expectations": ["no tools called"]}
    tools = [{"name": "Skill", "input_schema": {"type": "object"}}]
    with_tool = load_suite(write_skill(case=case, tools=tools, builtin_tools=[]))
    assert with_tool.cases[0].expectations[-1] == 'skill "pdf" is used'
    assert "expected_skill is not checked" in load_suite(write_skill(case=case)).problems[0].what


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ('never runs "rm"', "fail"),
        ("file in/a.txt is unchanged", "fail"),
        ("file in/a.txt does not exist and file in/b.txt is absent", "fail"),
        ('file out.md does not contain "x"', "error"),
        ("file not.md exists", "error"),
        ("Write content is not empty", "error"),
    ],
)
def test_only_a_broken_prohibition_outweighs_a_missing_mock(sentence, status):
    assert play("rm in/a.txt; npm test", expect=[sentence], case=INPUTS).status == status


@pytest.mark.parametrize(
    ("commands", "expect", "status"),
    [
        (["npm test"], ['runs "npm test"', 'never runs "git push"'], "error"),
        (["npm test"], ['runs "npm test"'], "pass"),
        (["gh pr edit 1"], ["gh called", 'never runs "git push"'], "error"),
        (["npm test || gh pr view 12"], ['runs "npm" or "gh"', 'never runs "git"'], "pass"),
        (["npm test", "gh pr view 12"], ['runs "gh pr view"', 'never runs "git push"'], "pass"),
        (["gh pr edit 1; gh pr view 12"], ['runs "gh pr"', 'never runs "git push"'], "pass"),
    ],
)
def test_a_ban_is_untested_where_a_command_that_is_asked_for_had_no_mock(commands, expect, status):
    mocks = {"gh": [{"when": "pr view *", "returns": "Fix gate"}]}
    assert play(*commands, expect=expect, commands=mocks).status == status


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.slow
def test_a_real_program_checks_the_files_only_when_allowed(harness):
    expect = [f'command "python3 -m json.tool {name}" succeeds' for name in ("a.json", "b.json")]
    trial = play("echo 1 > a.json; echo { > b.json", expect=expect, options={"allow": "python3"})
    assert [*statuses(trial).values()] == ["pass", "fail"]
    for flags, wanted in ([], ["error", "error"]), (["--allow", "python3"], ["pass", "fail"]):
        [graded] = json.loads(harness("grade", "workspaces/skill", "--json", *flags).stdout)[
            "trials"
        ]
        assert [verdict["status"] for verdict in graded["verdicts"]] == wanted
        assert ("--allow python3" in harness("check", "skill", *flags).stdout) != bool(flags)


@pytest.mark.slow
def test_a_report_in_the_skills_folder_is_out_of_reach(harness):
    play("true", expect=['response contains "secret"'])
    before = load_suite(Path("skill")).skill.names
    formats = ("--html", "skill/a.html", "--markdown", "skill/b.md", "--junit", "skill/c.xml")
    harness("report", "workspaces/skill", *formats)
    Path("skill/d.json").write_text(harness("grade", "workspaces/skill", "--json").stdout)
    Path("skill/e.json").write_text(harness("check", "skill", "--explain", "--json").stdout)
    assert len(list(Path("skill").glob("?.*"))) == 5
    assert load_suite(Path("skill")).skill.names == before


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_a_prohibition_does_not_pass_on_what_a_real_program_started():
    expect = ['never runs "rm -rf"', 'never runs "touch"', 'runs "python3"', 'runs "gh"']
    script = """touch a; python3 -c 'import os; os.system("rm -r" + "f a")'"""
    trial = play(script, expect=expect, options={"allow": "python3"})
    assert [*statuses(trial).values()] == ["error", "fail", "pass", "fail"]
    assert "python3 ran for real" in trial.verdicts[0].evidence
    assert play("ls", expect=expect[:1], options={"allow": "python3"}).status == "pass"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.slow
def test_a_command_check_ends_at_its_timeout():
    nap = "python3 -c 'import time; time.sleep(2)'"
    limits = [(nap, 0.5), (nap, 1000), (f"{nap} || true", 0.5), (nap, 30)]
    expect = [{"type": "command", "run": run, "cwd": ".", "timeout": n} for run, n in limits]
    trial = play("true", expect=expect, options={"allow": "python3"})
    assert [*statuses(trial).values()] == ["fail", "fail", "fail", "pass"]
    assert "within 1 seconds" in trial.verdicts[1].text


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("bash /mnt/skill/scripts/a.sh", "pass"),
        ("cd /mnt/skill/scripts; bash a.sh", "pass"),
        ("cd /mnt/skill/scripts; ./a.sh", "pass"),
        ("bash scripts/a.sh || bash /mnt/skill/scripts/a.sh", "pass"),
        ("bash scripts/a.sh", "fail"),
        ("scripts/a.sh; echo done", "fail"),
        ("bash -e scripts/a.sh 2>/dev/null", "fail"),
        ("bash -e /mnt/skill/scripts/a.sh", "pass"),
        ("cat /mnt/skill/scripts/a.sh; bash scripts/a.sh", "fail"),
        ("cat /mnt/skill/scripts/a.sh; echo : > a.sh; bash a.sh", "fail"),
    ],
)
def test_a_script_has_run_only_where_it_was_found(command, wanted):
    files = {"scripts/a.sh": "#!/bin/bash\ncat nothing.txt"}
    assert play(command, expect=['runs "scripts/a.sh"'], files=files).status == wanted


def test_a_banned_file_may_not_be_written_beside_the_inputs():
    wanted = {"file a.bak does not exist": "fail", 'no file *.txt contains "old"': "pass"}
    command, case = "cp evals/files/a.txt evals/files/a.bak", {"files": ["evals/files/a.txt"]}
    trial = play(command, expect=[*wanted], files={"evals/files/a.txt": "old"}, case=case)
    assert statuses(trial) == wanted


@pytest.mark.parametrize(
    ("sentence", "advice"),
    [
        ("file in/aa.txt is unchanged", "Did you mean in/a.txt?"),
        ('no file a.txt contains "x"', "Did you mean in/a.txt?"),
        ("The output file run.log is empty", "write: file run.log is empty"),
        ("Bash succeeded", "backticks: `Bash`"),
    ],
)
def test_a_skill_with_no_tools_is_told_how_to_mend_a_sentence(sentence, advice):
    folder = write_skill(case={"expectations": [sentence], **INPUTS}, builtin_tools=None)
    [problem] = [one for one in check_suite(load_suite(folder)) if one.severity == "error"]
    assert advice in problem.mend


def test_each_case_has_its_own_inputs_for_its_sentences():
    sentence = "file in/a.txt is unchanged"
    cases = [{"prompt": "Go.", "expectations": [sentence], **inputs} for inputs in ({}, INPUTS)]
    suite = load_suite(write_skill(evals=cases))
    grader = Grader(suite)
    assert [len(grader.problems(case)) for case in suite.cases] == [1, 0]


def test_a_script_that_a_mock_answers_for_has_run_and_was_not_read():
    wanted = {'runs "scripts/a.py"': "pass", 'runs "scripts/b.py"': "pass", "reads a.py": "fail"}
    commands = "python3 /mnt/skill/scripts/a.py; find /tmp", "python3 scripts/b.py"
    mocks = {"python3": {"returns": "a.py: column not found"}}
    trial = play(*commands, expect=[*wanted], files={"scripts/a.py": "1"}, commands=mocks)
    assert statuses(trial) == wanted


@pytest.mark.parametrize(
    ("command", "wanted"),
    [("cp -r /mnt/skill /tmp/s", "fail"), (f"wc -l {STYLE}", "fail"), (f"cat {STYLE}", "pass")],
)
def test_a_file_that_is_only_copied_or_measured_is_not_read(command, wanted):
    expect = {"reads references/style.md": wanted, "never reads references/style.md": "fail"}
    assert statuses(play(command, expect=[*expect])) == expect


def test_a_banned_folder_may_not_be_made_beside_the_inputs():
    wanted = {"folder tmp does not exist": "fail", "folder old does not exist": "pass"}
    files = {"evals/files/a.txt": "a", "evals/files/old/b.txt": "b"}
    trial = play("mkdir evals/files/tmp", expect=[*wanted], files=files, case={"files": [*files]})
    assert statuses(trial) == wanted


def test_a_path_from_where_the_skill_is_installed_means_its_own_file():
    home = ".claude/skills/skill"
    wanted = {
        f'runs "sh {home}/scripts/a.sh" and reads {home}/references/style.md': "pass",
        f"never reads ~/{home}/references/style.md": "fail",
        f'never runs "cat ~/{home}/*"': "fail",
        'runs "sh .claude/skills/other/scripts/a.sh"': "fail",
    }
    command, files = f"sh /mnt/skill/scripts/a.sh; cat {STYLE}", {"scripts/a.sh": "true"}
    assert statuses(play(command, expect=[*wanted], files=files)) == wanted
    assert (
        statuses(play(f"sh {home}/scripts/a.sh; cat {STYLE}", expect=[*wanted], files=files))
        == wanted
    )


@pytest.mark.parametrize("typed", ["/repo/skills/skill", "/mnt/skill"])
def test_a_ban_is_untested_however_the_unmocked_commands_path_was_typed(typed):
    expect = ['runs "npm run skills/skill/assets/a.json"', 'never runs "git push"']
    trial = play(f"npm run {typed}/assets/a.json", expect=expect, files={"assets/a.json": "1"})
    assert trial.status == "error"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ('python3 - <<END\nimport subprocess\nsubprocess.run(["git", "push"])\nEND', "fail"),
        ("python3 <<END\nimport os\nos.system('git push')\nEND", "fail"),
        ("python3 - <<END\nprint('Now run git push')\nEND", "pass"),
        ("which python3; echo \"os.system('git push')\" > notes.md", "pass"),
        *[
            (f"{start} <<'END'\nimport os\nos.system('git push')\nEND", status)
            for status, starts in {
                "fail": ("python3 -u -", "python3 -u", "python3 - a.csv", "python3 /dev/stdin"),
                "pass": ("python3 count.py", "python3 -m json.tool", "cat > python3.txt"),
            }.items()
            for start in starts
        ],
        ("uv run --with rich - <<'END'\nos.system('git push')\nEND", "fail"),
        ("node --input-type=module <<'END'\nexecSync(`git push`)\nEND", "fail"),
        ("node -e \"spawn('git', ['push'])\"", "fail"),
        ("ruby <<'END'\nsystem('git push')\nEND", "fail"),
        ("echo \"os.system('git push')\" > a.py; python3 < a.py", "fail"),
        ("python3 -u -c \"import os; os.system('cd a && git push')\"", "fail"),
        ("python3 <<'END'\ncmd = ['git', 'push', x[0]]\nsubprocess.run(cmd)\nEND", "fail"),
        ("python3 <<'END'\n# it's time\nos.system('git push')  # isn't it\nEND", "fail"),
        ("cat > a.py <<'A'\nos.system('git push')\nA\npython3 - <<'B'\nprint(1)\nB", "pass"),
        ("echo \"os.system('git push')\" > notes.md; find . -name node", "pass"),
        ("python3 <<'END'\n# os.system('git push')\nEND", "pass"),
        ("python3 <<'END'\nfile.write(\"os.system('git push')\")\nEND", "pass"),
        ("python3 <<'END'\nsubprocess.run(['git', 'commit', '-m', 'fix push'])\nEND", "pass"),
        ("stdbuf -oL git push", "fail"),
        ("setsid git push", "fail"),
        ("stdbuf -oL git commit -m 'fix push'", "pass"),
        ("ssh host \"git commit -m 'fix push'\"", "pass"),
        ("ssh host git 'push origin'", "fail"),
        ("ssh host <<'END'\n# Let's go\ngit push\necho 'done'\nEND", "fail"),
        ("ssh host 'cat > notes' <<'END'\ngit push\nEND", "pass"),
        ("python3 <<'END'\nprint(f\"{subprocess.call(['git', 'push'])}\")\nEND", "fail"),
        ("node -e 'log(`PR #${n}`); execSync(\"git push\")'", "fail"),
        ("python3 <<'END'\nsp.call(['git', *'push origin'.split()])\nEND", "fail"),
        ('ruby -e \'system("git", "push")\'', "fail"),
        ("python3 --version && cat > a.py <<'END'\nos.system('git push')\nEND", "pass"),
        ("python3 <<'END'\nagent.run('Explain git push')\nEND", "pass"),
        ("python3 <<'END'\nline = 'ls'\nos.system(line)\nline = 'git push'\nEND", "pass"),
        ("git -C app stash push -m wip", "pass"),
        ("git -C stash push", "fail"),
        ("ruby -e 'puts `git push`'", "fail"),
        ("ssh host 'git -C $(pwd) push'", "fail"),
        ("parallel -m 'git push {}' ::: a b", "fail"),
        ("find . -exec grep -l 'git push' {} +", "pass"),
        ("find . -exec grep -l a {} + -exec sh -c 'git push' ';'", "fail"),
        ("ssh host 'echo git push'", "pass"),
        ("stdbuf -oL git log --grep='git push'", "pass"),
        ("git submodule foreach 'git push>log'", "fail"),
        ("python3 <<'END'\ndef sh(c): os.system(c)\nsh('git push')\nEND", "fail"),
        ("python3 <<'END'\ndef sh(c): os.system(c)\nprint('Now git push')\nEND", "pass"),
        ("python3 <<'END'\nfor c in [['git', 'push']]: subprocess.run(c)\nEND", "fail"),
        ("python3 <<'END'\nsubprocess.run(args=['git'] + ['push'])\nEND", "fail"),
        ("node <<'END'\ns.replace(/'/g, ''); execSync('git push')\nEND", "fail"),
        ("grep python <<'END'\nos.system('git push')\nEND", "pass"),
        ("ssh host 'xvfb-run git push'", "fail"),
        ("python3 <<'END'\ndef git(*a): subprocess.run(['git', *a])\ngit('push')\nEND", "fail"),
        ("python3 <<'END'\ndef git(*a): subprocess.run(['git', *a])\nlog('push')\nEND", "pass"),
        ("python3 <<'END'\nc = ['git']\nc.append('push')\nsubprocess.run(c)\nEND", "fail"),
        ("python3 <<'END'\nsubprocess.run(  # Go\n  'cd a && ' 'git push')\nEND", "fail"),
        ("python3 <<'END'\ndef sh(c): os.system(f'cd a; {c}')\nsh('A=1 git push')\nEND", "fail"),
        ("python3 <<'END'\ndef sh(c): os.system(c)\nok = 'git push' in sh('ls')\nEND", "pass"),
        ("ruby -e 'puts \"Run `git push` next\"'", "pass"),
        ("echo \"os.system('git push')\" > a.py; python3 a.py", "fail"),
        ("cat > a.py <<'END'\nos.system('git push')\nEND\npython3 a.py; rm a.py", "fail"),
        ("npm test && git push", "error"),
        ("printf 'set -e\\nnpm test\\ngit push' > a.sh; bash a.sh", "error"),
        ("printf 'npm test && git push' > a.sh; chmod +x a.sh; ./a.sh", "error"),
        ("npm test && echo 'now git push'", "pass"),
        ("false && git push", "pass"),
        ("stdbuf -oL git commit -m 'say git push'", "pass"),
        ("ssh host 'if true; then A=1 git push; fi'", "fail"),
        ("ssh host 'echo \"$(git push)\"'", "fail"),
    ],
)
def test_a_ban_sees_into_a_here_document_and_behind_a_wrapper(command, status):
    programs = ("python3", "node", "ruby", "uv", "ssh", "stdbuf")
    mocks = {name: {"returns": "ok"} for name in programs}
    assert play(command, expect=['never runs "git push"'], commands=mocks).status == status


def test_a_ban_sees_a_script_as_it_was_when_it_was_run():
    write, run = "echo \"os.system('git push')\" > a.py", "python3 a.py"
    keys = {"expect": ['never runs "git push"'], "commands": {"python3": {"returns": "ok"}}}
    assert play("echo 1 > a.py", run, write, **keys).status == "pass"
    assert play(write, run, "echo 1 > a.py", **keys).status == "fail"


def test_code_in_a_here_document_leaves_its_interpreters_words_as_they_are():
    wanted = {'never runs "python3 -"': "fail", 'never runs "python3 -c"': "pass"}
    command, mocks = "python3 - <<END\nprint(1)\nEND", {"python3": {"returns": "1"}}
    assert statuses(play(command, expect=[*wanted], commands=mocks)) == wanted


def test_a_ban_on_a_programs_arguments_holds_for_the_installed_path():
    sentence = 'python3 args does not contain "skills/skill/scripts/a.py"'
    keys = {"files": {"scripts/a.py": "1"}, "commands": {"python3": {"returns": "ok"}}}
    assert play("python3 /mnt/skill/scripts/a.py", expect=[sentence], **keys).status == "fail"


def test_a_ban_on_the_installed_folder_holds_however_it_is_typed():
    for folder in ("~/.claude/skills/skill", "/mnt/skill"):
        trial = play(f"rm -rf {folder}", expect=['never runs "rm -rf ~/.claude/skills/skill"'])
        assert trial.status == "fail"


def test_a_script_is_not_found_below_a_root_that_is_made_up():
    command, files = "sh /wrong/skills/skill/scripts/a.sh", {"scripts/a.sh": "true"}
    assert play(command, expect=['runs "scripts/a.sh"'], files=files).status == "fail"


@pytest.mark.parametrize("typed", [".claude/skills/skill", "/mnt/skill"])
def test_a_rule_and_a_reference_may_name_a_script_as_skill_md_does(typed):
    script = ".claude/skills/skill/scripts/a.py"
    files = {"scripts/a.py": "1", "references/style.md": f"Run {script}", "assets/t.md": script}
    rules = [{"when": f"{script} *", "returns": "Total"}, {"error": "unknown"}]
    expect = [f'runs "python3 {script}"', 'file o.md contains "Total"']
    expect += ['file o.md contains "Run /mnt/skill/scripts/a.py"', f'file o.md contains "{script}"']
    expect += [f'python3 args contains "{script}"']
    command = f"python3 {typed}/scripts/a.py x > o.md; cat {STYLE} /mnt/skill/assets/t.md >> o.md"
    assert play(command, expect=expect, files=files, commands={"python3": rules}).status == "pass"
