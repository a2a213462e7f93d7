"""The table of providers, and what a model's name means. No SDK is loaded here."""

import re
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from harness.config.project import NamedModel, Project
from harness.config.settings import Settings
from harness.core.errors import HarnessError, nearest
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Suite
from harness.core.text import join_names

if TYPE_CHECKING:
    from harness.core.model import Model

# The newest model of each line on 2027-01-02: for dry runs, and for endpoints that list no lines.
ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
    "mythos": "claude-mythos-5-2",
}
# An alias with a version after it, such as haiku4 or sonnet-4.5.
_VERSIONED_ALIAS = lazy_regex(rf"({'|'.join(ALIASES)})[-_ .]?\d[\d.-]*", re.IGNORECASE)
# With a digit or a dot in it, it is the start of an id: llama3.2:3b.
_PREFIX = lazy_regex(r"([A-Za-z][A-Za-z_-]*):")
_HEADER_NAME = lazy_regex(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# Keys of a request that a run must set itself, to keep its cap and to know what it tested.
_RUN_KEYS = {"model", "messages", "input", "system", "instructions", "tools", "tool_choice"}
_RUN_KEYS |= {"stream", "max_tokens", "max_completion_tokens", "max_output_tokens", "thinking"}

KEYLESS = "With no key, try --models scripted:careful, or claude-code:haiku on your own login."


class Provider(NamedTuple):
    """One way to reach models. Its module is imported only when it is chosen."""

    prefix: str
    # "module:class" in this package. The class is given a ModelSpec and the suite.
    model_class: str
    # What to do when its credentials are refused.
    key_hint: str = ""
    # The package that talks to its API, and the extra that installs what it needs.
    sdk: str = ""
    extra: str | None = None
    # Whether its models are Claude's, and so go by the ALIASES.
    has_aliases: bool = False
    # What it puts before the id of an alias.
    id_prefix: str = ""
    # Its name in genai-prices. None: the list of the model's maker.
    price_list: str | None = None
    # Which of _OWN_OPTIONS it can apply. To ignore one would compare a model with itself.
    options: tuple[str, ...] = ()


_REQUEST_OPTIONS = ("stream", "tool_choice", "extra_body")
_CLAUDE_OPTIONS = (*_REQUEST_OPTIONS, "thinking")
_OWN_OPTIONS = (*_CLAUDE_OPTIONS, "workspace_id", "region", "project", "resource")

DEFAULT_PROVIDER = Provider(
    "anthropic",
    "anthropic_api:AnthropicModel",
    f"Set ANTHROPIC_API_KEY to a valid key. {KEYLESS}",
    sdk="anthropic",
    has_aliases=True,
    options=(*_CLAUDE_OPTIONS, "workspace_id"),
)
_PROVIDERS = (
    DEFAULT_PROVIDER,
    Provider(
        "bedrock",
        "clouds:BedrockModel",
        "Log in to AWS or set AWS_BEARER_TOKEN_BEDROCK, and check that the account may use "
        "this model.",
        sdk="anthropic",
        extra="bedrock",
        has_aliases=True,
        id_prefix="global.anthropic.",
        price_list="aws",
        options=(*_CLAUDE_OPTIONS, "region"),
    ),
    Provider(
        "vertex",
        "clouds:VertexModel",
        "Run gcloud auth application-default login, and check that the project may use this model.",
        sdk="anthropic",
        extra="vertex",
        has_aliases=True,
        price_list="google",
        options=(*_CLAUDE_OPTIONS, "region", "project"),
    ),
    Provider(
        "foundry",
        "clouds:FoundryModel",
        "Set ANTHROPIC_FOUNDRY_API_KEY to a key of the resource.",
        sdk="anthropic",
        has_aliases=True,
        price_list="azure",
        options=(*_CLAUDE_OPTIONS, "resource"),
    ),
    Provider(
        "claude-code",
        "claude_code:ClaudeCodeModel",
        "Run claude, then /login. With no account, try --models scripted:careful.",
        extra="claude-agent-sdk",
        has_aliases=True,
        options=("workspace_id",),
    ),
    Provider(
        "openai",
        "openai_api:OpenAIModel",
        f"Set OPENAI_API_KEY to a valid key. {KEYLESS}",
        sdk="openai",
        extra="openai",
        options=_REQUEST_OPTIONS,
    ),
    Provider(
        "openai-responses",
        "openai_api:ResponsesModel",
        f"Set OPENAI_API_KEY to a valid key. {KEYLESS}",
        sdk="openai",
        extra="openai",
        options=_REQUEST_OPTIONS,
    ),
    Provider("scripted", "scripted:ScriptedModel"),
)
PROVIDERS = {provider.prefix: provider for provider in _PROVIDERS}


class ModelSpec(NamedTuple):
    """A model as the user chose it."""

    label: str
    provider: Provider
    # An alias, an id, or the name of a script.
    name: str
    options: NamedModel

    @property
    def alias(self) -> str | None:
        return self.name if self.provider.has_aliases and self.name in ALIASES else None

    @property
    def id(self) -> str:
        return self.provider.id_prefix + ALIASES[self.alias] if self.alias else self.name

    @property
    def table(self) -> str:
        """Where this model's options are, or would be, in pyproject.toml."""
        key = self.label if re.fullmatch(r"[\w-]+", self.label) else f'"{self.label}"'
        return f"[tool.harness.models.{key}]"


def parse_model(label: str, project: Project) -> ModelSpec:
    """What a name in --models means. Raises HarnessError for a typo or a bad option."""
    options = project.models.get(label)
    spelled = options.model if options and options.model is not None else label
    spec = ModelSpec(label, *_split(spelled), options or NamedModel())
    where = f"pyproject.toml, {spec.table}" if options else None
    if not spec.name.strip():
        raise HarnessError(
            f"the model '{spelled}' has no name.",
            where=where,
            mend="Examples: haiku, claude-code:haiku, openai:gpt-5, scripted:careful",
        )
    if options:
        _check_options(spec, where)
    # A server of the user's own may call its models anything.
    if not spec.options.base_url and (mend := _near_miss(spec, project)):
        raise HarnessError(f"there is no model called {spelled}.", where=where, mend=mend)
    prefix = _PREFIX.match(spelled)
    if prefix and prefix[1] not in PROVIDERS and not spec.options.base_url:
        raise HarnessError(
            f"there is no provider called {prefix[1]}.",
            where=where or spelled,
            mend=f"The providers are {join_names(list(PROVIDERS), len(PROVIDERS))}.\n"
            f"  If the colon is part of the model's id, put one before it: openai:{spelled}",
        )
    return spec


def create_model(name: str, settings: Settings, suite: Suite | None = None) -> "Model":
    """The model of this name. No SDK is loaded and nothing is sent before `connect`."""
    if settings.project.is_agent(name):
        agents = import_module("harness.models.agent_program")
        agent: Model = agents.AgentProgram(name, settings.project, suite)
        return agent
    spec = parse_model(name, settings.project)
    module, _, model_class = spec.provider.model_class.partition(":")
    model: Model = getattr(import_module(f"harness.models.{module}"), model_class)(spec, suite)
    return model


def _split(spelled: str) -> tuple[Provider, str]:
    """Ids have colons of their own (llama3.2:3b), so only a known prefix is a provider."""
    prefix, colon, rest = spelled.partition(":")
    is_prefixed = colon and prefix in PROVIDERS
    return (PROVIDERS[prefix], rest) if is_prefixed else (DEFAULT_PROVIDER, spelled)


def _near_miss(spec: ModelSpec, project: Project) -> str | None:
    if not spec.provider.has_aliases or spec.alias:
        return None
    prefix, _, rest = spec.name.partition(":")
    if prefix.casefold() == "claude":
        return f"Did you mean {rest or 'haiku'}, or claude-code:{rest or 'haiku'}?"
    if provider := nearest(prefix, PROVIDERS, cutoff=0.8 if rest else 1):
        return f"Did you mean {provider}:{rest or 'NAME'}?"
    route = "" if spec.provider is DEFAULT_PROVIDER else f"{spec.provider.prefix}:"
    if versioned := _VERSIONED_ALIAS.fullmatch(spec.name):
        alias = versioned[1].lower()
        full = route + spec.provider.id_prefix + ALIASES[alias]
        return f"Use {route}{alias} for the newest, or a full id such as {full}."
    if alias_meant := nearest(spec.name, ALIASES, cutoff=0.75):
        return f"Did you mean {route}{alias_meant}?"
    # A full id is taken at its word, however much it looks like a named model.
    if spec.label in project.models or route or spec.name.startswith("claude-"):
        return None
    named = nearest(spec.label, project.models, cutoff=0.8)
    return f"Did you mean {named}?" if named else None


def _check_options(spec: ModelSpec, where: str | None) -> None:
    options = spec.options
    if spec.provider.prefix == "scripted" or spec.label.startswith("scripted:"):
        raise HarnessError(
            "a script is always shown as scripted:NAME, and nothing else is.",
            where=where,
            mend="Remove this entry, and give the script as --models scripted:NAME.",
        )
    for option in _OWN_OPTIONS:
        if option not in spec.provider.options and getattr(options, option) is not None:
            what = f"{option} does not apply to {spec.provider.prefix}: models."
            raise HarnessError(what, where=where, mend="Remove it.")
    for option in ("region", "project", "resource", "workspace_id"):
        value = getattr(options, option)
        if value is not None and not re.fullmatch(r"\w[\w.:-]*", value, re.ASCII):
            what = f"{option} must be a plain name or id."
            raise HarnessError(what, where=where, mend="Copy it from the provider's console.")
    # Other servers' own `thinking` has no setting here.
    own_keys = _RUN_KEYS - ({"thinking"} - set(spec.provider.options))
    if taken := sorted(own_keys.intersection(options.extra_body or ())):
        raise HarnessError(
            f"extra_body cannot set {join_names(taken)}.",
            where=where,
            mend="Use the setting or the option of that name, or the suite's own key.",
        )
    if not all(map(_HEADER_NAME.fullmatch, options.headers or ())):
        raise HarnessError(
            "a key of headers is not the name of a header.",
            where=where,
            mend='Write each as name and value: headers = {x-team = "evals"}',
        )
    # Neither value is quoted back: a key may have been pasted there.
    if options.base_url is not None and not is_web_address(options.base_url):
        raise HarnessError(
            "base_url is not a web address.",
            where=where,
            mend='Write it in full: base_url = "http://localhost:8080"',
        )
    if options.api_key_env is not None and not options.api_key_env.isidentifier():
        raise HarnessError(
            "api_key_env must be the name of an environment variable, not the key itself.",
            where=where,
            mend='Put the key in a variable and name it: api_key_env = "GATEWAY_KEY"',
        )


def is_web_address(url: str) -> bool:
    """Whether this is an http or https URL with a host and a usable port."""
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
