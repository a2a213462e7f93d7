"""harness try"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from harness.cli import experiments, options
from harness.config.settings import settings_from
from harness.core.folder import Skill
from harness.core.stdout import print_json
from harness.core.suite import ToolFilter
from harness.core.text import display_path
from harness.optimize.findings import TriedEdit
from harness.optimize.spec import ExperimentSpec
from harness.optimize.try_edit import require_an_edit, try_edit
from harness.reporting.terminal.improvement import print_tried, show_baseline
from harness.reporting.terminal.page import make_console
from harness.runner.plan import refuse_problems
from harness.suites.loading import open_suite
from harness.suites.prompts import description_in, read_prompt
from harness.suites.skills import skill_problems, with_version


@options.takes(*experiments.OPTIONS, filter="The cases to fix. Default: those that fail.")
def command(
    suite: options.SuitePath = None,
    prompt: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The edited prompt, or SKILL.md in an edited copy.  [default: what was edited "
            "in place since the last full run]",
        ),
    ] = None,
    goal: experiments.GoalOption = None,
    samples: Annotated[
        int | None,
        experiments.samples_option(
            "Trials of each case in the search for regressions.  "
            "[default: 1, or up to 5 in a small suite; shorter: 5]"
        ),
    ] = None,
    baseline: experiments.BaselinePath = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Decide whether to keep one edit of the prompt: exit 0 to keep it, 1 not to.

    It stops as soon as it knows, and never changes the prompt's file.

    \b
    Examples:
      harness try
      harness try --prompt edited.md --models haiku
      harness try my-skill --prompt short.md --goal shorter
    """
    settings = settings_from(**given)
    edit: dict[str, Any] = {}
    loaded = open_suite(suite, settings.project)
    if prompt and loaded.triggers:
        edit = {"prompt": description_in(prompt)}
    elif prompt:
        file, copy = read_prompt(prompt), with_version(loaded, prompt)
        # A file with no front matter is an edit of the text alone.
        tools = (file.tools or ToolFilter()) if file.front_matter else None
        edit = {"prompt": file.text, "tools": tools}
        if copy.skill and loaded.skill and copy.skill.files != loaded.skill.files:
            refuse_problems(skill_problems(copy))
            edit["skill"] = Skill(**dict(copy.skill))
    elif not settings.resume:
        edit = {"prompt": loaded.prompt or "", "tools": loaded.tool_filter or ToolFilter()}
    spec = experiments.spec_of(
        "try", loaded, settings, baseline, goal=goal, samples=samples, **edit
    )
    if not (prompt or settings.resume):
        require_an_edit(spec)
    flags = experiments.switches(json=as_json)
    tried = experiments.carry_out(spec, partial(try_edit, spec), flags)
    if as_json:
        print_json(tried)
    else:
        print_tried(tried, make_console(), _next_step(tried, spec, suite, prompt))
    if tried.decision.outcome == "error":
        experiments.offer_retry(spec, flags)
    raise Exit({"keep": 0, "error": 3}.get(tried.decision.outcome, 1))


def _next_step(
    tried: TriedEdit, spec: ExperimentSpec, suite: Path | None, edit: Path | None
) -> tuple[str, list[str]] | None:
    if tried.decision.outcome != "keep":
        has_failing_cases = tried.decision.proof and tried.decision.outcome != "error"
        return show_baseline(tried) if has_failing_cases else None
    file = spec.suite.prompt_file
    place = display_path(spec.suite.locate(file).resolve()) if file else "your prompt"
    words = ["harness", "run", *([str(suite)] if suite else []), "--models", ",".join(tried.models)]
    if not spec.request.skill and spec.request.prompt == spec.suite.prompt:
        return "The edit is in place. To make it the next baseline, run", words
    step = f"Copy {edit or 'the edit'} into {place}"
    if spec.suite.triggers:
        step = f"Make that the `description` in {place}"
    elif spec.request.skill:
        step = f"Copy the edited skill's files into {Path(place).parent}"
    elif edit and file and not read_prompt(edit).front_matter:
        has_front_matter = read_prompt(spec.suite.locate(file)).front_matter
        step += ", below its front matter" if has_front_matter else ""
    return f"Nothing was changed. {step}, then run", words
