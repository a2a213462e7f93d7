"""The SDK works as ever when the command imports only parts of it."""

import subprocess
import sys


def python(code):
    prelude = "import sys; from harness.core.lazy_sdk import *; import_sdk_lazily()\n"
    done = subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_client_is_made_without_the_sdks_other_resources():
    code = "import anthropic; anthropic.AsyncAnthropic(api_key='dummy').models; print(*sys.modules)"
    loaded = python(code)
    assert "anthropic.resources.models" in loaded
    assert "anthropic.resources.beta" not in loaded


def test_an_error_has_its_class_although_the_classes_load_late():
    code = """
import anthropic, httpx2
client = anthropic.Anthropic(api_key="dummy", max_retries=0, http_client=httpx2.Client(
    transport=httpx2.MockTransport(lambda request: httpx2.Response(429, json={}))))
print("anthropic.types.file_expired_error" in sys.modules)
for _ in range(2):
    try:
        client.get("/v1/models", cast_to=object)
    except anthropic.RateLimitError as error:
        print(error.status_code)
"""
    assert python(code) == ["False", "429", "429"]


def test_every_public_name_is_still_there():
    code = """
import anthropic
from anthropic import AsyncAnthropicBedrock, NotFoundError
from anthropic.types import Message
print(all(hasattr(anthropic, name) for name in anthropic.__all__), hasattr(anthropic, "nothing"))
print(anthropic.NotFoundError is NotFoundError, anthropic.types.Message is Message)
"""
    assert python(code) == ["True", "False", "True", "True"]


def test_the_sdks_log_can_still_be_asked_for(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_LOG", "debug")
    code = "import anthropic, logging; print(logging.getLogger('anthropic').level)"
    assert python(code) == ["10"]
