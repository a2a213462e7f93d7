import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
CLOUD_PREFIXES = ("AWS_", "BOTO_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "AZURE_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A job in the background, or under nohup, ignores these, and so would each command that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, tmp_path_factory):
    """No test sees this machine's keys, endpoints or home, and each starts in an empty folder."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "OPENAI_", "XDG_", *CLOUD_PREFIXES)):
            monkeypatch.delenv(name)
    # Or a cloud's library might ask the machine's metadata service for credentials.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repository():
    return ROOT


@pytest.fixture
def corpus():
    if not os.environ.get("HARNESS_CORPUS"):
        pytest.skip("HARNESS_CORPUS is not set")
    return ROOT / os.environ["HARNESS_CORPUS"]


@pytest.fixture
def harness():
    """Run the installed command."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("harness"), *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, **options
        )

    return run


@pytest.fixture
def serve(monkeypatch, isolated):
    """Start a loopback API with a policy, and point this process and its children at it."""
    from tests.loopback import Loopback

    with ExitStack() as servers:

        def start(*policy, **options):
            server = servers.enter_context(Loopback(*policy, **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
