import subprocess
import sys

import pytest

from harness.config.project import NamedModel, Project
from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.models.providers import create_model


def create(name, **named):
    models = {label: NamedModel(**options) for label, options in named.items()}
    return create_model(name, Settings(project=Project(models=models)))


@pytest.mark.parametrize(
    ("name", "model_id"),
    [
        ("haiku", "claude-haiku-5-5"),
        ("anthropic:opus", "claude-opus-5-6"),
        ("claude-code:sonnet", "claude-sonnet-5-6"),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5-20251001"),
        ("claude-opus-5", "claude-opus-5"),
        ("us.anthropic.claude-opus-5-v1:0", "us.anthropic.claude-opus-5-v1:0"),
        ("claude-core", "claude-core"),
        ("llama3.2:3b", "llama3.2:3b"),
        ("openai/gpt-5", "openai/gpt-5"),
        ("openai:llama3.2:3b", "llama3.2:3b"),
        ("openai:haiku", "haiku"),
        ("anthropic:mistral:7b", "mistral:7b"),
        ("bedrock:sonnet", "global.anthropic.claude-sonnet-5-6"),
        ("bedrock:arn:aws:bedrock:us-east-1:1:x/y", "arn:aws:bedrock:us-east-1:1:x/y"),
        ("vertex:opus", "claude-opus-5-6"),
        ("foundry:my-deployment", "my-deployment"),
    ],
)
def test_the_id_is_known_before_connecting(name, model_id):
    assert create(name).info.identity.id == model_id


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("sonet", "Did you mean sonnet?"),
        ("Haiku", "Did you mean haiku?"),
        ("hiaku", "Did you mean haiku?"),
        ("haiku4", "Use haiku for the newest"),
        ("sonnet-4.5", "such as claude-sonnet-5-6"),
        ("claude-code:sonet", "Did you mean claude-code:sonnet?"),
        ("claudecode:haiku", "Did you mean claude-code:haiku?"),
        ("claude:haiku", "claude-code:haiku"),
        ("claude-code", "claude-code:NAME"),
        ("script:careful", "Did you mean scripted:careful?"),
        ("opnai:gpt-5", "Did you mean openai:gpt-5?"),
        ("bedrok:haiku", "Did you mean bedrock:haiku?"),
        ("gemini:pro", "The providers are anthropic, bedrock"),
        ("openai:", "Examples"),
        ("", "Examples"),
        ("thinkr", "Did you mean thinker?"),
    ],
)
def test_a_near_miss_is_refused_with_its_mend(name, mend):
    with pytest.raises(HarnessError) as caught:
        create(name, thinker={"model": "opus"})
    assert mend in caught.value.mend


def test_a_named_model_may_adjust_an_alias():
    info = create("haiku", haiku={"concurrency": 3}).info
    assert (info.identity.id, info.concurrency) == ("claude-haiku-5-5", 3)


def test_a_server_of_its_own_may_use_any_name():
    model = create("mine", mine={"model": "sonet", "base_url": "http://127.0.0.1:1"})
    assert model.info.identity.id == "sonet"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"model": "sonet"}, "no model called sonet"),
        ({"model": "scripted:careful"}, "always shown as scripted"),
        ({"model": "openai:gpt-5", "thinking": "adaptive"}, "thinking does not apply"),
        ({"model": "claude-code:haiku", "thinking": "disabled"}, "thinking does not apply"),
        ({"model": "claude-code:haiku", "effort": "hihg"}, "no effort called hihg"),
        ({"model": "haiku", "region": "eu"}, "region does not apply"),
        ({"model": "vertex:haiku", "region": "x.example/"}, "region must be a plain name"),
        ({"extra_body": {"max_tokens": 10**6}}, "extra_body cannot set max_tokens"),
        ({"headers": {"Authorization: secret": ""}}, "not the name of a header"),
        ({"base_url": "localhost:8080"}, "not a web address"),
        ({"base_url": "http://localhost:port"}, "not a web address"),
        ({"api_key_env": "sk-ant-secret"}, "not the key itself"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place(options, complaint):
    with pytest.raises(HarnessError, match=complaint) as caught:
        create("mine", mine=options)
    assert "[tool.harness.models.mine]" in caught.value.where
    assert "secret" not in str(caught.value)


def test_a_real_model_cannot_pose_as_a_script():
    with pytest.raises(HarnessError, match="always shown as scripted"):
        create("scripted:careful", **{"scripted:careful": {"model": "haiku"}})


def test_creating_models_loads_no_sdk():
    program = """
import sys
from harness.config.settings import Settings
from harness.models.providers import create_model
for name in ("haiku", "openai:gpt-5", "claude-code:haiku"):
    create_model(name, Settings())
print(*{"anthropic", "openai", "claude_agent_sdk", "mcp", "genai_prices"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
