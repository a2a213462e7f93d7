"""`check --all`."""

from collections.abc import Callable
from json import dumps
from pathlib import Path
from typing import Any

from harness.core.stdout import echo, print_data
from harness.core.suite import Problem, Suite
from harness.core.text import clip, display_path, plural, printable
from harness.suites.checking import with_prose_as_one
from harness.suites.many import all_suites
from harness.suites.skill_search import searching_once

Examine = Callable[[Path], tuple[Suite | None, list[Problem]]]


@searching_once()
def check_suites(top: Path | None, examine: Examine, as_json: bool) -> int:
    """Print a line for each suite below a folder, with its first problem. 2 if any has one."""
    reports: list[dict[str, Any]] = []
    for path in all_suites(top):
        suite, found = examine(path)
        name, cases = display_path(path), len(suite.cases) if suite else 0
        problems, notes = ([p for p in found if p.severity == kind] for kind in ("error", "note"))
        lists = {
            key: [one.model_dump(exclude={"severity"}) for one in listed]
            for key, listed in {"problems": problems, "notes": notes}.items()
        }
        reports.append({"path": name, "cases": cases} | lists)
        if not as_json:
            problems = with_prose_as_one(suite, problems) if suite else problems
            counts = {"case": cases, "problem": len(problems), "note": len(notes)}
            echo(printable(f"{name}: {', '.join(plural(n, w) for w, n in counts.items() if n)}"))
            if problems:
                echo("  " + clip(printable(" ".join(problems[0].what.split())), 156))
    broken = sum(bool(report["problems"]) for report in reports)
    if as_json:
        print_data(dumps({"suites": reports}, indent=2))
    else:
        rest = f", {broken:,} with problems. Check one alone to see them all" if broken else ""
        echo(f"\n{plural(len(reports), 'suite')}: {len(reports) - broken:,} ready to run{rest}.")
    return 2 if broken else 0
