"""The stand-in is only worth testing against if it refuses what the real API refuses."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.loopback import KEY, Loopback

HELLO = {"role": "user", "content": "Hello."}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "add", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok"}
THOUGHT = {"type": "thinking", "thinking": "Altered.", "signature": "abc"}


def said(role, *blocks):
    return {"role": role, "content": list(blocks)}


def post(changes, key=KEY, path="/v1/messages"):
    body = {"model": "claude-haiku-5-5", "max_tokens": 10, "messages": [HELLO]} | changes
    headers = {"content-type": "application/json", "x-api-key": key}
    with Loopback() as server:
        try:
            response = urlopen(Request(server.url + path, json.dumps(body).encode(), headers))
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()


def test_a_sound_request_is_answered():
    assert post({"messages": [HELLO, said("assistant", CALL), said("user", RESULT)]})[0] == 200


def test_a_bad_key_and_an_unknown_model():
    assert (post({}, key="wrong")[0], post({"model": "claude-0"})[0]) == (401, 404)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"temperature": 0}, "temperature"),
        ({"tools": [{"name": "add task"}]}, "should match pattern"),
        ({"messages": [said("user", RESULT)]}, "unexpected `tool_use_id`"),
        ({"messages": [HELLO, said("assistant", CALL), HELLO]}, "without `tool_result`"),
        ({"messages": [HELLO, said("assistant", THOUGHT), HELLO]}, "Invalid `signature`"),
        ({"messages": [HELLO, {"role": "assistant", "content": "I"}]}, "prefill"),
        ({"messages": [HELLO, said("assistant"), HELLO]}, "non-empty content"),
        ({"messages": [{"role": "user", "content": " "}]}, "must be non-empty"),
        ({"messages": [{"role": "user", "content": "\ud83d"}]}, "not valid JSON"),
    ],
)
def test_what_the_real_api_refuses(changes, complaint):
    status, body = post(changes)
    assert status == 400
    assert complaint in body


def test_an_orphan_tool_message():
    orphan = {"role": "tool", "tool_call_id": "call_1", "content": "ok"}
    assert post({"messages": [HELLO, orphan]}, path="/v1/chat/completions")[0] == 400
