import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.runner import mcp_client
from harness.scaffold.project import start_project
from harness.scaffold.server_tools import drift
from harness.suites.loading import load_suite

SERVER = str(Path(__file__).parent.parent / "notes_server.py")
PYTHON = shlex.quote(sys.executable)


@pytest.mark.slow
def test_a_config_is_named_and_drift_is_found_and_mended(monkeypatch):
    env = {"NOTES_TOKEN": "t0p-s3cret-value", "NOTES_UNSAFE": "${UNSAFE:-}"}
    notes = {"command": sys.executable, "args": [SERVER], "env": env}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"notes": notes, "other": {}}}))
    start_project(Path(), mcp=".mcp.json#notes")
    file = Path("mocks/notes.yaml")
    assert "s3cret" not in file.read_text()
    file.write_text(file.read_text().replace("name: add_note", "name: old_note"))
    file.write_text(file.read_text().replace("list_notes\n", "list_notes\n  mock: {returns: 1}\n"))
    monkeypatch.setenv("UNSAFE", "1")
    before, suite = file.read_text(), load_suite(Path())
    [problem] = drift(suite)
    assert (problem.severity, file.read_text()) == ("error", before)
    assert problem.what.splitlines()[1:4] == [
        "New on the server: add_note.",
        "Gone from the server: old_note.",
        "list_notes has changed its readOnlyHint.",
    ]
    drift(suite, apply=True)
    tools = load_suite(Path()).tools
    assert [(t.name, t.read_only, len(t.mock)) for t in tools[::2]] == [
        ("list_notes", False, 1),
        ("add_note", None, 0),
    ]
    suite.may_run_code = False
    with pytest.raises(HarnessError, match="was not run"):
        drift(suite)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nonesuch-server", "did not start: nonesuch-server: No such file"),
        (f"{PYTHON} -c 'import nonesuch'", "No module named 'nonesuch'"),
        ("server --token abcd1234efgh", "seems to hold a key"),
        ("http://127.0.0.1:9/s/0f3a9c1b7e5d2468ac/mcp", "seems to hold a key"),
        ("server --token ${NOT_SET}", "NOT_SET is not set"),
        ("server 'open", "not a command"),
        (".mcp.json", "cannot be read"),
    ],
)
def test_a_bad_server_is_named_with_its_cause_and_nothing_is_written(given, message):
    with pytest.raises(HarnessError, match=message):
        start_project(Path("new"), mcp=given)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_server_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(mcp_client, "SECONDS", 3)
    code = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(99)"
    with pytest.raises(HarnessError, match="did not start within 3 s"):
        start_project(Path("new"), mcp=f'{PYTHON} -c "{code}"')
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.slow
def test_a_server_over_http():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, SERVER, str(port)], stderr=subprocess.PIPE) as server:
        try:
            next(line for line in server.stderr if b"running on" in line)
            with pytest.raises(HarnessError, match="did not connect"):
                start_project(Path(), mcp=f"http://127.0.0.1:{port}/wrong")
            start_project(Path(), mcp=f"http://127.0.0.1:{port}/mcp")
        finally:
            server.kill()
    assert len(load_suite(Path()).tools) == 3
