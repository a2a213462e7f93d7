import pytest

from harness.core.suite import MockRule

SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}}
TOOL = {"name": "create_task", "description": "Add one."}


@pytest.mark.parametrize(
    "document",
    [
        [TOOL | {"input_schema": SCHEMA, "cache_control": {}}],
        [{"type": "function", "function": TOOL | {"parameters": SCHEMA, "strict": True}}],
        [TOOL | {"type": "function", "parameters": SCHEMA}],
        {"$schema": "tools.json", "tools": [TOOL | {"inputSchema": SCHEMA, "annotations": {}}]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL | {"inputSchema": SCHEMA}]}},
        TOOL | {"input_schema": {"properties": SCHEMA["properties"]}},
    ],
)
def test_every_spelling_gives_the_same_tool(load, write, document):
    write("skill/evals/tools.json", document)
    suite = load(tools="tools.json")
    [tool] = suite.tools
    assert tool.model_dump(exclude_defaults=True) == TOOL | {"input_schema": SCHEMA}
    assert suite.problems == []


def test_a_cases_tools_replace_the_suites_and_files_are_read_once(load, write):
    write("skill/evals/a.yaml", "- name: a")
    write("skill/evals/b.yaml", "- a.yaml\n- name: b")
    suite = load({}, {"tools": ["a.yaml", "b.yaml", {"name": "c"}]}, {"tools": []}, tools="a.yaml")
    names = [[tool.name for tool in suite.tools_for(case)] for case in suite.cases]
    assert names == [["a"], ["a", "b", "c"], []]
    assert suite.cases[1].tools[0] is suite.tools[0]


def test_includes_that_go_round_are_refused(refused, write):
    write("skill/evals/a.yaml", "- b.yaml")
    write("skill/evals/b.yaml", "- name: b\n- a.yaml")
    assert "b.yaml:2 ([1]): tool files include each other: a.yaml → b" in refused(tools="a.yaml")


def test_includes_have_a_limit(refused, write):
    for n in range(30):
        write(f"skill/evals/{n}.json", [f"{n + 1}.json"])
    assert "limit of 20 levels" in refused(tools="0.json")


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        ({"name": "tasks create"}, "refuse the tool name"),
        ({"name": "a\n"}, "refuse the tool name"),
        ({"name": "first"}, "defined twice"),
        ({"description": "x"}, "name is missing"),
        ({"name": "a", "input_shema": {}}, "Did you mean input_schema?"),
        ({"name": "a", "args_schema": {"required": ["x"]}}, "could be the tool's schema"),
        ({"name": "a", "spec": {"properties": {"x": {}}}}, "could be the tool's schema"),
        ({"function": {"name": "a"}, "parameters": {"required": ["x"]}}, "could be the tool's"),
        ({"toolSpec": {"name": "a"}, "mock": {"returns": 1}}, "beside a name"),
        ({"name": "a", "mocks": {}}, "Did you mean mock?"),
        ({"name": "a", "returns": 1}, "under the tool's mock"),
        ({"name": "a", "type": "web_search_20250305"}, "cannot be mocked"),
        ({"name": "a", "parameters": {"title": {"type": "string"}}}, "not the JSON Schema"),
        ({"name": "a", "parameters": {"type": "dict"}}, 'cannot be "dict"'),
        ({"name": "a", "parameters": {}, "input_schema": {}}, "both"),
        ({"name": "a", "mock": {"when": {}}}, "this has none"),
        ({"name": "a", "mock": {"returns": 1, "error": "x"}}, "returns and error"),
        ({"name": "a", "mock": [{"return": 1}]}, "Did you mean returns?"),
        ({"name": "a", "mock": {"error": "x", "on_call": 0}}, "greater than or equal to 1"),
        ({"name": "a", "mock": {"error": None}}, "error cannot be null"),
        ({"name": "a", "mock": {"python": "a.py"}}, "names no function"),
        ({"name": "a", "mock": "ok"}, "put it under returns"),
    ],
)
def test_bad_tools_are_placed_and_explained(refused, tool, words):
    message = refused(tools=[{"name": "first"}, tool])
    assert "(tools[1]" in message
    assert words in message


def test_rules_take_their_normal_form(load, write):
    write(
        "mocks/tasks.yaml",
        """
        - name: a
          mock:
            - {on_call: 1, error: {code: 503}}
            - {on_call: [2, 3], when: {x: 1}, returns: null}
            - {get: tasks, key: ref}
            - {python: lib/tasks.py:add, timeout: 2}
        """,
    )
    suite = load({"mocks": {"a": {"list": "tasks"}}}, tools="../../mocks/tasks.yaml")
    assert suite.tools[0].mock == [
        MockRule(action="error", value={"code": 503}, on_call=[1]),
        MockRule(action="returns", on_call=[2, 3], when={"x": 1}),
        MockRule(action="get", value="tasks", key="ref"),
        MockRule(action="python", value="../../mocks/lib/tasks.py:add", timeout=2),
    ]
    assert suite.cases[0].mocks == {"a": [MockRule(action="list", value="tasks")]}
