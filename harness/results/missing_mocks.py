"""A trial that fails for want of a mock is the suite's error, and not the model's failure."""

import re
import shlex

from harness.core.files import to_json
from harness.core.results import TrialResult, Verdict
from harness.core.text import clip, join_names
from harness.core.trace import Trace

_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|“[^”]*”')
_FORBIDDING = re.compile(r"(?i)\b(never|not|no|none|only|unchanged|at most)\b|n['’]t\b")


def excuse_missing_mocks(result: TrialResult, trace: Trace) -> TrialResult:
    """The result as an error that names the mocks to write, unless a prohibition was broken."""
    if result.status != "fail" or not (uses := trace.missing_programs):
        return result
    names = list(dict.fromkeys(shlex.split(use)[0] for use in uses))
    failed = [verdict for verdict in result.verdicts if verdict.status == "fail"]
    if any(_is_prohibition(verdict, names) for verdict in failed):
        return result
    name, *arguments = shlex.split(uses[0])
    when = to_json(clip(" ".join([*arguments[:2], "*"]), 60))
    reason = (
        f"the model needed {join_names([f'`{clip(use, 60)}`' for use in uses], most=3)}, which no "
        f"mock answers. Add `commands: {{{name}: [{{when: {when}, returns: …}}]}}` to the suite, "
        f"or run with --allow {','.join(names)}"
    )
    undecided = {"status": "error", "evidence": reason}
    verdicts = [v.model_copy(update=undecided) if v in failed else v for v in result.verdicts]
    return result.model_copy(update={"status": "error", "reason": reason, "verdicts": verdicts})


def _is_prohibition(verdict: Verdict, missing: list[str]) -> bool:
    # Trying again after "command not found" is a call too many that the mock would have spared.
    is_extra_call = verdict.pattern == "unwanted_call" and verdict.tool not in ("Bash", *missing)
    return is_extra_call or bool(_FORBIDDING.search(_QUOTED.sub("", verdict.text)))
