from pathlib import Path

import pytest

from harness.core.suite import ToolFilter
from harness.suites.loading import load_suite
from harness.suites.prompts import read_prompt

TOOLS = [{"name": "search"}, {"name": "book"}, {"name": "cancel"}]


@pytest.mark.parametrize(
    ("front_matter", "text"),
    [
        ("", "Be brief.\n"),
        ("", "---\nRules\n---\nBe brief."),
        ("", "---\nname: never closed\n"),
        ("---\nname: a\n---\n\n", "Be brief.\n---\nb: c\n---\n"),
        ("\n---  \n# who\nname: a\n--- \n", "  Indented."),
        ("---\n---\n", "Be brief.\n"),
        ("---\nname: a\n---", ""),
    ],
)
def test_front_matter_is_split_off_and_nothing_is_lost(write, front_matter, text):
    prompt = read_prompt(write("p.md", front_matter + text))
    assert (prompt.front_matter, prompt.text) == (front_matter, text)


@pytest.mark.parametrize(
    ("lines", "tools", "model"),
    [
        ("tools: a, Bash(git add:*, x)\nmodel: haiku # fast", ["a", "Bash"], "haiku"),
        ("tools:\n- a\n- b\nmodel: inherit", ["a", "b"], None),
        ("tools: [a,\n  b]", ["a", "b"], None),
        ("tools: []", [], None),
        ("tools: *", None, None),
        ("tools:", None, None),
    ],
)
def test_agent_files_are_read_despite_a_description_that_is_not_yaml(write, lines, tools, model):
    text = f"---\ndescription: Use it when: asked. user: 'Hi\n{lines}\n---\nGo."
    prompt = read_prompt(write("agent.md", text))
    assert (prompt.text, prompt.model) == ("Go.", model)
    assert prompt.tools == (None if tools is None else ToolFilter(allowed=tools))


def test_a_skills_front_matter_is_only_metadata(write):
    prompt = read_prompt(write("SKILL.md", "---\ntools: Bash\nmodel: opus\n---\nGo."))
    assert (prompt.tools, prompt.model) == (None, None)


def test_an_agent_file_limits_the_tools_and_gives_the_model(load, write):
    write("agent.md", "---\ntools: search, mcp__travel__book, Read\nmodel: opus\n---\nGo.")
    suite = load({"tools": TOOLS[1:]}, tools=TOOLS, system="../../agent.md")
    assert [tool.name for tool in suite.offered_tools(suite.cases[0])] == ["book"]
    assert suite.default_model == "opus"
    [note] = suite.problems
    assert (note.severity, note.what[-5:]) == ("note", "Read.")


def test_an_agent_that_allows_no_declared_tool_is_a_problem(load, write):
    write("agent.md", "---\ntools: Read\n---\nGo.")
    assert load(tools=TOOLS, system="../../agent.md").problems[0].severity == "error"


def test_a_given_prompt_replaces_the_suites_own(load, write):
    own = write("agent.md", "---\ntools: search\nmodel: opus\n---\nGo.")
    load(tools=TOOLS, system="../../agent.md")
    own.unlink()
    suite = load_suite(Path("skill"), prompt=write("new.txt", "Stop."))
    assert (suite.prompt, suite.prompt_file) == ("Stop.", "../../new.txt")
    assert (suite.tool_filter, suite.default_model) == (None, None)
