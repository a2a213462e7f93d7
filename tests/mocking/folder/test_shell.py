import gc
import subprocess
from pathlib import Path

import pytest

from harness.core.errors import MockError
from harness.mocking.folder.prelude import STREAMED, programs
from tests.skill_suite import STYLE, Played, inline, write_skill

SCRIPTS = {
    "scripts/clean.sh": '#!/bin/bash\nset -euo pipefail\nrm -rf "$1"\n',
    "scripts/outer.sh": '#!/bin/sh\n"$(dirname "$0")/../scripts/clean.sh" x 2>/dev/null\n',
    "scripts/loop.sh": 'cat "$1" | while read -r n; do\n  echo "$n" | tr 123 abc\ndone\n',
    "scripts/tool.py": "#!/usr/bin/env python3\nprint(1)\n",
}
GH = [
    {"when": "pr view *", "returns": {"title": "Fix gate", "n": "{{ params.argv[2] }}"}},
    {"when": "auth", "error": "Not logged in.", "exit_code": 4},
]


@pytest.fixture
def played():
    commands = {"gh": GH, "python3": {"returns": "ran {{ params.args }}"}}
    keys = {"commands": commands, "now": "2026-03-28T09:00:00Z", "timezone": "Europe/Paris"}
    return Played(write_skill(SCRIPTS, inline(x="1\n2\n3\n"), **keys))


@pytest.mark.parametrize(
    "command",
    [
        "P=rm; F=-rf; $P $F x",
        "{ rm -rf x; } 2>/dev/null | cat",
        "echo x | xargs rm -rf",
        "find x -maxdepth 0 -exec rm -rf {} +",
        "y=$(rm -rf x)",
        "eval 'rm -rf x'",
        "command rm -rf x",
        "/bin/rm -rf x",
        "sudo env A=1 timeout 5 rm -rf x",
        "sh -ec 'bash -c \"rm -rf x\"'",
        "echo 'rm -rf x' | bash",
        "bash /mnt/skill/scripts/clean.sh x",
        "S=/mnt/skill; $S/scripts/clean.sh x",
        "/mnt/skill/scripts/outer.sh",
        "source /mnt/skill/scripts/clean.sh x",
        "PATH=$PATH:/mnt/skill/scripts; clean.sh x",
        "printf '#!/bin/sh\\nrm -rf x' > /tmp/t; chmod +x /tmp/t; /tmp/t",
    ],
)
def test_a_command_is_logged_as_it_ran(played, command):
    assert played.bash(command).error is None
    assert [argv for _, argv in played.trace.commands].count(["rm", "-rf", "x"]) == 1
    assert played.trace.folder.changes == {"x": None}


def test_a_command_that_did_not_run_is_not_logged(played):
    played.bash("false && rm -rf x; echo 'rm -rf x' # rm -rf x")
    assert played.trace.commands == [(0, ["echo", "rm -rf x"])]


@pytest.mark.parametrize(
    "command",
    [
        f"cat {STYLE}",
        "cd /mnt/skill; head -1 ref*/s*.md",
        f'f={STYLE}; [ -s $f ] && while read l; do :; done < "$f"',
        f"echo $(<{STYLE})",
        "grep -r brief /mnt/skill/references",
        f"ln -s {STYLE} l; cat l",
        f"gh pr view 1 && sed -n 1p {STYLE}",
    ],
)
def test_a_read_is_seen_by_any_route(played, command):
    assert played.bash(command).effects.read == [STYLE]


def test_listing_is_not_reading(played):
    call = played.bash(f"ls -l {STYLE}; find /mnt/skill -name '*.md'; test -f {STYLE}")
    assert " 19 " in call.result
    assert call.effects.read == []


def test_a_mocked_program_is_logged_as_a_call_of_its_own(played):
    assert played.bash("/usr/bin/gh pr view 12 | jq -r .title").result == "Fix gate"
    assert played.bash("echo hi | gh auth").error == "Exit code 4\nNot logged in."
    _, view, _, auth = played.trace.calls
    assert (view.tool, view.via, view.params["args"]) == ("gh", "Bash", "pr view 12")
    assert (auth.params["stdin"], auth.error) == ("hi\n", "Not logged in.")
    assert played("gh", args="pr view 1").invalid
    assert played.trace.missing_programs == []


def test_a_script_is_run_by_its_own_interpreter(played):
    assert played.bash("/mnt/skill/scripts/tool.py a").result == "ran /mnt/skill/scripts/tool.py a"


def test_a_program_with_no_mock_is_noticed_even_when_silenced(played):
    played.bash("gh issue list; P=terraform; $P plan 2>/dev/null; which gh jq; command -v uv")
    assert played.trace.missing_programs == ["gh issue list", "terraform plan", "uv"]


def test_a_broken_mock_is_not_the_models_to_see():
    skill = write_skill({"h.py": "def f():\n  1/0"}, commands={"gh": {"python": "../h.py:f"}})
    with pytest.raises(MockError, match="the mock for gh failed"):
        Played(skill).bash("gh || true")


