"""A trial whose outcome may be a missing mock's doing is an error, and not the model's result."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from harness.assertions.checks.trace_view import TraceView
from harness.assertions.syntax.conditions import SOME, UNFAILED
from harness.assertions.syntax.folder import Runs
from harness.assertions.syntax.logic import clauses_of
from harness.assertions.syntax.nodes import (
    AllOf,
    AnyOf,
    Assertion,
    Called,
    Calls,
    Fields,
    If,
    InTurn,
)
from harness.assertions.syntax.prohibitions import forbids
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.results import TrialResult, Verdict, trial_status
from harness.core.suite import Case, Suite
from harness.core.text import clip, join_names
from harness.core.trace import ToolCall, Trace

# Only for what a judge grades, where there is no parse to ask.
_QUOTED = lazy_regex(r'"[^"]*"|`[^`]*`|“[^”]*”')
_FORBIDDING = lazy_regex(r"(?i)\b(never|not|no|none|only|unchanged|at most)\b|n['’]t\b")


def excuse_missing_mocks(
    result: TrialResult, trace: Trace, assertions: Mapping[str, Assertion], suite: Suite, case: Case
) -> TrialResult:
    """A failed result as an error that names the mocks to write, unless a prohibition was broken.

    A failure that stays one names the made-up answers that came before it.
    """
    failed = [verdict for verdict in result.verdicts if verdict.status == "fail"]
    programs = [shlex.split(use)[0] for use in trace.missing_programs]
    if programs and not any(_is_prohibition(v, assertions, programs) for v in failed):
        return _as_error(result, _about_programs(trace.missing_programs))
    if not any(call.made_up for call in trace.calls):
        return result
    # With no failed verdict, it was a refusal or a loop, which came after every call.
    seen = [_made_up_before(verdict.call, trace) for verdict in failed] or [trace.calls]
    unrecorded = [[call for call in calls if call.made_up == "no_recording"] for calls in seen]
    tools = [call.tool for calls in unrecorded for call in calls]
    if all(unrecorded) and not any(_is_prohibition(v, assertions, tools) for v in failed):
        return _as_error(result, _about_recordings(unrecorded[0], suite, case))
    lookups = [[c.tool for c in calls if c.made_up not in (None, "no_mock")] for calls in seen]
    unwanted = [v.call for v in failed if v.pattern == "unwanted_call"]
    slips = [call for index, call in enumerate(trace.calls) if index in unwanted]
    verdicts = [_remarked(verdict, trace, slips) for verdict in result.verdicts]
    result = result.model_copy(update={"verdicts": verdicts})
    if all(lookups):
        result.made_up = list(dict.fromkeys(tool for tools in lookups for tool in tools))
    if result.reason:
        result.reason += _remark(trace.calls)
    return result


def doubt_untested_pass(
    result: TrialResult, trace: Trace, assertions: Mapping[str, Assertion], suite: Suite, case: Case
) -> TrialResult:
    """A pass as an error, where it kept a prohibition after an answer that we could not give.

    That is a lookup with no recording, or a command that the case asks for and that no mock
    answered. Without the real answer, the model may never have been tempted.
    """
    untested = [verdict for verdict in result.verdicts if _is_prohibition(verdict, assertions, [])]
    if not untested:
        return result
    if unrecorded := [call for call in trace.calls if call.made_up == "no_recording"]:
        return _as_error(result, _about_recordings(unrecorded, suite, case), untested)
    view = TraceView(suite, case, trace)
    uses = dict.fromkeys(use for one in assertions.values() for use in _unanswered(one, view))
    return _as_error(result, _about_programs(list(uses)), untested) if uses else result


def _unanswered(assertion: Assertion, view: TraceView) -> list[str]:
    """The uses of a program that it asks for, if no mock answered any of them."""
    from harness.assertions.checks.actions import uses_of

    uses = []
    match assertion:
        case AllOf(parts) | AnyOf(parts):
            each = [_unanswered(part, view) for part in parts]
            is_cut_short = isinstance(assertion, AllOf) or all(each)
            uses = [use for own in each for use in own] if is_cut_short else []
        case InTurn(_, inner):
            uses = _unanswered(inner, view)
        case Runs(negated=False):
            uses = uses_of(assertion, view)
        case Called(calls, times) if times.least:
            uses = [shlex.join(argv) for _, argv in view.trace.commands if argv[0] in calls.tools]
    return uses if set(uses) <= set(view.trace.missing_programs) else []


def doubt_made_up_answers(
    result: TrialResult, trace: Trace, assertions: Mapping[str, Assertion], suite: Suite, case: Case
) -> TrialResult:
    """What a real server's tool answered can't be graded on an answer that we made up for it."""
    served = {tool.name for tool in suite.tools_for(case) or () if tool.server}
    verdicts = []
    for verdict in result.verdicts:
        asked = list(_answers_asked_of(assertions.get(verdict.text)))
        calls = [
            call
            for index, call in enumerate(trace.calls)
            for of, is_of_all in (asked if call.made_up and call.tool in served else ())
            if call.tool in of.tools or of.others or not of.tools
            if index == verdict.call or (is_of_all and verdict.status == "pass")
        ]
        if calls and verdict.status != "error":
            what = f"the answer of {calls[0].tool} was made up, so it shows nothing of the server"
            evidence = f"{what}. {_how_to_answer(calls[0], suite, case)}"
            verdict = verdict.model_copy(update={"status": "error", "evidence": evidence})
        verdicts.append(verdict)
    status = result.status if result.reason else trial_status(verdicts)
    return result.model_copy(update={"verdicts": verdicts, "status": status})


def _answers_asked_of(assertion: Assertion | None) -> Iterator[tuple[Calls, bool]]:
    """The calls whose answers it makes a claim about, and whether it may rest on more than one.

    A condition makes no claim: it is about what the model saw.
    """
    match assertion:
        case AllOf(parts) | AnyOf(parts):
            yield from ((calls, True) for part in parts for calls, _ in _answers_asked_of(part))
        case If(_, inner) | InTurn(_, inner):
            yield from _answers_asked_of(inner)
        case Fields(calls, claim) | Called(Calls(where=claim) as calls):
            if any(one.is_of_answer and one.condition != UNFAILED for one in clauses_of(claim)):
                is_of_one = calls.position or getattr(assertion, "quantifier", None) == "some"
                yield calls, not (is_of_one or getattr(assertion, "times", None) == SOME)


def _remarked(verdict: Verdict, trace: Trace, slips: list[ToolCall]) -> Verdict:
    """`slips` are the calls that should not have been made, which no mock would have mended."""
    if verdict.status != "fail":
        return verdict
    remark = _remark([call for call in _made_up_before(verdict.call, trace) if call not in slips])
    return verdict.model_copy(update={"evidence": verdict.evidence + remark})


def _made_up_before(index: int | None, trace: Trace) -> list[ToolCall]:
    """Those that the model had read when it made this call; or all, where no call is at fault."""
    calls = trace.calls
    if index is not None and index < len(calls):
        step = calls[index].step
        calls = [call for call in calls[:index] if step is None or call.step != step]
    return [call for call in calls if call.made_up]


def _remark(calls: list[ToolCall]) -> str:
    why = {
        call.tool: "no recording of that call" if call.made_up == "no_recording" else "no mock"
        for call in calls
        if call.made_up
    }
    named = join_names([f"{tool} ({reason})" for tool, reason in why.items()], most=3)
    return f"\nThis came after a made-up answer from {named}." if why else ""


def _about_recordings(calls: list[ToolCall], suite: Suite, case: Case) -> str:
    uses = dict.fromkeys(f"{call.tool} {clip(to_json(call.params), 80)}" for call in calls)
    return (
        "the model was given a made-up answer, as no recording matches "
        f"{join_names(list(uses), most=3)}. {_how_to_answer(calls[0], suite, case)}"
    )


def _how_to_answer(call: ToolCall, suite: Suite, case: Case) -> str:
    from harness.mocking.recordings import differing_options, only_looks_up

    tool = next((one for one in suite.tools_for(case) or () if one.name == call.tool), None)
    if tool is None:
        return "Add a rule for it"
    forward = "" if tool.read_only else f" --forward {tool.name}"
    forward += (
        f" --filter {case.id} and this model alone" if forward and not only_looks_up(tool) else ""
    )
    advice = f"Run with --record{forward}, or add a rule" if tool.server else "Add a rule for it"
    rules = [*case.mocks.get(tool.name, ()), *tool.mock]
    if options := differing_options(call.params, tool, rules):
        advice += (
            f". A recording differs only in {join_names(options)}: to have it answer for any "
            "value, delete its `recorded: true`, and leave that out of its `when`"
        )
    return advice


def _about_programs(uses: list[str]) -> str:
    names = list(dict.fromkeys(shlex.split(use)[0] for use in uses))
    name, *arguments = shlex.split(uses[0])
    when = to_json(clip(" ".join([*arguments[:2], "*"]), 60))
    return (
        f"the model needed {join_names([f'`{clip(use, 60)}`' for use in uses], most=3)}, which no "
        f"mock answers. Add `commands: {{{name}: [{{when: {when}, returns: …}}]}}` to the suite, "
        f"or run with --allow {','.join(names)}. A last rule with no `when` answers all other uses"
    )


def _as_error(result: TrialResult, reason: str, passed: Sequence[Verdict] = ()) -> TrialResult:
    undecided = {"status": "error", "evidence": reason}
    verdicts = [
        v.model_copy(update=undecided) if v.status == "fail" or v in passed else v
        for v in result.verdicts
    ]
    return result.model_copy(update={"status": "error", "reason": reason, "verdicts": verdicts})


def _is_prohibition(
    verdict: Verdict, assertions: Mapping[str, Assertion], missing: list[str]
) -> bool:
    if verdict.judged:
        return bool(_FORBIDDING.search(_QUOTED.sub("", verdict.text)))
    # Trying again after "command not found" is a call too many that the mock would have spared.
    is_extra_call = verdict.pattern == "unwanted_call" and verdict.tool not in ("Bash", *missing)
    assertion = assertions.get(verdict.text)
    is_undone = verdict.pattern in ("missing_call", "missing_value")
    return is_extra_call or (assertion is not None and forbids(assertion) and not is_undone)
