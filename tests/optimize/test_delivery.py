import re
import subprocess
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.optimize.delivery import Delivery
from harness.optimize.findings import Optimization
from harness.optimize.trial_pool import Version
from harness.suites.loading import load_suite
from tests.optimize.desk import CASES, FRONT_MATTER, SKILL, write_suite


@pytest.fixture(autouse=True)
def suite(isolated):
    write_suite("Old.\n")


def delivery():
    return Delivery(load_suite(CASES), Version("Old.\n", "baseline"))


def found(text="New.\n"):
    return Optimization(goal="pass", budget=2, prompt=text)


def git(*words):
    return subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_applying_keeps_front_matter_line_endings_and_encoding(encoding, newline):
    def saved(text):
        return (FRONT_MATTER + text).replace("\n", newline).encode(encoding)

    SKILL.write_bytes(saved("Old.\n"))
    delivery().apply(found("New.\nCafé.\n"))
    assert SKILL.read_bytes() == saved("New.\nCafé.\n")


def test_applying_keeps_a_link_and_the_mode():
    real = SKILL.rename("real.md")
    real.chmod(0o600)
    SKILL.symlink_to(real.resolve())
    delivery().apply(found())
    assert SKILL.is_symlink() and real.read_text() == FRONT_MATTER + "New.\n"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_file_that_changed_meanwhile_is_left_alone():
    begun = delivery()
    SKILL.write_text("Mine.")
    with pytest.raises(HarnessError, match="changed while"):
        begun.apply(found())
    assert SKILL.read_text() == "Mine."


@pytest.mark.parametrize("out", [SKILL, CASES, Path("desk"), Path("no/such.md")])
def test_out_is_checked_first(out):
    with pytest.raises(HarnessError, match="--out"):
        delivery().check_out_file(out)


def test_a_commit_touches_no_other_work():
    with pytest.raises(HarnessError, match="repository first"):
        delivery().check_repository()
    git("init", "-q", "-b", "work")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    git("add", ".")
    git("commit", "-qm", "Start")
    Path("staged.txt").write_text("staged")
    git("add", "staged.txt")
    CASES.write_text(CASES.read_text() + "\n")
    before = git("status", "--porcelain=2", "--branch")

    delivery().check_repository()
    branch = delivery().commit(found())

    assert re.fullmatch(r"prompt-opt/desk-\d{8}-\d{6}", branch)
    assert git("status", "--porcelain=2", "--branch") == before
    assert git("diff", "--name-only", "work", branch) == "desk/SKILL.md\n"
    assert git("show", f"{branch}:desk/SKILL.md") == FRONT_MATTER + "New.\n"
    assert not delivery().has_uncommitted_edits(found())
    SKILL.write_text("Mine.\n")
    assert delivery().has_uncommitted_edits(found())
