"""The console that everything is printed through."""

from rich.console import Console

from harness.core.stdout import stdout


def make_console(*, stderr: bool = False) -> Console:
    """Text from users and models prints as it is. Rich itself honours NO_COLOR and COLUMNS."""
    return Console(
        file=None if stderr else stdout(), stderr=stderr, markup=False, emoji=False, highlight=False
    )
