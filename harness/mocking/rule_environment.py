"""One trial's mocks: take a call, find its rule, and answer as the real tool would."""

from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from harness.core.errors import HarnessError, MockError, TemplateError
from harness.core.files import to_json
from harness.core.suite import Case, MockRule, Suite, Tool
from harness.core.trace import MockState, ToolCall
from harness.core.user_code import describe_crash
from harness.jsondata.schema import call_error
from harness.jsondata.values import copy_json
from harness.mocking import ToolError, records
from harness.mocking.rules import (
    COLLECTION_ACTIONS,
    all_rules,
    applies,
    describe_fault,
    planted_faults,
)
from harness.mocking.shell_script import CALL_TOOL, NOTE, ShellScript, inner_call
from harness.templates.clock import clock_values
from harness.templates.render import render

if TYPE_CHECKING:
    from asyncio import Lock

# Shared, because providers keep a list's wire form by its identity.
_SCRIPT_TOOLS = [CALL_TOOL]
_NO_TOOLS: list[Tool] = []


class Mocks:
    def __init__(self, suite: Suite, case: Case, memory: MockState | None = None) -> None:
        declared = suite.tools_for(case)
        self._suite = suite
        self._case = case
        self._script_file = suite.script if declared is None else None
        self._script: ShellScript | None = None
        self._rules = all_rules(declared or (), case)
        undeclared = _SCRIPT_TOOLS if self._script_file else _NO_TOOLS
        self.tools: list[Tool] = undeclared if declared is None else declared
        self.note = NOTE if self._script_file else ""

        seeded = suite.state_for(case)
        if memory is None:
            memory = MockState(state=seeded, unfired=planted_faults(self._rules, case))
        self.memory = MockState(**copy_json(vars(memory)))
        for _, rule in self._rules:
            if rule.action in COLLECTION_ACTIONS:
                self.memory.state.setdefault(rule.value, [])
        self._ids = records.Ids(self.memory.ids, seeded)

    async def answer(
        self, tool: str, params: Any, *, turn: int | None = None, step: int | None = None
    ) -> ToolCall:
        """Raises MockError where a mock crashes or runs out of time."""
        fields: dict[str, Any] = {"timestamp": datetime.now(UTC).isoformat()[:-6] + "Z"}
        fault = call_error(self.tools, tool, params)
        if self._script_file:
            tool, params = inner_call(tool, params)
        params = copy_json(params)
        if fault:
            fields |= {"error": fault, "invalid": True}
        else:
            async with self._one_at_a_time:
                fields |= await self._outcome(tool, copy_json(params))
        place = {name: n for name, n in (("turn", turn), ("step", step)) if n is not None}
        return ToolCall(tool=tool, params=params, **fields, **place)

    def close(self) -> None:
        if self._script:
            self._script.close()
            self._script = None

    @cached_property
    def _one_at_a_time(self) -> "Lock":
        from asyncio import Lock

        return Lock()

    @cached_property
    def _clock(self) -> dict[str, Any]:
        return clock_values(self._case)

    async def _outcome(self, tool: str, params: dict[str, Any]) -> dict[str, Any]:
        number = self.memory.calls[tool] = self.memory.calls.get(tool, 0) + 1
        fitting = (r for name, r in self._rules if name == tool and applies(r, params, number))
        rule = next(fitting, None)
        try:
            result = await (
                self._apply(rule, tool, params) if rule else self._default(tool, params)
            )
            return {"result": copy_json(result)}
        except ToolError as error:
            return {"error": str(error) or "The tool failed."}
        except TemplateError as error:
            raise MockError(f"a template in the mock for {tool} failed: {error}") from None
        except (MockError, HarnessError, OSError) as error:
            raise MockError(f"the mock for {tool} failed: {error}") from None
        except Exception as error:
            raise MockError(f"the mock for {tool} failed: {describe_crash(error)}") from None

    async def _apply(self, rule: MockRule, tool: str, params: dict[str, Any]) -> Any:
        match rule.action:
            case "returns":
                return self._render(rule.value, params)
            case "error":
                if (fault := describe_fault(tool, rule)) in self.memory.unfired:
                    self.memory.unfired.remove(fault)
                message = self._render(rule.value, params)
                raise ToolError(message if isinstance(message, str) else to_json(message))
            case "python":
                return await self._run_handler(rule, tool, params)
            case "create":
                return records.create(
                    rule, self._with_set_fields(rule, params), self.memory, self._ids
                )
            case "list":
                writable = self._writable_fields(rule.value)
                return records.select(self.memory.state[rule.value], params, writable)
        key = records.id_parameter(rule, self._parameters(tool) or params)
        if key is None:
            raise MockError("no parameter holds the record's id. Name one with `key`.")
        fields = self._with_set_fields(rule, params)
        return records.act_on_one(rule, key, fields, self.memory.state[rule.value])

    async def _default(self, tool: str, params: dict[str, Any]) -> Any:
        if self._script_file:
            if self._suite.path is None:
                raise MockError("a script is not run from a saved copy of the suite.")
            path = self._suite.locate(self._script_file)
            self._script = self._script or ShellScript(path, self.memory.files)
            try:
                return await self._script.call(tool, params)
            finally:
                self.memory.files = self._script.files()
        if schema := self._declared(tool).output_schema:
            from harness.mocking.fake_data import fake_answer

            return fake_answer(schema, tool, params, self._clock.get("now"), self._ids.new)
        if params.get("id") is not None:
            return params
        return params | {"id": self._ids.new(records.noun_of(tool))}

    def _with_set_fields(self, rule: MockRule, params: dict[str, Any]) -> dict[str, Any]:
        return params | copy_json(self._render(rule.sets, params)) if rule.sets else params

    def _render(self, value: Any, params: dict[str, Any]) -> Any:
        names = {"params": params, "state": self.memory.state, "id": self._ids.new}
        return render(value, names | self._clock)

    async def _run_handler(self, rule: MockRule, tool: str, params: dict[str, Any]) -> Any:
        from harness.core.user_code import DEFAULT_SECONDS
        from harness.mocking.handlers import Handler

        # It works on copies, so one that crashes or runs on past its time changes nothing.
        state = copy_json(self.memory.state)
        ids = records.Ids(dict(self.memory.ids), self._suite.state_for(self._case))
        offered = {"params": params, "state": state, "new_id": ids.new, "tool": tool}
        offered["now"] = self._clock.get("now")
        handler = Handler(self._suite, rule.value)
        try:
            result = await handler.run(offered, rule.timeout or DEFAULT_SECONDS)
        except ToolError as refusal:
            result = refusal
        try:
            self.memory.state |= MockState(state=copy_json(state)).state
            self.memory.ids.update(ids.counts)
            if isinstance(result, ToolError):
                raise result
            return copy_json(result)
        except (TypeError, ValueError, RecursionError) as error:
            raise MockError(
                "its result must be JSON, and its state lists of records "
                f"({str(error).splitlines()[0]})"
            ) from None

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
