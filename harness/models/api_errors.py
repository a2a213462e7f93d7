"""What a server's errors and headers say: what can be done about it, and when."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from harness.core.lazy_regex import lazy_regex
from harness.core.model import ChatConfig, ErrorKind, ModelError, RateLimit, RateLimits
from harness.core.secrets import redact
from harness.core.text import clip
from harness.models.providers import DEFAULT_PROVIDER, ModelSpec

_LONGEST_DETAIL = 400
_TOOL_NUMBER = lazy_regex(r"\btools[.\[](\d+)")

_ADD_CREDIT = "Add credit to the account, or raise its spending limit."
_ASK_ADMIN = "Ask an administrator of the account: no request can succeed until this is settled."
_MEND_TOOL = "Mend that tool's definition in the suite."
# Anthropic's `error.details.error_code` and OpenAI's `error.code`. They decide before all else.
_CODES: list[tuple[str, ErrorKind, str | None]] = [
    (r"\w*(spend_limit|billing)\w*|insufficient_quota", "fatal", _ADD_CREDIT),
    (r"organization_(on_hold|type_not_supported)", "fatal", _ASK_ADMIN),
    (r"parent_organization_required|cmek_(key_disabled|not_approved)", "fatal", _ASK_ADMIN),
    (r"cmek_key_network_blocked", "fatal", _ASK_ADMIN),
    (r"inference_geo_required", "fatal", "Set inference_geo in extra_body under {table}."),
    (r"claude_code_key_creator_not_member|invalid_api_key", "fatal", "{key}"),
    (r"model_not_found", "fatal", "Check the model's name."),
    (r"context_length_exceeded", "request", None),
    (r"invalid_function_parameters", "tools", _MEND_TOOL),
]
# The rest is wording, for the errors that have no code.
_NO_CREDIT = lazy_regex(r"credit balance|insufficient_quota|billing_|API usage limits", re.I)
_CONTEXT_SIZE = lazy_regex(r"(?:context length is|max_model_len=(?:\w+=)?) ?(\d+)")
# The first that matches a 400 decides. Any other 400 ends only its own conversation.
_BAD_REQUESTS: list[tuple[str, ErrorKind, str | None]] = [
    (r"too long|context[ _](length|size|window|limit)|max_model_len", "request", None),
    (r"anthropic-workspace-id", "fatal", "Set workspace_id under {table}."),
    (r"v1/responses", "fatal", "Use the Responses API: openai-responses:{name}"),
    (r"thinking.*display", "fatal", "Change display in thinking under {table}."),
    (r"^tool_choice\b", "fatal", "Change tool_choice under {table}."),
    (r"^messages\b", "request", None),
    (r"^tools\b|schema|tool names", "tools", _MEND_TOOL),
    (r"support tools|tool.choice|--jinja", "fatal", "Turn tool calling on at the server."),
    (r"effort|thinking", "fatal", "Change effort or thinking under {table}."),
    (r"max_(completion_)?tokens", "fatal", "Choose another --max-tokens."),
    (r"cache_control", "fatal", "Set cache = false under {table}."),
    (r"api.key", "fatal", "{key}"),
    (r"^model\b|(invalid|unknown) model|model_not_found", "fatal", "Check the model's name."),
    (r"model identifier|inference profile", "fatal", "Check the model's id, and the region."),
    (r"extra inputs|un(known|recognized|supported) (param|request)", "fatal", "Check {table}."),
]


def key_hint(spec: ModelSpec) -> str:
    """What to do about rejected credentials, given where this model's key comes from."""
    options = spec.options
    if options.api_key_env:
        return f"Check the key in the variable that api_key_env names under {spec.table}."
    if options.base_url:
        return f"No key was sent: name its variable with api_key_env under {spec.table}."
    return spec.provider.key_hint


def route_hint(spec: ModelSpec) -> str:
    """A hint for `gpt-5` or `llama3`: with no prefix, a name goes to Anthropic."""
    is_claude = spec.id.startswith("claude-")
    if spec.provider is not DEFAULT_PROVIDER or is_claude or spec.options.base_url:
        return ""
    return (
        f"\n  A name with no prefix is taken as Anthropic's. For OpenAI or a server like it, "
        f"write openai:{spec.name}"
    )


def classify(
    status: int, detail: str, spec: ModelSpec, code: str = ""
) -> tuple[ErrorKind, str | None]:
    """The kind of error, and how to mend it."""
    for pattern, kind, hint in _CODES:
        if re.fullmatch(pattern, code):
            return kind, _filled(hint, spec)
    # OpenAI reports an empty account as 429.
    if status == 402 or (status < 500 and _NO_CREDIT.search(detail)):
        return "fatal", _ADD_CREDIT
    if status in (429, 529):
        return "busy", None
    if status in (408, 409) or status >= 500:
        return "transient", None
    if status in (401, 403):
        return "fatal", key_hint(spec)
    if status in (404, 405):
        mend = "Check the model's name, and the base URL or region if you set one."
        return "fatal", mend + route_hint(spec)
    if 300 <= status < 400:
        return "fatal", "A key never follows a redirect: set the base URL to the final address."
    for pattern, kind, hint in _BAD_REQUESTS:
        if re.search(pattern, detail, re.IGNORECASE):
            return kind, _filled(hint, spec)
    return "request", None


