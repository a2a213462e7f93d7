"""What the text of a SKILL.md asks of its client: variables to fill in, and programs to run."""

import re
from collections.abc import Iterator

from harness.core.folder import SKILL_DIR
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case, Problem, Suite
from harness.core.text import display_path, join_names
from harness.suites.prompts import skill_setting

_CODE = lazy_regex(
    r"^[ \t]*```(?P<language>[^\n]*)\n(?P<block>.*?)^[ \t]*```|`(?P<span>[^`\n]+)`", re.S | re.M
)
_SHELLS = ("bash", "sh", "shell", "zsh")
# Most code in a line of text is no command. One has arguments, with an option or a script.
_COMMAND = lazy_regex(r"[a-z][\w.-]* (.* )?(--?[a-z]|\S+\.(py|[cm]?js|ts|rb)\b)")
_PROGRAM = lazy_regex(r"[a-z][\w.+-]*")
# What Claude Code replaces and we cannot: a command's output, and what lies outside the skill.
_UNFILLED = lazy_regex(r"(?<!\S)!`[^`\n]+`|\$\{CLAUDE_\w+\}|\$ARGUMENTS\[\d+\]")


def as_loaded(suite: Suite, case: Case) -> str:
    """The prompt, with what a client fills in when it loads a skill."""
    text = suite.prompt or ""
    if not (suite.skill and suite.builtins_for(case)):
        return text
    arguments = re.sub(r"^/[\w:-]+(\s+|$)", "", case.prompt)
    text = suite.skill.with_trial_paths(_with_folder(suite), case.workdir)
    return re.sub(r"\$ARGUMENTS(?![\w\[])", lambda _: arguments, text)


def _with_folder(suite: Suite) -> str:
    text = (suite.prompt or "").replace("${CLAUDE_SKILL_DIR}", SKILL_DIR)
    if suite.skill and "${CLAUDE_PLUGIN_ROOT}" in text:
        own = re.escape(f"${{CLAUDE_PLUGIN_ROOT}}/skills/{suite.skill.name}")
        text = re.sub(rf"{own}(?![\w-])", SKILL_DIR, text)
    return text.replace("{baseDir}", SKILL_DIR)


def _programs_named(prompt: str, front_matter: str) -> list[str]:
    """Those in the skill's `allowed-tools` and its commands that the shell does not have."""
    allowed = re.findall(r"Bash\(([\w.+-]+)[ :)]", skill_setting("allowed-tools", front_matter))
    if not (scripts := [*allowed, *_commands_in(prompt)]):
        return []
    from harness.mocking.folder.prelude import lacking_programs

    # `<number>` stands for a value, and the shell would take it for two redirections.
    names = (n for script in scripts for n in lacking_programs(re.sub(r"<[\w -]+>", "X", script)))
    return list(dict.fromkeys(filter(_PROGRAM.fullmatch, names)))


def _commands_in(prompt: str) -> Iterator[str]:
    for code in _CODE.finditer(prompt):
        if code["span"] and _COMMAND.match(code["span"]):
            yield code["span"]
        elif code["block"] and code["language"].strip() in _SHELLS:
            yield code["block"]


def skill_notes(suite: Suite) -> Iterator[Problem]:
    """What the skill counts on and a trial lacks, so that no run is spent to find it out."""
    if not (suite.skill and suite.path and any(t.name == "Bash" for t in suite.builtin_tools)):
        return
    where, prompt = display_path(suite.path), _with_folder(suite)
    known = {*suite.allowed, *(command.name for command in suite.commands)}
    if names := [n for n in _programs_named(prompt, suite.skill.front_matter) if n not in known]:
        yield Problem(
            where=where,
            what=f"the skill runs {join_names(names)}, which no mock answers. "
            "A trial that fails for lack of a program is an error.",
            mend=f'Add "commands": {{"{names[0]}": [{{"returns": "…"}}]}} to the '
            f"suite, or run real programs in a sandbox: --allow {','.join(names)}",
            severity="note",
        )
    if unfilled := list(dict.fromkeys(_UNFILLED.findall(prompt))):
        what = f"the model sees these as written, not filled in: {join_names(unfilled)}."
        yield Problem(where=where, what=what, severity="note")
