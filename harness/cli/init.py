"""`harness init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.core.folder import SKILL_FILE
from harness.core.stdout import echo, prose_width
from harness.core.text import command_line, join_names, wrap
from harness.scaffold.claude_code import SETTINGS, Installation, plan_installation
from harness.scaffold.project import CALL_TOOL, Started, start_project
from harness.suites.finding import init_commands, skills_near, suites_in

_IF_KEPT = {
    "pyproject.toml": "settings go in its [tool.harness] table",
    ".gitignore": "have it ignore workspaces/",
}


def command(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="Where to start. Default: here.", show_default=False)
    ] = Path(),
    tools: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your tools: definitions, OpenAPI, or a Python file."),
    ] = None,
    mcp: Annotated[
        str | None,
        Option(metavar="COMMAND", help="List an MCP server's tools. Or a URL, or a .mcp.json."),
    ] = None,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Your system prompt, SKILL.md or agent file.")
    ] = None,
    call_tool: Annotated[
        bool, Option("--call-tool", help="Also write scripts/call_tool.sh, for `harness call`.")
    ] = False,
    claude_code: Annotated[
        bool, Option("--claude-code", help="Add skills, a subagent and a hook for Claude Code.")
    ] = False,
) -> None:
    """Start a project that runs at once, with no API key.

    It is a small sample, or placeholder cases for your own skill, or prompt and tools, which are
    used where they are. No file that exists is changed, except that --claude-code adds to
    .claude/settings.json. Where there is a suite already, it adds no sample.

    \b
    Examples:
      harness init my-skill
      harness init --claude-code
      harness init support-evals --tools tools.json --prompt system.md
      harness init --mcp "mcp-server-git -r ." --prompt system.md
    """
    folder = folder.parent if folder.name == SKILL_FILE and folder.is_file() else folder
    skills = skills_near(folder)
    # Planned first, so that broken settings stop the command before it writes anything.
    installation = plan_installation(folder) if claude_code else None
    lines = []
    if not claude_code or tools or prompt or call_tool or mcp or not any(suites_in(folder)):
        started = start_project(folder, tools=tools, prompt=prompt, call_tool=call_tool, mcp=mcp)
        lines += [f"Wrote {folder / name}" for name in started.written]
        lines += [f"Kept your {folder / name}: {_IF_KEPT[name]}." for name in started.kept]
        if started.servers and not started.has_placeholders:
            paths = join_names([f"../{name}" for name in started.servers])
            lines.append(f"\nNext: add {paths} to `tools` in your cases file.")
        elif started.is_skill:
            lines += _steps_for_skill(folder)
        elif started.written != [CALL_TOOL]:
            lines += _next_steps(folder, started)
        if skills and not (started.has_placeholders or started.servers or call_tool):
            lines.append("\nThat is a sample. To test a skill of your own:")
            lines += [f"  {command}" for command in init_commands(skills)]
    if installation:
        installation.write()
        lines += ([""] if lines else []) + _installed(folder, installation)
    echo("\n".join(lines))


def _installed(folder: Path, installation: Installation) -> list[str]:
    lines = [f"Wrote {folder / name}" for name in installation.files]
    if installation.settings:
        lines.append(f"Added to {folder / SETTINGS}: {', '.join(installation.additions)}.")
    return [
        *(lines or ["Claude Code is set up here already; nothing was changed."]),
        *(f"Kept your {folder / name}; delete it to get ours." for name in installation.kept),
        "\nStart Claude Code in that folder, from a shell where `harness` is on the PATH.",
        "Then type /evaluate-prompt or /optimize-prompt.",
    ]


def _steps_for_skill(folder: Path) -> list[str]:
    from harness.scaffold.placeholders import TRIGGERS
    from harness.suites.loading import load_suite
    from harness.suites.skill_text import skill_notes

    steps = {
        "See it run, with no key": ["run", folder, "-m", "scripted:careful,scripted:hasty"],
        "Have a model propose cases": ["draft", folder, "--new-cases", 5, "--model", "sonnet"],
        "See whether the skill helps": ["run", folder, "--without-skill"],
        "See whether its description triggers": ["run", folder / TRIGGERS],
    }
    notes = (f"note: {note.what} {note.mend or ''}" for note in skill_notes(load_suite(folder)))
    return [
        "\nThe case and the queries are placeholders: make them real.",
        "`harness check --forms` lists the sentences that cases can use.",
        *(f"\n{wrap(note.strip(), prose_width(), hang=2)}" for note in notes),
        *(f"\n{why}:\n  {command_line(['harness', *map(str, steps[why])])}" for why in steps),
    ]


def _next_steps(folder: Path, started: Started) -> list[str]:
    # A pyproject.toml that is not ours may name another suite.
    run = "harness run ." if "pyproject.toml" in started.kept else "harness run"
    steps = {
        f"{run} --models scripted:careful": "needs no key",
        f"{run} --models scripted:careful,scripted:hasty": "shows failures",
        f"{run} --models haiku,sonnet": "needs an API key",
    }
    if started.servers:
        steps[f"{run} --models haiku --record"] = "saves real answers"
    quoted = f'"{folder}"' if os.name == "nt" else shlex.quote(str(folder))
    width = max(map(len, steps))
    edit = "are placeholders: make them real" if started.has_placeholders else "are yours to edit"
    return [
        "\nNext:",
        *([] if folder.resolve() == Path.cwd() else [f"  cd {quoted}"]),
        *(f"  {step.ljust(width)}  # {why}" for step, why in steps.items()),
        f"\nThe cases in evals/evals.json {edit}.",
        "`harness check --forms` lists the sentences that they can use.",
    ]
