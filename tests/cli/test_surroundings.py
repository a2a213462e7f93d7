"""Closed streams, odd locales, early signals and files that are not plainly ours."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.core.files import replace_file
from tests.tasks_suite import DILIGENT_STEPS, case, write_script, write_suite

ON_SCRIPT = ["--models", "scripted:a"]


@pytest.fixture
def suite():
    write_suite([case(1, name="café")])
    write_script("a", {"*": DILIGENT_STEPS})


@pytest.mark.parametrize("closed", [[1], [0, 1, 2]])
@pytest.mark.slow
def test_closed_streams_leave_the_exit_code(harness, suite, closed):
    for command in (["run", *ON_SCRIPT], ["grade"]):
        done = harness(*command, "--json", preexec_fn=lambda: list(map(os.close, closed)))
        assert (done.returncode, "Traceback" in done.stderr) == (0, False)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_name_that_the_locale_cannot_spell_is_a_message(harness, suite):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = harness("run", *ON_SCRIPT, env=os.environ | ascii_only)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "PYTHONUTF8=1" in done.stderr
    assert harness("run", *ON_SCRIPT, env=os.environ | ascii_only | {"PYTHONUTF8": "1"}).stdout


@pytest.mark.parametrize("module", ["harness.core.errors", "typer", "pydantic"])
def test_ctrl_c_during_start_up_is_a_message(module):
    program = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"sys.addaudithook(lambda event, about: event == 'import' and about[0] == {module!r} "
        f"and signal.raise_signal({signal.SIGINT})); from harness.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "run"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


@pytest.mark.parametrize("text", ["New.", "New, and longer than it was."])
def test_a_replaced_file_keeps_its_hard_links(text):
    Path("prompt.md").write_text("The old text.")
    os.link("prompt.md", "other.md")
    replace_file(Path("prompt.md"), text)
    assert Path("other.md").read_text() == Path("prompt.md").read_text() == text


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root gives files away")
def test_a_replaced_file_keeps_its_owner_and_mode():
    prompt = Path("prompt.md")
    prompt.touch(0o640)
    os.chown(prompt, 1234, 5678)
    replace_file(prompt, "New.")
    after = prompt.stat()
    assert (after.st_uid, after.st_gid, after.st_mode & 0o777) == (1234, 5678, 0o640)
    assert (prompt.read_text(), os.listdir()) == ("New.", ["prompt.md"])
