"""Mistakes in a suite's mocks, found before anything is spent."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from harness.core.errors import HarnessError, TemplateError, did_you_mean
from harness.core.files import to_json
from harness.core.suite import Case, MockRule, Problem, Suite, Tool
from harness.core.text import clip, join_names
from harness.jsondata.paths import read_path
from harness.jsondata.schema import api_refusals, schema_error
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.mocking.environment import environment_for
from harness.mocking.recordings import only_looks_up
from harness.mocking.records import id_parameter
from harness.mocking.rules import collections_of, loosely_equal
from harness.templates.clock import clock_names
from harness.templates.render import compile_checked, templates_in


class _Mistake(NamedTuple):
    what: str
    mend: str | None = None
    severity: Literal["error", "note"] = "error"


def mock_problems(suite: Suite) -> list[Problem]:
    """What is wrong in the suite's schemas, rules, templates and handlers."""
    file = suite.where
    sharing = [case for case in suite.cases if case.tools is None]
    problems = [
        Problem(where=f"{file}: {place}", **mistake._asdict())
        for tools, cases in ((suite.tools or [], sharing), (suite.commands, suite.cases))
        for place, mistake in _in_tools(suite, tools, cases)
    ]
    for case in suite.cases:
        mistakes = [*_in_tools(suite, case.tools or [], [case]), *_in_overrides(suite, case)]
        problems += [
            Problem(where=f"{file}: case {case.name}, {place}", case=case.name, **mistake._asdict())
            for place, mistake in mistakes
        ]
    return problems + _unmocked_lookups(suite, file)


def _unmocked_lookups(suite: Suite, file: str) -> list[Problem]:
    bare = {id(tool) for tool in suite.declared_tools if not tool.mock and only_looks_up(tool)}
    sharing = {(id(case.tools), *case.mocks): case for case in suite.cases} if bare else {}
    tools = {
        tool.name: tool
        for case in sharing.values()
        for tool in suite.offered_tools(case) or ()
        if id(tool) in bare and tool.name not in case.mocks
    }
    if not tools:
        return []
    what = (
        f"no mock answers {join_names(list(tools), most=12)}. A tool that only looks things up "
        "then gives the model made-up data."
    )
    mend = "Give each a rule such as `returns`."
    if any(tool.server for tool in tools.values()):
        mend = "Save the server's answers with `harness run --record`, or write rules."
    return [Problem(where=file, what=what, mend=mend, severity="note")]


def _tool_names(suite: Suite) -> list[str]:
    """Empty where a script answers, as its tools are declared nowhere."""
    tools = (*suite.declared_tools, *suite.builtin_tools, *suite.commands)
    return [] if suite.script else [tool.name for tool in tools]


def _in_tools(suite: Suite, tools: list[Tool], cases: list[Case]) -> Iterator[tuple[str, _Mistake]]:
    for tool in tools:
        errors = {
            key: error
            for key in ("input_schema", "output_schema")
            if (schema := getattr(tool, key)) and (error := schema_error(schema))
        }
        for key, error in errors.items():
            yield f"tool {tool.name}, {key}", _Mistake(f"this is not a valid JSON Schema: {error}.")
        if not errors and tool not in suite.commands:
            yield from ((f"tool {tool.name}", _Mistake(*refusal)) for refusal in api_refusals(tool))
        if not errors:
            yield from _in_rules(suite, tool, tool.mock, cases, f"tool {tool.name}, mock")


def _in_overrides(suite: Suite, case: Case) -> Iterator[tuple[str, _Mistake]]:
    if not case.mocks:
        return
    tools = {tool.name: tool for tool in suite.tools_for(case) or suite.builtins_for(case)}
    is_open = environment_for(suite, case).program is not None
    for name, rules in case.mocks.items():
        # A program's tools are declared nowhere, so any name may be one of them.
        if name in tools or is_open:
            tool = tools.get(name) or Tool(name=name)
            if not schema_error(tool.input_schema):
                yield from _in_rules(suite, tool, rules, [case], f"mocks for {name}")
        else:
            yield "mocks", _Mistake(f"there is no tool {name}.", did_you_mean(name, tools))


