"""A suite's cases as pytest tests."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pytest

from harness.api import runs
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.results import Summary
from harness.core.suite import Case, Suite
from harness.core.text import display_path, printable
from harness.runner.plan import default_models


# First, so that -k and --deselect see these tests too.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """Add the tests of each suite that --harness names."""
    for path in session.config.getoption("harness"):
        try:
            suite = runs.load(path)
            models = settings_from(models=session.config.getoption("harness_models")).models
        except HarnessError as error:
            raise pytest.UsageError(printable(str(error))) from None
        nodeid = display_path(suite.path or path)
        tests = SuiteTests.from_parent(
            session, path=suite.path, nodeid=nodeid, suite=suite, models=models
        )
        items.extend(session.genitems(tests))


class SuiteTests(pytest.File):
    """A suite's tests, which share one run."""

    def __init__(self, *, suite: Suite, models: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.suite = suite
        self._models = models or default_models(suite)

    def collect(self) -> Iterator[pytest.Item]:
        for case in self.suite.cases:
            for model in self._models:
                name = f"{case.name}[{model}]"
                yield CaseTest.from_parent(self, name=name, case=case, model=model)

    def summary_for(self, test: "CaseTest") -> Summary | HarnessError:
        # Every xdist worker collects all the tests, and must pay only for those that it is given.
        return self._run([test]) if hasattr(self.config, "workerinput") else self._all_selected

    @cached_property
    def _all_selected(self) -> Summary | HarnessError:
        """One run for them all, so that the conversations go side by side."""
        items = self.session.items
        return self._run([i for i in items if isinstance(i, CaseTest) and i.parent is self])

    def _run(self, tests: list["CaseTest"]) -> Summary | HarnessError:
        try:
            return runs.run(
                self.suite,
                models=[test.model for test in tests],
                filter=[test.case.id for test in tests],
                samples=self.config.getoption("harness_samples"),
                judge=self.config.getoption("harness_judge"),
            ).summary
        except HarnessError as error:
            return error


class CaseTest(pytest.Item):
    """One case on one model."""

    def __init__(self, *, case: Case, model: str, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.model = model
        self.extra_keyword_matches.update(case.tags)

    def setup(self) -> None:
        """What goes wrong here is an error to pytest, as it is to us, and not a failure."""
        summary = cast(SuiteTests, self.parent).summary_for(self)
        if isinstance(summary, HarnessError):
            pytest.fail(printable(str(summary)), pytrace=False)
        self._summary = summary
        if explanation := self._explain("error"):
            pytest.fail(explanation, pytrace=False)

    def runtest(self) -> None:
        if self._summary.models[self.model][self.case.name].status != "pass":
            pytest.fail(self._explain("fail"), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _explain(self, status: str) -> str:
        lines: list[str] = []
        for trial in self._summary.trials:
            if (trial.model, trial.case, trial.status) == (self.model, self.case.name, status):
                lines += filter(None, [trial.reason])
                lines += (f"{v.text}\n  {v.evidence}" for v in trial.verdicts if v.status == status)
        return printable("\n".join(dict.fromkeys(lines)))
