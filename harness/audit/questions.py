"""Questions whose answers are saved, so that `--apply` writes what was shown, and pays once."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from harness.core.asking import ask, first_object
from harness.core.model import ChatConfig
from harness.core.trace import Reply
from harness.scheduling.retry import ScheduledModel
from harness.storage.outputs import SavedReply

T = TypeVar("T")


class Answer(NamedTuple, Generic[T]):
    """What was made of a model's JSON, and whether an earlier command paid for it."""

    value: T
    is_reused: bool


async def ask_once(
    model: ScheduledModel,
    config: ChatConfig,
    question: str,
    folder: Path,
    read: Callable[[dict[str, object]], T],
) -> Answer[T]:
    """An answer that `read` raises on is not saved, so the next command asks again."""
    key = json.dumps([model.name, model.info.identity.model_dump(), config.system, question])
    saved = SavedReply(folder, key)
    if earlier := saved.read():
        return Answer(read(first_object(earlier.text)), True)
    text = await ask(model, config, question)
    value = read(first_object(text))
    # A workspace that cannot be written must not cost the answer.
    with suppress(OSError):
        saved.write(Reply(text=text))
    return Answer(value, False)
