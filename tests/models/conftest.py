from contextlib import ExitStack

import pytest

from tests.loopback import Loopback


@pytest.fixture
def serve(monkeypatch):
    """Start a loopback server, and point both SDKs at it."""
    with ExitStack() as stack:

        def start(*policy, **options):
            server = stack.enter_context(Loopback(*policy, **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
