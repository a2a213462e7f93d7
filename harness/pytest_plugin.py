"""`pytest --harness SUITE`. Without that option nothing more is imported."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Offer --harness, and the run options that go with it."""
    group = parser.getgroup("harness", "prompts that make models call tools")
    group.addoption(
        "--harness",
        action="append",
        default=[],
        metavar="SUITE",
        help="Make a test of each of this suite's cases on each model.",
    )
    group.addoption("--harness-models", metavar="A,B", help="As for `harness run --models`.")
    group.addoption("--harness-samples", type=int, metavar="N", help="Trials of each case.")
    group.addoption("--harness-judge", metavar="MODEL", help="As for `harness run --judge`.")


def pytest_configure(config: pytest.Config) -> None:
    """Load the hook that collects suites, if one is named."""
    if config.getoption("harness"):
        from harness.api import pytest_items

        config.pluginmanager.register(pytest_items)
