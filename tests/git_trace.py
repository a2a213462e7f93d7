"""A trace in which an agent looks at a repository, and stages nothing."""

import json
from pathlib import Path

STATUS = "git_status", {"repo_path": "repo"}


def write_bad_trace():
    call = {"id": "1", "function": {"name": STATUS[0], "arguments": json.dumps(STATUS[1])}}
    trace = [
        {"role": "user", "content": "Stage my work."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "modified: a.py"},
        {"role": "assistant", "content": "Done."},
    ]
    Path("bad.json").write_text(json.dumps(trace))
