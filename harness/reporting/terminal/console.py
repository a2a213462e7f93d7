"""The console that everything is printed through."""

from rich.console import Console


def make_console(*, stderr: bool = False) -> Console:
    """Text from users and models prints as it is. Rich itself honours NO_COLOR and COLUMNS."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
