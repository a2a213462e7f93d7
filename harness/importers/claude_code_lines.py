"""Which lines of a Claude Code transcript are the conversation, and which the user wrote."""

import re
from typing import Any

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.importers.sources import Located, UnknownShapeError, reading
from harness.wire.common import blocks_of

Line = dict[str, Any]

# These repeat or describe messages that have lines of their own.
_COPIES = ("api-request", "attachment", "progress", "stream_event", "system", "control_")
# The client writes these as the user's, though they ask nothing of the model.
LOCAL_OUTPUT = ("<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
COMMAND = ("<command-name>", "<command-message>")
_PEOPLE = ("human", "channel")
# Older clients do not mark their own messages, so only the text shows them.
_NOTICE = lazy_regex(
    r"<[\w-]+-notification\b|<teammate-message|\w+ hook feedback:"
    r"|This session is being continued from a previous conversation"
)
# These may come before the user's own words, in the same text.
_CONTEXT = lazy_regex(r"<(system-reminder|ide_\w+|user-prompt-submit-hook)>.*?</\1>", re.DOTALL)


def message_lines(lines: list[Located]) -> list[Located]:
    """A file's lines, where a message that the client wrapped stands as a line of its own."""
    found = []
    for where, line in lines:
        if isinstance(line, HarnessError):
            raise line
        with reading(where):
            line = _unwrapped(line)
            kind = line["type"]
            # The client adds kinds of bookkeeping with each release.
            is_known = kind in ("user", "assistant", "result") or kind.startswith(_COPIES)
            if not is_known and _holds_message(line):
                raise UnknownShapeError(
                    f"a line of unknown type {kind!r} holds a message or a call"
                )
        found.append((where, line))
    return found


def _unwrapped(line: Line) -> Line:
    if line["type"] == "attachment" and line["attachment"].get("type") == "queued_command":
        # What arrived while the model was at work: the user's typing, or a task's notice.
        queued = line["attachment"]
        mode = queued.get("commandMode") or "prompt"
        origin = queued.get("origin") if mode == "prompt" else {"kind": mode}
        message = {"role": "user", "content": queued["prompt"]}
        marks = {"origin": origin, "isMeta": queued.get("isMeta")}
        return line | marks | {"type": "user", "message": message}
    inner = (line.get("data") or {}).get("message") if line["type"] == "progress" else None
    if isinstance(inner, dict) and inner.get("type") in ("user", "assistant"):
        # Older clients keep a subagent's messages only here.
        agent = {"isSidechain": True, "agentId": line["data"].get("agentId")}
        return line | agent | {"type": inner["type"], "message": inner["message"]}
    return line


def _holds_message(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_message, value))
    if not isinstance(value, dict):
        return False
    is_message = isinstance(value.get("message"), dict) or {"role", "content"} <= value.keys()
    is_call = value.get("type") in ("tool_use", "tool_result")
    return is_message or is_call or any(map(_holds_message, value.values()))


def is_prompt(line: Line) -> bool:
    """Whether a person wrote this line. Results and notices have the user's role too."""
    is_clients = any(line.get(key) for key in ("isMeta", "isCompactSummary", "isSynthetic"))
    if line["type"] != "user" or is_clients:
        return False
    blocks = blocks_of(line["message"]["content"])
    if any(block["type"] == "tool_result" for block in blocks):
        return False
    if kind := (line.get("origin") or {}).get("kind"):
        return kind in _PEOPLE
    return not (blocks and all(_is_notice(block.get("text", "").strip()) for block in blocks))


def _is_notice(text: str) -> bool:
    rest = _CONTEXT.sub("", text).strip()
    return bool(_NOTICE.match(rest) if rest else text)


def without_rewound(lines: list[Located]) -> list[Located]:
    """Without the branches that the user went back on, and the subagents that those started."""
    nodes: dict[str, Line] = {}
    for _, line in lines:
        if line.get("uuid") and ("parentUuid" in line):
            nodes.setdefault(line["uuid"], line)
    rewound = _rewound(nodes)
    kept, is_rewound = [], False
    agents: dict[str | None, bool] = {}
    for where, line in lines:
        if not line.get("isSidechain"):
            is_rewound = line["uuid"] in rewound if line.get("uuid") else is_rewound
        # A subagent belongs to the branch on which it began.
        agent = line.get("agentId") if line.get("isSidechain") else None
        if not (agents.setdefault(agent, is_rewound) if agent else is_rewound):
            kept.append((where, line))
    return kept


def _rewound(nodes: dict[str, Line]) -> set[str]:
    """Lines form a tree by parentUuid, and the newest message is on the branch that was kept.

    Parallel calls branch too, so a branch is rewound only where a prompt begins it or replaces it.
    """
    main = {uuid: line for uuid, line in nodes.items() if not line.get("isSidechain")}
    uuid = next((uuid for uuid in reversed(main) if _is_spoken(main[uuid])), None)
    # For each line on the kept branch, the next message on it. Above the first line is None.
    following: dict[str | None, Line | None] = {}
    after = None
    while uuid in nodes and uuid not in following:
        line = nodes[uuid]
        following[uuid] = after
        after = line if line["type"] == "assistant" or is_prompt(line) else after
        uuid = _parent(line)
    if uuid is None and after and is_prompt(after) and not line.get("subtype"):
        following[None] = after
    kept_replies = {_reply_id(nodes[one]) for one in following if one}
    forks: dict[str | None, str | None] = {one: one for one in following}
    rewound: set[str] = set()
    for uuid, line in main.items():
        if uuid in following or (parent := _parent(line)) not in forks:
            continue
        forks[uuid], successor = forks[parent], following[forks[parent]]
        if (
            forks[uuid] is None
            and successor
            and line.get("sessionId") != successor.get("sessionId")
        ):
            continue
        is_other_reply = line["type"] == "assistant" and _reply_id(line) not in kept_replies
        is_replaced = is_other_reply and successor and is_prompt(successor)
        if parent in rewound or is_prompt(line) or is_replaced:
            rewound.add(uuid)
    return rewound


def _is_spoken(line: Line) -> bool:
    """A command such as /exit can hang from any line, and does not show which branch was kept."""
    if line["type"] == "assistant":
        return bool(line["message"].get("model") != "<synthetic>")
    texts = (one.get("text", "") for one in blocks_of(line.get("message", {}).get("content", "")))
    return is_prompt(line) and not "".join(texts).lstrip().startswith((*LOCAL_OUTPUT, *COMMAND))


def _parent(line: Line) -> Any:
    return line["parentUuid"] or line.get("logicalParentUuid")


def _reply_id(line: Line) -> Any:
    return (line["type"] == "assistant" and line["message"].get("id")) or line["uuid"]
