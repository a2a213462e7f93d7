"""One suite, and one policy behind every route, must give the same trials and verdicts."""

from pathlib import Path

from harness import run
from tests.loopback import Answer
from tests.tasks_suite import case, diligent, lines, statuses, write_suite

ROUTES = {
    "anthropic": {"models": "sonnet"},
    "batch": {"models": "sonnet", "batch": True},
    "bedrock": {"models": "bedrock:sonnet"},
    "vertex": {"models": "vertex"},
    "foundry": {"models": "foundry:sonnet"},
    "openai": {"models": "openai:gpt-5"},
    "responses": {"models": "openai-responses:gpt-5"},
}
CUT_OFF = {"anthropic": "max_tokens", "openai": "length", "responses": "max_output_tokens"}


def respond(request):
    match request.prompt, request.step:
        case "Task 2", 0:
            return Answer("Both.", [("create_task", {"title": t}) for t in ("Œufs 🥚", "Milk")])
        case "Task 3", 0:
            return Answer(calls=[("create_task", {"title": 3}), ("unknown", {})])
        case "Task 4", _:
            return Answer("It was a dark", stop_reason=CUT_OFF[request.api])
        case "Task 2" | "Task 3", _:
            return "Done."
    return diligent(request, thinking="")


def test_every_route_gives_the_same_verdicts(serve):
    server = serve(respond)
    write_suite([case(1), case(2), case(3), case(4), case(5, turns=["Thanks."])])
    Path("pyproject.toml").write_text(
        '[tool.harness.models.vertex]\nmodel = "vertex:sonnet"\nproject = "p1"\n'
        f'base_url = "{server.url}/v1"\napi_key_env = "ANTHROPIC_API_KEY"'
    )
    seen = {}
    for route, options in ROUTES.items():
        server.requests.clear()
        graded = run("skill", **options)
        assert {request.route for request in server.requests} == {route}
        assert statuses(graded) == ["pass", "fail", "fail", "error", "pass"], route
        seen[route] = [
            (
                trial.verdicts,
                [
                    call | {"timestamp": None}
                    for call in lines(graded.run.folder / trial.folder / "tool_calls.jsonl")
                ],
            )
            for trial in graded.summary.trials
        ]
    assert seen == dict.fromkeys(ROUTES, seen["anthropic"])