def _filled(hint: str | None, spec: ModelSpec) -> str | None:
    return hint and hint.format(table=spec.table, key=key_hint(spec), name=spec.name)


def api_error(
    status: int, body: Any, spec: ModelSpec, secrets: Iterable[str], headers: Mapping[str, str]
) -> ModelError:
    """An HTTP error response as a classified ModelError, with the secrets taken out."""
    detail = detail_of(body, secrets)
    kind, mend = classify(status, detail, spec, _code_of(_error_in(body)))
    match headers.get("x-should-retry"), kind:
        case "false", "busy" if status == 429:
            kind, mend = "fatal", "The API says that waiting will not help: check the account."
        case "false", "busy" | "transient":
            kind = "request"
        case "true", "request":
            kind = "transient"
    message = f"the API answered {status}" + (f": {detail}" if detail else "")
    retry_after = read_retry_after(headers)
    return ModelError(message, kind, mend=mend, retry_after=retry_after, status=status)


def context_error(error: ModelError, config: ChatConfig) -> ModelError:
    """vLLM counts `max_tokens` against the context, so a small one may have no room at all."""
    found = _CONTEXT_SIZE.search(str(error))
    names_reply = re.search(rf"\b{config.max_tokens}\b", _CONTEXT_SIZE.sub("", str(error)))
    if error.kind != "request" or not (found and names_reply):
        return error
    if config.max_tokens < (size := int(found[1])):
        return ModelError(f"{error}; a lower --max-tokens leaves more room", status=error.status)
    mend = f"Its context of {size:,} tokens must hold the reply too: use --max-tokens {size // 4}."
    return ModelError(str(error), "fatal", mend=mend, status=error.status)


def tool_error(error: ModelError, config: ChatConfig) -> ModelError:
    """Name the tool that the API only numbers. A case's own tools stop no other case."""
    number = _TOOL_NUMBER.search(str(error))
    numbered = config.tools[int(number[1]) :] if number else ()
    message = f"{error}; that tool is {numbered[0].name}" if numbered else str(error)
    kind: ErrorKind = "request" if config.has_own_tools else "fatal"
    return ModelError(message, kind, mend=error.mend, status=error.status)


def detail_of(body: Any, secrets: Iterable[str]) -> str:
    """A server's own words: on one line, short, and with no key in them."""
    error = _error_in(body)
    text = str(error or "")
    if isinstance(error, dict) and error.get("message"):
        text = str(error["message"])
        # OpenRouter's own message only says that its provider failed.
        if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
            text += f": {metadata['raw']}"
        if kind := _code_of(error) or error.get("type"):
            text += f" ({kind})"
    return clip(" ".join(redact(text, secrets).split()), _LONGEST_DETAIL)


def _error_in(body: Any) -> Any:
    # Google wraps it in a list.
    body = body[0] if isinstance(body, list) and len(body) == 1 else body
    return body.get("error", body) if isinstance(body, dict) else body


def _code_of(error: Any) -> str:
    match error:
        case {"details": {"error_code": str(code)}} | {"code": str(code)}:
            return code
    return ""


_KINDS = ("requests", "input_tokens", "output_tokens", "tokens")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def read_limits(headers: Mapping[str, str], template: str) -> RateLimits:
    """The rate limits in a response. `template` spells a header's name from {kind} and {part}."""
    limits = {}
    for kind in _KINDS:
        name = template.replace("{kind}", kind.replace("_", "-"))
        limit = _number(headers.get(name.format(part="limit"), ""))
        if not limit:
            continue
        if (remaining := _number(headers.get(name.format(part="remaining"), ""))) is not None:
            reset = _reset(headers.get(name.format(part="reset"), ""))
            limits[kind] = RateLimit(int(limit), int(remaining), reset)
    return limits


def read_retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, if it says."""
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    seconds = _number(value)
    return _seconds_until(value, parsedate_to_datetime) if seconds is None else seconds


def _reset(value: str) -> float | None:
    """OpenAI gives a span, such as 6m0s; Anthropic gives the moment."""
    if spans := re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", value):
        return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in spans)
    return _seconds_until(value, datetime.fromisoformat)


def _seconds_until(value: str, parse: Callable[[str], datetime]) -> float | None:
    try:
        return max(0.0, (parse(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def _number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
