"""Each cloud's real client, with dummy credentials, against the loopback server."""

import json

import pytest

from harness.models.endpoints import price_of
from tests.loopback import KEY, Answer, Failure, Loopback, Raw, in_turn
from tests.models.talking import fault_of, model_for, talk

MILK = ("add_task", {"title": "Milk"})
CLOUDS = ["bedrock", "vertex", "foundry"]


def on_cloud(cloud, server, name="sonnet", **options):
    """Vertex takes a token only as a named model's key."""
    if cloud == "vertex":
        own = {"base_url": f"{server.url}/v1", "api_key_env": "ANTHROPIC_API_KEY", "project": "p1"}
        options = own | options
    return model_for(f"{cloud}:{name}", **options)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_conversation(serve, cloud, stream):
    server = serve(in_turn(Answer(calls=[MILK], thinking="Adding it."), "Added."))
    model = on_cloud(cloud, server, stream=stream)

    _, first, _, last = talk(model)

    assert (first.text, first.calls[0].params, last.text) == ("Adding it.", MILK[1], "Added.")
    assert first.usage.output_tokens == 20
    request = server.requests[-1]
    assert (request.route, bool(request.body.get("stream"))) == (cloud, stream)
    assert request.results == [{"added": "Milk"}]
    assert json.dumps(request.body).count("cache_control") == 2
    assert model.info.price == price_of("claude-sonnet-5-6")
    assert server.listings == 0


def test_bedrock_signs_with_aws_credentials_for_its_region(serve, monkeypatch):
    server = serve(key=None, models=None)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMYKEYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")

    talk(model := model_for("bedrock:eu.anthropic.claude-sonnet-5-6", region="eu-west-1"))

    [request] = server.requests
    assert request.path == "/model/eu.anthropic.claude-sonnet-5-6/invoke"
    assert "Credential=DUMMYKEYID/" in request.headers["authorization"]
    assert "/eu-west-1/bedrock/" in request.headers["authorization"]
    assert model.info.price.input == pytest.approx(1.1 * price_of("claude-sonnet-5-6").input)


def test_a_vertex_region_sets_the_path_and_the_price(serve):
    server = serve()
    talk(model := on_cloud("vertex", server, region="europe-west1"))
    assert server.requests[0].path.startswith("/v1/projects/p1/locations/europe-west1/")
    assert model.info.price.output == pytest.approx(1.1 * price_of("claude-sonnet-5-6").output)


def test_a_missing_project_or_region_is_named(serve, monkeypatch):
    server = serve()
    monkeypatch.delenv("AWS_REGION")
    assert "AWS_REGION" in fault_of(on_cloud("bedrock", server)).mend
    assert "PROJECT_ID" in fault_of(on_cloud("vertex", server, project=None)).mend


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_gateway_gets_only_its_own_key(serve, monkeypatch, cloud):
    usual = serve()
    monkeypatch.setenv("GATEWAY_KEY", "the-gateway-key")
    with Loopback(key="the-gateway-key") as own:
        url = own.url + {"bedrock": "", "vertex": "/v1", "foundry": "/anthropic"}[cloud]
        talk(on_cloud(cloud, own, base_url=url, api_key_env="GATEWAY_KEY"))
    assert KEY not in json.dumps(own.requests[0].headers)
    assert usual.requests == []


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(
    ("outcome", "kind", "said"),
    [
        (Raw(b'{"message": "Too many tokens."}', 429), "busy", ": Too many tokens."),
        (Raw(b'[{"error": {"code": 429, "message": "Quota."}}]', 429), "busy", ": Quota."),
        (Raw(b'{"message": "The provided model identifier is invalid."}', 400), "fatal", "invalid"),
        (Failure(403, f"{KEY} may not"), "fatal", "[key] may not"),
        (Answer("On it.", [MILK], cut="end"), "transient", "broke off"),
        (Answer("On it.", [MILK], cut="error"), "transient", "Overloaded"),
    ],
)
def test_faults_are_sorted(serve, cloud, outcome, kind, said):
    server = serve(in_turn(outcome))
    error = fault_of(on_cloud(cloud, server, "haiku", stream=True))
    assert (error.kind, said in str(error), len(server.requests)) == (kind, True, 1)


@pytest.mark.parametrize("thinking", [None, "adaptive"])
@pytest.mark.parametrize("route", [*CLOUDS, "gateway"])
def test_a_route_that_refuses_the_default_beta_is_not_sent_it_again(serve, route, thinking):
    answers = in_turn(Answer("Here.", [MILK], thinking="Reasoning."), "Added.")

    def has_beta(request):
        return "thinking-display" in str((request.headers, request.body))

    server = serve(lambda r: Failure(400, "Bad request") if has_beta(r) else answers(r))
    if route == "gateway":
        model = model_for("sonnet", thinking=thinking)
    else:
        model = on_cloud(route, server, thinking=thinking)

    _, first, _, last = talk(model)

    assert (first.text, last.text) == ("Here.", "Added.")
    assert list(map(has_beta, server.requests)) == [True, False, False]
    assert server.requests[-1].body.get("thinking") == (thinking and {"type": thinking})


def test_a_refusal_for_another_reason_leaves_the_beta_on(serve):
    server = serve(in_turn(*[Failure(400, "prompt is too long")] * 2, "Hello."))
    model = model_for("sonnet")
    assert "too long" in str(fault_of(model))
    talk(model)
    assert server.requests[-1].body["thinking"]["display"] == "updates"


def test_a_display_that_the_user_chose_is_never_dropped(serve):
    server = serve(in_turn(Failure(400, "invalid beta flag")))
    fault_of(model_for("sonnet", thinking={"type": "adaptive", "display": "updates"}))
    assert len(server.requests) == 1