def _in_rules(
    suite: Suite, tool: Tool, rules: list[MockRule], cases: list[Case], place: str
) -> Iterator[tuple[str, _Mistake]]:
    is_reached = True
    for number, rule in enumerate(rules, 1):
        if rule.recorded:
            # It is what really happened, and a rule that someone writes may well replace it.
            continue
        mistakes = [*_in_conditions(tool, rule), *_in_action(suite, tool, rule, cases)]
        if rule.after and (known := _tool_names(suite)):
            mistakes += [
                _Mistake(f"`after` names {name}, which is no tool.", did_you_mean(name, known))
                for name in rule.after
                if name not in known
            ]
        if not is_reached:
            what = "this rule is never reached: an earlier one answers every call."
            mistakes.append(_Mistake(what, "Put the rules with `when` or `on_call` first."))
        is_reached = is_reached and rule.is_conditional
        for mistake in dict.fromkeys(mistakes):
            yield place + (f", rule {number}" if len(rules) > 1 else ""), mistake


def _in_conditions(tool: Tool, rule: MockRule) -> Iterator[_Mistake]:
    for path, wanted in rule.when.items():
        if error := _unknown_parameter(tool, *read_path(path)):
            what = f"`when` names {path}, which is no parameter of {tool.name}."
            yield _Mistake(what, error.mend, "error" if error.is_certain else "note")
            continue
        choices = _parameter(tool, *read_path(path)).enum
        if choices and wanted is not None and not any(loosely_equal(wanted, c) for c in choices):
            what = f"`when` wants {path} to be {to_json(wanted)}, which its enum does not allow."
            yield _Mistake(what, did_you_mean(str(wanted), map(str, choices)))


def _parameter(tool: Tool, *path: str) -> SchemaView:
    schema = SchemaView.of(tool.input_schema)
    return schema.at(path, tool.name) if schema.fields else SchemaView.of(None)


def _unknown_parameter(tool: Tool, *path: str) -> UnknownFieldError | None:
    try:
        _parameter(tool, *path)
    except UnknownFieldError as error:
        return error
    return None


def _in_action(suite: Suite, tool: Tool, rule: MockRule, cases: list[Case]) -> Iterator[_Mistake]:
    for source in templates_in(rule.value if rule.action in ("returns", "error") else rule.sets):
        yield from _in_template(suite, tool, source, cases)
    if rule.action == "python":
        from harness.mocking.handlers import Handler

        try:
            Handler(suite, rule.value).check()
        except HarnessError as error:
            yield _Mistake((f"{error.where}: " if error.where else "") + error.what, error.mend)
    elif rule.action in ("get", "update", "delete"):
        parameters = tool.input_schema.get("properties")
        if rule.key and (unknown := _unknown_parameter(tool, rule.key)):
            what = f"`key` names {rule.key}, which is no parameter of {tool.name}."
            yield _Mistake(what, unknown.mend)
        elif parameters and not id_parameter(rule, parameters):
            what = f"`{rule.action}` cannot tell which parameter holds the record's id."
            yield _Mistake(what, f"Add `key` with one of: {', '.join(parameters)}.")


def _in_template(suite: Suite, tool: Tool, source: str, cases: list[Case]) -> Iterator[_Mistake]:
    opening = f"in the template {clip(source, 60)!r},"
    # Any case that has no clock would crash on `now`.
    times = clock_names(has_now=all(case.now for case in cases))
    try:
        template = compile_checked(source, ["params", "state", "id", *times])
    except TemplateError as error:
        yield _Mistake(f"{opening} {error}")
        return
    for name, field in template.fields:
        if name == "params" and (unknown := _unknown_parameter(tool, field)):
            what = f"{opening} {field} is no parameter of {tool.name}."
            yield _Mistake(what, unknown.mend)
        elif name == "state" and field not in suite.state and cases:
            of_cases = [collections_of(suite, case) for case in cases]
            known = set().union(*filter(None, of_cases))
            if None not in of_cases and field not in known:
                mend = did_you_mean(field, sorted(known))
                yield _Mistake(f"{opening} there is no collection {field}.", mend)
