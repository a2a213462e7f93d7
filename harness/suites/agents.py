"""Limit a suite's tools to those that its agent file allows."""

from fnmatch import fnmatchcase

from harness.core.suite import Case, Problem, Suite


def limit_tools(suite: Suite, allowed: list[str], where: str) -> None:
    holders: list[Suite | Case] = [suite, *suite.cases]
    declared = {tool.name for holder in holders for tool in holder.tools or ()}
    if not declared:
        return
    matches = {entry: {name for name in declared if allows(entry, name)} for entry in allowed}
    kept = set().union(*matches.values())
    for holder in holders:
        if holder.tools is not None:
            holder.tools = [tool for tool in holder.tools if tool.name in kept]
    if allowed and not kept:
        what = f"the agent file allows none of the suite's tools ({', '.join(sorted(declared))})."
        suite.problems.append(Problem(where=where, what=what, mend="Add them to its tools line."))
    elif unknown := [entry for entry, names in matches.items() if not names]:
        what = f"allowed, but not offered, as the suite doesn't declare them: {', '.join(unknown)}."
        suite.problems.append(Problem(where=where, what=what, severity="note"))


def allows(entry: str, name: str) -> bool:
    """Claude Code knows the tool `book` of the server `travel` as mcp__travel__book."""
    if not entry.startswith("mcp__"):
        return fnmatchcase(name, entry)
    server, _, tool = entry.removeprefix("mcp__").partition("__")
    whole_name = name if name.startswith("mcp__") else f"mcp__{server}__{name}"
    return fnmatchcase(whole_name, f"mcp__{server}__{tool or '*'}")
