import pytest

from harness.assertions.checks.showing import reads_in
from tests.skill_suite import ALL, STYLE, Played, inline, write_skill


def test_the_model_is_told_where_things_are():
    trial = Played(write_skill(case=inline(**{"data/a.csv": "SECRET"}))).trial
    assert [tool.name for tool in trial.environment.tools] == ALL
    assert trial.system == (
        f"Read {STYLE}.\n\nThis skill's files are in /mnt/skill, which is read-only. "
        "Your working folder is /mnt/work, which holds data/a.csv."
    )
    assert trial.user_messages == ["Go."]


def test_read_pages_through_a_file():
    played = Played(write_skill(case=inline(a="1\r\n2\r\n3\r\n", empty="")))
    assert played("Read", file_path=STYLE).result == "1\tBe brief.\n2\tBe kind."
    page = played("Read", file_path="a", offset=2, limit=1).result
    assert page == "2\t2\n(Of 3 lines. Go on with offset 3.)"
    assert played("Read", file_path="empty").result == "(The file has 0 lines.)"
    assert played("Read", file_path="/mnt/skill").error.endswith("List it with Glob.")
    assert reads_in(played.trace) == [(0, STYLE), (1, "/mnt/work/a"), (2, "/mnt/work/empty")]


def test_edit_changes_one_place_or_says_why_not():
    played = Played(write_skill(case=inline(a="x\r\ny\r\nx\r\n")))
    assert "2 times" in played("Edit", file_path="a", old_string="x", new_string="z").error
    assert "not found" in played("Edit", file_path="a", old_string="q", new_string="z").error
    assert not played.trace.folder.changes
    played("Edit", file_path="a", old_string="x\ny", new_string="x\nw")
    played("Edit", file_path="a", old_string="x", new_string="z", replace_all=True)
    assert played.trace.folder.after["a"].text == "z\r\nw\r\nz\r\n"
    assert played.trace.folder.before["a"].text == "x\r\ny\r\nx\r\n"


@pytest.mark.parametrize(
    "path", [STYLE, "../skill/new", "/mnt", "a/b", "/usr/bin/rm", "x\0", "n" * 300, "\ud83d", ""]
)
def test_write_refuses_what_a_file_system_would(path):
    played = Played(write_skill(case=inline(a="x")))
    assert played("Write", file_path=path, content="y").error
    assert played.trial.snapshot["written"] == {}


def test_a_name_that_the_shell_cannot_hold_does_not_end_the_trial():
    played = Played(write_skill())
    for name in ("a\nb", "a\u202eb", "/".join("d" * 200), "é ü.md"):
        played("Write", file_path=name, content="y")
    assert "é ü.md" in played.bash("ls").result


def test_glob_and_grep():
    played = Played(write_skill(case=inline(**{"a.py": "One\ntwo\n", "d/b.ts": "one\n", "c": ""})))
    assert played("Glob", pattern="**/*.{py,ts}").result == "/mnt/work/a.py\n/mnt/work/d/b.ts"
    assert played("Glob", pattern="*.ts").result == "No files found"
    assert played("Glob", pattern="/mnt/skill/*/*.md").result == STYLE
    assert played("Grep", pattern="^one").result == "/mnt/work/d/b.ts"
    assert reads_in(played.trace) == []
    found = played(
        "Grep", pattern="one", glob="*.py", output_mode="content", **{"-i": True, "-A": 1}
    )
    assert found.result == "/mnt/work/a.py:1:One\n/mnt/work/a.py-2-two"
    assert found.effects.read == ["/mnt/work/a.py"]
    assert "not valid" in played("Grep", pattern="(").error


def test_a_trial_goes_on_from_its_messages():
    folder = write_skill(case=inline(gone="x", kept="k"))
    first, second = Played(folder), Played(folder)
    first.bash(
        "mkdir -p d empty; rm gone; cd d; ln -s ../kept link; printf '\\xff' > b; chmod +x b"
    )
    first("Write", file_path="/tmp/a~b", content="t")
    second.trial.restore(first.trial.transcript.messages)
    assert second.trace.folder.changes.keys() == {"gone", "empty", "d/link", "d/b"}
    command = "pwd; cat link /tmp/a~b; test -x b && xxd -p b; ls .."
    assert second.bash(command).result == "/mnt/work/d\nktff\nd\nempty\nkept"
    assert second("Read", file_path="link").result == "1\tk"
    assert Played(folder).bash("ls").result == "gone\nkept"
