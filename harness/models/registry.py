"""From a name to a model."""

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.model import Model
from harness.core.suite import Suite
from harness.models.providers import parse_model


def create_model(name: str, settings: Settings, suite: Suite | None = None) -> Model:
    """Checks the name. No SDK is loaded and nothing is sent before `connect`."""
    spec = parse_model(name, settings.project)
    match spec.provider:
        case "scripted":
            from harness.models.scripted import ScriptedModel

            if suite is None:
                raise HarnessError(
                    f"{name} plays a script from a suite, and there is no suite here.",
                    mend="Give the suite, or choose a real model.",
                )
            return ScriptedModel(spec.name, suite)
        case "openai":
            from harness.models.openai_api import OpenAIModel

            return OpenAIModel(spec)
        case "claude-code":
            from harness.models.claude_code import ClaudeCodeModel

            return ClaudeCodeModel(spec)
        case _:
            from harness.models.anthropic_api import AnthropicModel

            return AnthropicModel(spec)
