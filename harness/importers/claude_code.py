"""Claude Code: the transcripts under ~/.claude/projects, and `--output-format stream-json`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.core.text import display_path, plural
from harness.core.trace import Ending, Reply, Usage, UserMessage
from harness.importers.anthropic import message_events
from harness.importers.claude_code_lines import (
    COMMAND,
    LOCAL_OUTPUT,
    is_prompt,
    message_lines,
    without_rewound,
)
from harness.importers.conversation import Conversation, ImportedData
from harness.importers.damage import DamagedRecordError
from harness.importers.sources import Located, reading, records
from harness.wire.anthropic import read_usage
from harness.wire.common import blocks_of

_SESSION_ID = lazy_regex(r'"session_id"\s*:\s*"([^"]+)"')
_DECLINED = "[Request interrupted by user for tool use]"
_INTERRUPTED = "[Request interrupted by user"


def read(paths: Sequence[Path]) -> ImportedData:
    """A conversation for each session in the files, with its subagents' calls merged in."""
    subagents = {path: sorted(path.with_suffix("").glob("subagents/*.jsonl")) for path in paths}
    included = {file for files in subagents.values() for file in files}
    source, silent, rewound = ImportedData([]), [], 0
    for path in (path for path in paths if path not in included):
        sessions = _sessions(records(path))
        for number, session in enumerate(sessions):
            conversation = Conversation(display_path(path))
            with conversation.isolating():
                files = [session, *(list(records(one)) for one in subagents[path] if not number)]
                lines = _interleaved(list(map(message_lines, files)))
                conversation.started = _start_of(lines)
                kept = without_rewound(lines)
                rewound += len(kept) < len(lines)
                _Session(conversation, _joined(kept)).read()
            if conversation.fault or any(_is_of_a_run(line) for _, line in lines):
                source.conversations.append(conversation)
            elif len(sessions) == 1:
                silent.append(path)
    if not source.conversations:
        raise HarnessError(
            "the file holds no Claude Code messages.",
            where=paths[0],
            mend="Give a transcript, or the output of --output-format stream-json --verbose.",
        )
    if silent:
        source.notes.append(f"Left out {plural(len(silent), 'file')} with no messages.")
    if rewound:
        source.notes.append(f"Left out what the user rewound in {plural(rewound, 'session')}.")
    return source


def _sessions(lines: Iterable[Located]) -> list[list[Located]]:
    """The lines of each run in a file. A line of no known run goes to those on either side."""
    runs: dict[str, list[Located]] = {}
    latest, unplaced = None, []
    for where, line in lines:
        if isinstance(line, dict):
            name = str(line.get("session_id") or latest or "")
            # A copy of the result, which is most of a large transcript.
            line.pop("toolUseResult", None)
        elif isinstance(line, DamagedRecordError) and (named := _SESSION_ID.search(line.text)):
            name = named[1]
        else:
            unplaced.append((where, line))
            if latest is not None:
                runs[latest].append((where, line))
            continue
        runs.setdefault(name, []).extend([*unplaced, (where, line)])
        latest, unplaced = name, []
    return list(runs.values()) or [unplaced]


def _is_of_a_run(line: dict[str, Any]) -> bool:
    """A stream that only began is a run that crashed."""
    return "message" in line or line.get("subtype") == "init"


def _start_of(lines: list[Located]) -> float | None:
    with suppress(ValueError):
        first = min(str(line["timestamp"]) for _, line in lines if line.get("timestamp"))
        return datetime.fromisoformat(first).timestamp()
    return None


def _interleaved(files: list[list[Located]]) -> list[Located]:
    """By time, with each file's own order kept: a queued message has the time of its typing."""
    timed: list[tuple[str, Located]] = []
    for lines in files:
        times = accumulate((str(line.get("timestamp", "")) for _, line in lines), max)
        timed += zip(times, lines, strict=True)
    return [located for _, located in sorted(timed, key=lambda pair: pair[0])]


def _joined(lines: list[Located]) -> list[Located]:
    """The lines of one split message put together, and no line twice."""
    joined, seen = [], set()
    replies: dict[str, dict[str, Any]] = {}
    for where, line in lines:
        with reading(where):
            if line["type"] not in ("user", "assistant", "result") or line.get("uuid") in seen:
                continue
            seen.add(line.get("uuid") or object())
            if line["type"] != "assistant" or not _joins_earlier(line["message"], replies):
                joined.append((where, line))
    return joined


def _joins_earlier(message: dict[str, Any], replies: dict[str, dict[str, Any]]) -> bool:
    message["content"] = blocks_of(message["content"])
    whole = replies.setdefault(message["id"], message) if message.get("id") else message
    if whole is message:
        return False
    whole["content"] += [block for block in message["content"] if block not in whole["content"]]
    whole |= {key: message[key] for key in ("stop_reason", "usage") if message.get(key)}
    return True


class _Session:
    def __init__(self, conversation: Conversation, lines: list[Located]) -> None:
        self.conversation = conversation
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

    def read(self) -> None:
        for where, line in self.lines:
            with reading(where):
                if line["type"] == "result":
                    self._result(line)
                elif line.get("parent_tool_use_id") or (line.get("isSidechain") and self.has_main):
                    self._subagent(line["message"])
                elif line["type"] == "assistant":
                    self._assistant(line)
                else:
                    self._user(line)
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

    def _user(self, line: dict[str, Any]) -> None:
        if line.get("isMeta") or line.get("isCompactSummary"):
            return
        for event in message_events(line["message"]):
            text = event.text.lstrip() if isinstance(event, UserMessage) else ""
            if text.startswith(_DECLINED):
                self.ending = Ending()
            elif text.startswith(_INTERRUPTED):
                self.ending = Ending(outcome="error", reason="the user interrupted the last reply")
            elif text.startswith(COMMAND):
                self.command = UserMessage(text=text)
            elif text.startswith(LOCAL_OUTPUT):
                self.command = None
            elif is_prompt(line) or not isinstance(event, UserMessage):
                self.conversation.add(event)
                self.command = self.ending = None

    def _subagent(self, message: dict[str, Any]) -> None:
        self.has_subagent = True
        self.conversation.add_subagent(*message_events(message))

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
