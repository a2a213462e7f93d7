"""Mock rules as an environment: find a call's rule, and answer as the real tool would."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from harness.core.errors import HarnessError, MockError, TemplateError
from harness.core.files import to_json
from harness.core.suite import Case, MockRule, State, Suite, Tool
from harness.core.trace import Snapshot, ToolCall
from harness.jsondata.schema import call_error
from harness.jsondata.values import copy_json
from harness.mocking import ToolError, records
from harness.mocking.handler_calls import shape_error
from harness.mocking.recordings import recorded_params, why_made_up
from harness.mocking.rules import (
    COLLECTION_ACTIONS,
    all_rules,
    applies,
    describe_error,
    injected_errors,
)
from harness.templates.clock import clock_values
from harness.templates.render import render
from harness.workers.user_code import DEFAULT_SECONDS, describe_crash


class _Invented(NamedTuple):
    value: Any


class RuleEnvironment:
    """Answers from the suite's mock rules. Other environments extend it, so rules hold in all."""

    instructions = ""
    program: Path | None = None

    def __init__(self, suite: Suite, case: Case) -> None:
        self._suite, self._case = suite, case
        self.tools = suite.offered_tools(case) or []
        self._rules = all_rules(self.tools, case)
        self._seed = suite.state_for(case)
        # A collection is replaced when it changes, so trials and snapshots can share the rest.
        self._state = self._seed.copy()
        for _, rule in all_rules(suite.tools_for(case) or (), case):
            if rule.action in COLLECTION_ACTIONS:
                self._state.setdefault(rule.value, [])
        self._calls: dict[str, int] = {}
        self._ids = records.Ids({}, self._seed)
        self._unfired = injected_errors(self._rules, case)

    @staticmethod
    def serves(suite: Suite, case: Case) -> bool:
        return True

    async def call(self, tool: str, params: Any) -> list[ToolCall]:
        return [await self._answer(tool, params, call_error(self.tools, tool, params))]

    def snapshot(self) -> Snapshot:
        counts = {"calls": dict(self._calls), "ids": dict(self._ids.counts)}
        return {"state": dict(self._state), **counts, "unfired": list(self._unfired)}

    def restore(self, snapshot: Snapshot) -> None:
        self._state, self._unfired = self._state | snapshot["state"], list(snapshot["unfired"])
        self._calls, self._ids.counts = dict(snapshot["calls"]), dict(snapshot["ids"])

    def close(self) -> None:
        pass

    def request_for(self, tool: str, params: Any) -> tuple[str, Any]:
        return tool, params

    def definition(self) -> Any:
        rules = [(name, rule.model_dump(exclude_defaults=True)) for name, rule in self._rules]
        return rules, [tool.output_schema for tool in self.tools]

    def code_files(self) -> list[str]:
        return [rule.value.rpartition(":")[0] for _, rule in self._rules if rule.action == "python"]

    async def _answer(self, tool: str, params: Any, invalid: str | None) -> ToolCall:
        if invalid:
            return ToolCall(tool=tool, params=copy_json(params), error=invalid, invalid=True)
        outcome = await self._outcome(tool, copy_json(params))
        return ToolCall(tool=tool, params=copy_json(params), **outcome)

    @cached_property
    def _clock(self) -> dict[str, Any]:
        return clock_values(self._case)

    async def _outcome(self, tool: str, params: dict[str, Any]) -> dict[str, Any]:
        rule = self._rule_for(tool, params)
        self._calls[tool] = self._calls.get(tool, 0) + 1
        try:
            answer = await (
                self._apply(rule, tool, params) if rule else self._default(tool, params)
            )
            if isinstance(answer, _Invented):
                reason = why_made_up(self._declared(tool), self._rules_of(tool))
                return {"result": copy_json(answer.value), "made_up": reason}
            return {"result": copy_json(answer)}
        except ToolError as error:
            return {"error": str(error) or "The tool failed."}
        except TemplateError as error:
            raise MockError(f"a template in the mock for {tool} failed: {error}") from None
        except (MockError, HarnessError, OSError) as error:
            raise MockError(f"the mock for {tool} failed: {error}") from None
        except Exception as error:
            raise MockError(f"the mock for {tool} failed: {describe_crash(error)}") from None

    def _rules_of(self, tool: str) -> list[MockRule]:
        return [rule for name, rule in self._rules if name == tool]

    def _rule_for(self, tool: str, params: dict[str, Any]) -> MockRule | None:
        rules, as_recorded = self._rules_of(tool), params
        if any(rule.recorded for rule in rules):
            as_recorded = recorded_params(params, self._declared(tool))
        for rule in rules:
            if applies(rule, tool, as_recorded if rule.recorded else params, self._calls):
                return rule
        return None

    async def _apply(self, rule: MockRule, tool: str, params: dict[str, Any]) -> Any:
        match rule.action:
            case "returns":
                return rule.value if rule.recorded else self._render(rule.value, params)
            case "error":
                if (described := describe_error(tool, rule)) in self._unfired:
                    self._unfired.remove(described)
                message = rule.value if rule.recorded else self._render(rule.value, params)
                raise ToolError(message if isinstance(message, str) else to_json(message))
            case "python":
                return await self._run_handler(rule, tool, params)
            case "list":
                writable = self._writable_fields(rule.value)
                return records.select(self._state[rule.value], params, writable)
        collection = self._state[rule.value] = list(self._state[rule.value])
        if rule.action == "create":
            return records.create(rule, self._with_set_fields(rule, params), collection, self._ids)
        key = records.id_parameter(rule, self._parameters(tool) or params)
        if key is None:
            raise MockError("no parameter holds the record's id. Name one with `key`.")
        return records.act_on_one(rule, key, self._with_set_fields(rule, params), collection)

    async def _default(self, tool: str, params: dict[str, Any]) -> Any:
        declared = self._declared(tool)
        if not declared.forwarded:
            return _Invented(self._invent(tool, params))
        if self._suite.forward is None:
            raise MockError("only the command that is recording can reach its server.")
        return await self._suite.forward(
            declared, params, self._calls | {tool: self._calls[tool] - 1}
        )

    def _invent(self, tool: str, params: dict[str, Any]) -> Any:
        if schema := self._declared(tool).output_schema:
            from harness.mocking.fake_data import fake_answer

            return fake_answer(schema, tool, params, self._clock.get("now"), self._ids.new)
        if params.get("id") is not None:
            return params
        return params | {"id": self._ids.new(records.noun_of(tool))}

    def _with_set_fields(self, rule: MockRule, params: dict[str, Any]) -> dict[str, Any]:
        return params | copy_json(self._render(rule.sets, params)) if rule.sets else params

    def _render(self, value: Any, params: dict[str, Any]) -> Any:
        names = {"params": params, "state": self._state, "id": self._ids.new}
        return render(value, names | self._clock)

    async def _run_handler(self, rule: MockRule, tool: str, params: dict[str, Any]) -> Any:
        from harness.mocking.handlers import Handler

        # It works on copies, so one that crashes or runs on past its time changes nothing.
        now = self._clock.get("now")
        offered = {"params": params, "state": self._state, "now": now, "tool": tool}
        outcome = await Handler(self._suite, rule.value).run(
            offered, self._ids.counts, self._seed, rule.timeout or DEFAULT_SECONDS
        )
        try:
            self._state |= _state_type().validate_python(outcome.get("state", {}))
        except ValueError as error:
            raise shape_error(error) from None
        self._ids.counts.update(outcome["ids"])
        if "error" in outcome:
            raise ToolError(outcome["error"])
        return outcome["result"]

    def _declared(self, name: str) -> Tool:
        return next((tool for tool in self.tools if tool.name == name), Tool(name=name))

    def _parameters(self, tool: str) -> dict[str, Any]:
        return dict(self._declared(tool).input_schema.get("properties", {}))

    def _writable_fields(self, collection: str) -> list[str]:
        return [
            field
            for name, rule in self._rules
            if rule.action in ("create", "update") and rule.value == collection
            for field in (*self._parameters(name), *rule.sets)
        ]


@cache
def _state_type() -> TypeAdapter[State]:
    return TypeAdapter(State)