@pytest.mark.parametrize(
    "command",
    [
        "cat x | while read n; do echo $n | tr 123 abc; done",
        "cat x |\n  while IFS= read -r n; do y=$(echo $n | tr 123 abc); echo $y; done",
        "bash /mnt/skill/scripts/loop.sh x",
        "sh -c 'cat x | while read n; do echo $n | tr 123 abc; done'",
    ],
)
def test_a_loop_gets_every_line_of_its_pipe(played, command):
    assert played.bash(command).result == "a\nb\nc"
    assert played.trial.snapshot["written"] == {}


FILTERS = (
    *("cat", "cat | cat", "grep 2", "tr 1 a", "head -2", "tail -1", "sed 1d", "awk 1", "wc -l"),
    *("sort -r | uniq", "cut -c1", "tee y; cat y", "base64", "gzip | gunzip", "xargs echo"),
    *("{ cat; }", "(cat)", "{ read a; tr 2 b; }", "command grep 2", "/usr/bin/tr 1 a", "env cat"),
    *("timeout 5 grep 2", "LC_ALL=C grep 2", "sh -c 'grep 2 | cat'", "\\grep 2", "xargs -n1 echo"),
    "while read n; do cat x | head -1; done",
    "while read n; do cat x | while read m; do echo $n$m | cat; done; done",
    "while read n; do echo $n; done | while read m; do echo $m | tr 1 a; done",
)
SNIPPETS = (
    "G=grep; cat x | $G 2",
    "f() { grep 2; }; cat x | f; f < x",
    "log() { echo mine; }; log",
    "while read n; do grep -c . x; done < x",
    "ls x | xargs cat; find x -exec grep -c . {} +",
    "set -eu; false || echo $?; grep -q 9 x; echo never",
    "set -o pipefail; cat none 2>/dev/null | cat; echo $?",
    "printf -v a %s b; echo -n $a; echo ' c'; cd /; echo $PWD",
    "printf '\\377' | cat > b; cat b | od -An -to1",
    "false; echo $?; echo $?; [ $(cat x | wc -l) = 3 ] && echo three",
    "sh -c 'echo $0 $1; exit 3' a b; echo $?",
    "cat <<END | tr a b\na $(echo a)\nEND",
)


@pytest.mark.parametrize("command", [*(f"cat x | {one}" for one in FILTERS), *SNIPPETS])
def test_being_watched_changes_nothing_that_real_bash_prints(played, command):
    Path("x").write_text("1\n2\n3\n")
    real = subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout
    assert played.bash(command).answer.removeprefix("Exit code 1\n") == real.rstrip("\n")


def test_the_programs_whose_functions_lose_their_pipe_are_known():
    from bashkit import Bash

    script = "f() {{ builtin echo 1; }}; {0}() {{ read a; builtin echo $a; }}; f | {0}"
    lost = [name for name in programs() if Bash().execute_sync(script.format(name)).stdout != "1\n"]
    assert sorted(lost) == sorted(STREAMED)


def test_those_are_logged_too(played):
    played.bash("cat x | grep 2; echo x | xargs grep 3")
    assert sorted(argv for _, argv in played.trace.commands if argv[0] in STREAMED) == [
        ["cat", "x"],
        ["grep", "2"],
        ["grep", "3", "x"],
    ]


def test_text_that_looks_like_a_loop_is_written_as_it_is(played):
    text = "ls | while read f; do :; done"
    played.bash(f"cat > a <<'END'\n{text}\nEND\necho '{text}' > b; echo \"{text}\" > c")
    assert {file.text for file in played.trace.folder.changes.values()} == {text + "\n"}


def test_the_clock_is_the_suites(played):
    command = "sleep 9999; date +%FT%H; date -u +%H; date -d yesterday +%d; date -d '+3 days' +%d"
    assert played.bash(command).result == "2026-03-28T10\n09\n27\n31"


@pytest.mark.parametrize(
    "command",
    [
        "while true; do echo again; done",
        "until gh auth; do sleep 5; done",
        "f() { f; }; f",
        "x=a; while :; do x=$x$x; done",
        "seq 1 100000000",
        "seq 1 99999 > big; for i in $(seq 30); do cat big big > b; mv b big; done; cat big",
    ],
)
@pytest.mark.slow
def test_an_endless_loop_or_a_huge_output_costs_one_call(played, command):
    assert len(played.bash(command).answer) < 31_000
    assert len(played.trace.calls) <= 201
    assert played.bash("cat x").result == "1\n2\n3"


def test_no_shell_outlives_its_command():
    def count():
        gc.collect()
        return sum(type(one).__name__ in ("_Session", "_Replay") for one in gc.get_objects())

    played, before = Played(write_skill()), count()
    for _ in range(5):
        played.bash("cat /mnt/skill/references/style.md; gh")
    assert count() <= before


@pytest.mark.parametrize(
    "command",
    [
        "cd /mnt/skill/references && ls && cat sty'le'.md",
        "ls /mnt/skill/other && wc -l < /mnt/skill/references/style.md",
        "ls /mnt/skill/other | grep -q x && head /mnt/skill/references/style.md",
        "cd /mnt/skill/references; ls | xargs cat",
        "cat /mnt/skill/references/s*",
        "grep -r brief /mnt/skill/references",
    ],
)
def test_a_read_is_seen_however_the_file_is_named(command):
    played = Played(write_skill({"other/x.md": "X"}))
    assert played.bash(command).effects.read == ["/mnt/skill/references/style.md"]
