"""Decide what a run will do, and refuse a bad one before anything is spent."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.assertions.grader import Grader
from harness.config.settings import DEFAULT_MODELS, Role, Settings
from harness.core.errors import HarnessError
from harness.core.files import relative_path
from harness.core.results import WITHOUT_SKILL
from harness.core.suite import Case, Problem, Suite, ToolFilter
from harness.core.text import plural
from harness.mocking.folder.sandbox import with_allowed
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Workspace
from harness.suites.cases import has_only_expected_output
from harness.suites.checking import problems_in, with_prose_as_one
from harness.suites.finding import select_cases
from harness.suites.skills import with_version
from harness.trial.fingerprint import code_digests
from harness.trial.simulated_user import user_model_name

MAX_PROBLEMS_SHOWN = 10
# The options that a run saves, and that `--resume` takes up again.
SAVED_ROLES: tuple[Role, ...] = ("trial", "helper", "report")


@dataclass(frozen=True)
class Plan:
    """The cases and columns of a run, checked and not yet connected."""

    # With only the cases that are to be run.
    suite: Suite
    columns: list[Column]
    # With all of its cases, which its scripts may name.
    whole_suite: Suite
    # The judge and the simulated users.
    helpers: list[str]

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys([*(column.model for column in self.columns), *self.helpers]))

    def manifest(self, settings: Settings) -> Manifest:
        """All that is known of the run before its models are connected."""
        options = settings.saved(*SAVED_ROLES)
        options["prompts"] = [relative_path(p, self.suite.locate(".")) for p in settings.prompts]
        if settings.filter and not (settings.failed or settings.resume):
            options["filter"] = settings.filter
        if settings.failed:
            options["failed"] = True
        return Manifest.of(
            self.suite,
            [column.model_copy() for column in self.columns],
            origin="run",
            samples=settings.samples,
            partial=len(self.suite.cases) < len(self.whole_suite.cases),
            shard=settings.shard,
            code=code_digests(self.suite),
            options=options,
        )


def plan_run(suite: Suite, settings: Settings) -> Plan:
    """The plan that the options ask for. For --failed, `without_passes` then narrows it."""
    cases = select_cases(suite, settings.filter)
    models = settings.models
    if settings.shard and settings.shard[1] > (trials := len(cases) * settings.samples):
        raise HarnessError(
            f"{plural(trials, 'trial')} cannot fill {settings.shard[1]} shards.",
            where="--shard",
            mend=f"Use at most {trials}.",
        )
    if settings.failed:
        models = models or _latest_models(Workspace.of(suite, settings))
    return plan_cases(suite, cases, models, settings)


def _latest_models(workspace: Workspace) -> list[str]:
    """The models of the newest run of the whole suite, and of every run since."""
    models: list[str] = []
    for run in reversed(workspace.runs()):
        if manifest := run.played_manifest():
            models = [*manifest.models, *models]
            if manifest.is_whole and not manifest.options.get("failed"):
                break
    return list(dict.fromkeys(models))


def default_models(suite: Suite) -> list[str]:
    """The models to run where none is named."""
    return [suite.default_model] if suite.default_model else list(DEFAULT_MODELS)


def plan_cases(suite: Suite, cases: list[Case], models: list[str], settings: Settings) -> Plan:
    """A column for each model and prompt. Raises where any prompt's suite has a problem."""
    names = {case.name for case in cases}
    problems = [problem for problem in suite.problems if not problem.case or problem.case in names]
    chosen = suite.model_copy(update={"cases": cases, "problems": problems})
    chosen = with_allowed(chosen, settings.allow)
    versions = [with_version(chosen, path) for path in settings.prompts]
    judged: set[str] = set()
    for version in versions or [chosen]:
        grader = Grader(version, judge_prose=settings.judges_prose)
        refuse_problems(with_prose_as_one(version, problems_in(version, grader)))
        judged |= {case.name for case in cases if grader.rubrics(case)}
    chosen = versions[0] if len(versions) == 1 else chosen
    models = models or default_models(chosen)
    columns = _columns(models, settings.prompts, versions, chosen)
    if settings.without_skill:
        columns += _controls(models, versions or [chosen], columns, settings)
        columns.sort(key=lambda column: models.index(column.model))
    if settings.cluster and any(column.skill or column.without_skill for column in columns):
        raise HarnessError(
            "a cluster cannot give columns different skills.",
            where="--cluster",
            mend="Run --without-skill, and copies of a skill, on this machine.",
        )
    return Plan(chosen, columns, suite, _helpers(chosen, judged, settings))


