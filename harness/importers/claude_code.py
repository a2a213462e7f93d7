"""Claude Code: the transcripts under ~/.claude/projects, and `--output-format stream-json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.text import display_path
from harness.core.trace import Ending, Reply, Usage, UserMessage
from harness.importers.anthropic import blocks_of, message_events
from harness.importers.conversation import Conversation, ImportedData
from harness.importers.sources import Located, UnknownShapeError, reading, records
from harness.wire.anthropic import read_usage

# The client writes these as the user's, though they ask nothing of the model.
_LOCAL_OUTPUT = ("<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
_COMMAND = ("<command-name>", "<command-message>")
_DECLINED = "[Request interrupted by user for tool use]"
_INTERRUPTED = "[Request interrupted by user"


def read(paths: Sequence[Path]) -> ImportedData:
    """A conversation for each session in the files, with its subagents' calls merged in."""
    subagents = {path: sorted(path.with_suffix("").glob("subagents/*.jsonl")) for path in paths}
    included = {file for files in subagents.values() for file in files}
    conversations = []
    for path in (path for path in paths if path not in included):
        sessions = _sessions(path)
        for file in subagents[path]:
            sessions[0] += [line for lines in _sessions(file) for line in lines]
            sessions[0].sort(key=lambda line: str(line[1].get("timestamp", "")))
        conversations += [_Session(display_path(path), lines).read() for lines in sessions]
    return ImportedData(conversations)


def _sessions(path: Path) -> list[list[Located]]:
    """The lines of each run in a file, with the lines of one split message put together."""
    sessions: dict[str | None, list[Located]] = {}
    replies: dict[tuple[str | None, str], dict[str, Any]] = {}
    for where, line in records(path):
        with reading(where):
            kind, session = line["type"], line.get("session_id")
            if kind not in ("user", "assistant", "result"):
                # The client adds kinds of bookkeeping with each release. None holds a message.
                if isinstance(line.get("message"), dict) or "role" in line or kind == "tool_use":
                    raise UnknownShapeError(f"Claude Code writes no message of type {kind!r}")
                continue
            if kind == "assistant" and _joins_earlier(line["message"], replies, session):
                continue
            sessions.setdefault(session, []).append((where, line))
    spoken = [lines for lines in sessions.values() if any("message" in line for _, line in lines)]
    if not spoken:
        raise HarnessError(
            "the file holds no Claude Code messages.",
            where=path,
            mend="Give a transcript, or the output of --output-format stream-json --verbose.",
        )
    return spoken


def _joins_earlier(
    message: dict[str, Any], replies: dict[tuple[str | None, str], dict[str, Any]], run: str | None
) -> bool:
    message["content"] = blocks_of(message["content"])
    whole = replies.setdefault((run, message["id"]), message) if message.get("id") else message
    if whole is message:
        return False
    whole["content"] += [block for block in message["content"] if block not in whole["content"]]
    whole |= {key: message[key] for key in ("stop_reason", "usage") if message.get(key)}
    return True


class _Session:
    def __init__(self, where: str, lines: list[Located]) -> None:
        self.conversation = Conversation(where)
        self.lines = lines
        # A subagent's transcript that is imported by itself is the conversation.
        self.has_main = not all(line.get("isSidechain") for _, line in lines)
        # A slash command, which is a turn only if the model goes on to answer it.
        self.command: UserMessage | None = None
        # How the session ended, if nothing more follows.
        self.ending: Ending | None = None
        # The main agent's replies since the last result line.
        self.unbilled: list[Reply] = []
        self.has_subagent = False

    def read(self) -> Conversation:
        for where, line in self.lines:
            with reading(where):
                if line["type"] == "result":
                    self._result(line)
                elif line.get("parent_tool_use_id") or (line.get("isSidechain") and self.has_main):
                    self._subagent(line["message"])
                elif line["type"] == "assistant":
                    self._assistant(line)
                elif not (line.get("isMeta") or line.get("isCompactSummary")):
                    self._user(line["message"])
        conversation = self.conversation
        if self.has_subagent:
            # Not all of a subagent's tokens are on record, so the total is unknown.
            for reply in conversation.replies:
                reply.usage = None
        if self.ending and self.ending.outcome != "completed":
            conversation.ending = self.ending
        elif self.ending:
            conversation.awaits_reply = False
        elif any("session_id" in line for _, line in self.lines):
            conversation.stop("the stream was cut off: it has no closing result line")
        elif conversation.replies and not (conversation.awaits_reply or conversation.response):
            conversation.stop("the transcript was cut off in the middle of a reply")
        return conversation

    def _assistant(self, line: dict[str, Any]) -> None:
        message = line["message"]
        if line.get("isApiErrorMessage") or line.get("error"):
            text = " ".join(block.get("text", "") for block in message["content"])
            self.ending = Ending(outcome="error", reason=f"the source ends in an API error: {text}")
            return
        if message.get("model") == "<synthetic>":
            return
        # A line written before its reply stopped counts only the first few output tokens.
        usage = message.get("usage") if message.get("stop_reason") else None
        events = message_events(message | {"usage": usage})
        self.conversation.add(*filter(None, [self.command]), *events)
        self.conversation.model = self.conversation.model or str(message.get("model") or "") or None
        self.unbilled += [event for event in events if isinstance(event, Reply)]
        self.command = self.ending = None

    def _user(self, message: dict[str, Any]) -> None:
        for event in message_events(message):
            text = event.text.lstrip() if isinstance(event, UserMessage) else ""
            if text.startswith(_DECLINED):
                self.ending = Ending()
            elif text.startswith(_INTERRUPTED):
                self.ending = Ending(outcome="error", reason="the user interrupted the last reply")
            elif text.startswith(_COMMAND):
                self.command = UserMessage(text=text)
            elif text.startswith(_LOCAL_OUTPUT):
                self.command = None
            else:
                self.conversation.add(event)
                self.command = self.ending = None

    def _subagent(self, message: dict[str, Any]) -> None:
        """Its calls count. Its brief is no turn of the user's, and its words are no response."""
        self.has_subagent = True
        for event in message_events(message):
            if isinstance(event, Reply) and not event.calls:
                continue
            if not isinstance(event, UserMessage):
                self.conversation.add(event)

    def _result(self, line: dict[str, Any]) -> None:
        kind = line["subtype"]
        if kind == "error_max_turns":
            self.ending = Ending(outcome="failed", reason="the model reached the limit of turns")
        elif kind != "success" or line.get("is_error"):
            reason = f"the source ends in an error: {line.get('result') or kind}"
            self.ending = Ending(outcome="error", reason=reason)
        else:
            self.ending = self.ending or Ending()
        if self.unbilled and line.get("stop_reason"):
            self.unbilled[-1].stop_reason = str(line["stop_reason"])
        if self.unbilled and (total := read_usage(line.get("usage") or {})):
            for reply in self.unbilled:
                reply.usage = total if reply is self.unbilled[-1] else Usage()
        self.unbilled = []
