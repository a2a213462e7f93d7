"""Ollama cuts a prompt that outgrows its context, and only its count of input tokens shows it."""

from collections.abc import Sequence

from harness.core.lazy_regex import lazy_regex
from harness.core.model import ChatConfig
from harness.core.trace import PROMPT_CUT, Message, Reply, ToolAnswer, UserMessage
from harness.jsondata.values import leaves

# No tokenizer joins two of these, so a text has at least as many tokens as words.
_WORD = lazy_regex(r"[^\s!-&(-/:-@\[-`{-~]+")
# Fewer fit in the smallest usual context, of 2,048 tokens.
_FEWEST_WORDS = 1000
_MARGIN = 0.9
# Few texts have more. A count that is this low is worth a closer look.
_CHARACTERS_PER_TOKEN = 4.5
# Ollama keeps a whole context, or in newer releases two tokens more than half of one.
_CUT_LENGTHS = {kept for power in range(11, 21) for kept in (2**power, 2 ** (power - 1) + 2)}


def mark_cut_prompt(
    reply: Reply, config: ChatConfig, history: Sequence[Message], request_bytes: int
) -> None:
    """Give the reply the stop reason PROMPT_CUT if the server plainly read less than was sent."""
    read = reply.usage.all_input_tokens if reply.usage else 0
    if not read or request_bytes < read * _CHARACTERS_PER_TOKEN:
        return
    texts = [config.system]
    texts += [one.call.answer if isinstance(one, ToolAnswer) else one.text for one in history]
    # Some chat templates show the tools only beside a message of the user's.
    for tool in config.tools if history and isinstance(history[-1], UserMessage) else ():
        texts += [one for one in leaves([tool.description, tool.input_schema]) if type(one) is str]
    text = " ".join(texts)
    words = len(_WORD.findall(text))
    is_too_few = words > _FEWEST_WORDS and read < words * _MARGIN
    is_at_limit = (
        read in _CUT_LENGTHS and len(" ".join(text.split())) > read * _CHARACTERS_PER_TOKEN
    )
    if is_too_few or is_at_limit:
        reply.stop_reason = PROMPT_CUT
        reply.stop_detail = f"it read {read:,} tokens of a prompt of {words:,} words"