def refuse_problems(found: list[Problem]) -> None:
    """Raise one error that lists these problems, unless all are notes."""
    if problems := [problem for problem in found if problem.severity == "error"]:
        listed = "\n".join(map(str, problems[:MAX_PROBLEMS_SHOWN]))
        more = len(problems) - MAX_PROBLEMS_SHOWN
        raise HarnessError(
            f"nothing was run: the suite has {plural(len(problems), 'problem')}.\n{listed}"
            + (f"\n… and {more:,} more, which `harness check` lists." if more > 0 else "")
        )


def _controls(
    models: list[str], versions: list[Suite], others: list[Column], settings: Settings
) -> list[Column]:
    """For each model, a column with no prompt and none of the skill's files."""
    refusals = {
        "trigger queries mean nothing without the skill.": versions[0].triggers,
        "the suite has no skill or prompt to leave out.": not any(v.prompt for v in versions),
        "the gain is measured on all cases, so it cannot go with --failed.": settings.failed,
        "a prompt has that name already.": any(c.label.endswith(WITHOUT_SKILL) for c in others),
    }
    if why := next((why for why, applies in refusals.items() if applies), None):
        raise HarnessError(why, where="--without-skill")
    return [
        Column(label=model + WITHOUT_SKILL, model=model, prompt="", without_skill=True)
        for model in models
    ]


def _columns(
    models: list[str], prompts: list[Path], versions: list[Suite], suite: Suite
) -> list[Column]:
    if not prompts:
        return [Column(label=model, model=model) for model in models]
    stems = Counter(path.stem for path in prompts)
    # Two versions of a skill are both called SKILL.md; their folders tell them apart.
    names = [
        path.stem if stems[path.stem] == 1 else f"{path.resolve().parent.name}/{path.stem}"
        for path in prompts
    ]
    if len(set(names)) < len(names):
        raise HarnessError("two prompts have the same name.", where="--prompt", mend="Rename one.")
    return [
        Column(
            label=f"{model}@{name}" if len(names) > 1 else model,
            model=model,
            prompt=version.prompt,
            tool_filter=version.tool_filter or ToolFilter(),
            skill=None if version.skill is suite.skill else version.skill,
        )
        for model in models
        for name, version in zip(names, versions, strict=True)
    ]


def _helpers(suite: Suite, judged: set[str], settings: Settings) -> list[str]:
    """The models that simulate users, and the one for the cases that are `judged`."""
    judge = settings.judge_name
    helpers = []
    for case in suite.cases:
        is_described = has_only_expected_output(case)
        for_a_judge = "only an expected_output" if is_described else "a `judge:` sentence"
        needs = [
            (case.user, user_model_name(case, settings), "a simulated user", "user_model"),
            (case.name in judged, judge, for_a_judge, "judge"),
        ]
        for is_needed, model, what, option in needs:
            if is_needed and not model:
                raise HarnessError(
                    f"case {case.name} has {what}, and no model is named for it.",
                    where=suite.path,
                    mend=f"Add --{option.replace('_', '-')} MODEL, or {option} to [tool.harness].",
                )
            if is_needed and model:
                helpers.append(model)
    return list(dict.fromkeys(helpers))
