"""`make test-hosted`, tried on the loopback server."""

import asyncio

from tests.hosted.assumptions import main
from tests.loopback import Answer
from tests.loopback.billing import Biller

LIMITS = {
    f"anthropic-ratelimit-{kind}-{part}": "1000000"
    for kind in ("requests", "input-tokens", "output-tokens")
    for part in ("limit", "remaining")
}


def as_assumed(request):
    if request.body["max_tokens"] < 10:
        return Answer("1, 2", stop_reason="max_tokens")
    if request.prompt.startswith("Add") and not request.step:
        return Answer(calls=[("add_task", {"title": "10"})], thinking="Hm.", headers=LIMITS)
    return Answer("Done.", headers=LIMITS)


def test_a_server_that_is_as_we_assume_passes(serve, capsys):
    serve(Biller(as_assumed))
    code = asyncio.run(main())
    printed = capsys.readouterr().out
    assert (code, printed.count("\nholds"), "Checking 127.0.0.1" in printed) == (0, 27, True), (
        printed
    )


def test_what_differs_is_printed(serve, capsys):
    serve(models={"claude-haiku-4-5": "haiku", "claude-sonnet-5-6": "sonnet"})
    assert asyncio.run(main()) == 1
    printed = capsys.readouterr().out
    for claim in ("the newest listed", "the first request writes", "headers give", "a cut-off"):
        assert f"DIFFERS haiku: {claim}" in printed
