"""The wheel, in an empty environment outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from harness.scaffold.claude_code import SETTINGS, TEMPLATES
from tests.conftest import ROOT

pytestmark = pytest.mark.slow

# Taken before a test's home is emptied: uv alone keeps its cache, settings and certificates.
UV_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("ANTHROPIC_", "CLAUDE", "OPENAI_"))
}


def uv(*arguments):
    command = [Path(sys.executable).with_name("uv"), "--quiet", *arguments]
    subprocess.run(command, env=UV_ENVIRONMENT, cwd=ROOT, check=True, timeout=600)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # By way of the source distribution, so that a file which that lacks is missed here too.
    uv("build", "--python", sys.executable, "--out-dir", folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "--constraint", "constraints.txt", wheel)
    return folder / Path(sys.executable).parent.name


@pytest.fixture
def installed(environment, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*arguments, exits=0, **options):
        command = [environment / "harness", *arguments]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, **options
        )
        assert done.returncode == exits, done.stderr
        return done

    return run


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = (path for path in (ROOT / "harness").rglob("*") if "__pycache__" not in path.parts)
    assert packed == {path.relative_to(ROOT).as_posix() for path in sources if path.is_file()}


def test_a_project_is_started_run_graded_and_reported(installed):
    installed("init")
    installed("run", "--models", "scripted:careful")
    installed("run", "--models", "scripted:careful,scripted:hasty", exits=1)

    graded = installed("grade", "workspaces/team-assistant", "--json", exits=1)
    assert [total["passed"] for total in json.loads(graded.stdout)["totals"].values()] == [3, 1]

    installed("report", "workspaces/team-assistant", "--html", "report.html")
    assert "team-assistant" in Path("report.html").read_text("utf-8")


def test_the_required_packages_are_enough_to_reach_the_api(installed, serve):
    server = serve()
    installed("init")
    installed("run", "--models", "haiku", "--filter", "small-talk")
    assert server.requests[-1].prompt == "Thanks, that is all for today."


def test_claude_code_is_set_up_and_its_hook_answers(installed):
    installed("init", "--claude-code")
    assert all(Path(name).stat().st_size for name in (*TEMPLATES, SETTINGS))
    Path("evals/evals.json").write_text("{")
    event = json.dumps({"tool_input": {"file_path": os.path.abspath("evals/evals.json")}})
    assert "not valid JSON" in installed("hook", input=event, exits=2).stderr


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("claude-agent-sdk", ["run", "--models", "claude-code:haiku"]),
        ("openai", ["run", "--models", "openai:any"]),
        ("bedrock", ["run", "--models", "bedrock:haiku"]),
        ("mcp", ["serve", "outputs", "--case", "1"]),
        ("distributed", ["run", "--models", "scripted:careful", "--cluster", "{server}"]),
    ],
)
def test_a_missing_extra_names_its_install_command(installed, serve, extra, arguments):
    address = serve().url.removeprefix("http://")
    installed("init")
    said = installed(*(word.format(server=address) for word in arguments), exits=2).stderr
    assert f"pip install 'toolcall-harness[{extra}]'" in said
    assert "Traceback" not in said
