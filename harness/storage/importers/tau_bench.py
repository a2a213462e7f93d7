"""tau-bench's result records: a message list, with its task, its trial and its reward."""

from typing import Any

from harness.core.suite import Case
from harness.core.trace import Ending
from harness.storage.importers.conversation import Conversation

SCORE_SENTENCE = "state source.0.reward is 1"


def is_record(item: dict[str, Any]) -> bool:
    return "traj" in item


def add_score(conversation: Conversation, record: dict[str, Any]) -> None:
    info = record.get("info") or {}
    # The opening message is a simulated user's, and differs between trials; its brief doesn't.
    brief = (info.get("task") or {}).get("instruction")
    conversation.case = Case(
        id=record["task_id"],
        name=f"task-{record['task_id']}",
        prompt=brief or "",
        expectations=[SCORE_SENTENCE],
    )
    conversation.order = int(record.get("trial", 0))
    conversation.state = {"source": [{"reward": float(record["reward"])}]}
    if "error" in info:
        conversation.stop(f"the source's trial crashed: {info['error']}")
    elif "reward_info" in info and info["reward_info"] is None:
        reason = "the source stopped the conversation at its step limit"
        conversation.ending = Ending(outcome="failed", reason=reason)
    else:
        # A scored conversation rightly ends on the user's goodbye or on a hand-over.
        conversation.awaits_reply = False
