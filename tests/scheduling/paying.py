"""A project whose models the loopback server bills, and commands that are killed as they spend."""

import json
import subprocess
import time
from pathlib import Path

from tests.kills import HARNESS
from tests.loopback.billing import Till

RUN = Path("workspaces/tasks/iteration-1")


def price_models(more=""):
    """Haiku and Sonnet at the till's prices. `more` is further keys for both."""
    tables = (
        f"[tool.harness.models.{m}]\nprice = {Till.PRICE}\n{more}\n" for m in ("haiku", "sonnet")
    )
    Path("pyproject.toml").write_text("".join(tables))


def kill_at(dollars, till, signal, *arguments):
    """Run a command until the bill reaches so much. Returns whether it was still running."""
    command = [HARNESS, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while till.total < dollars and process.poll() is None:
            time.sleep(0.002)
        was_running = process.poll() is None
        process.send_signal(signal)
    return was_running


def ledger_total(folder):
    """The confirmed dollars, read without the product's help."""
    lines = Path(folder, "ledger.jsonl").read_text().splitlines()
    return sum(json.loads(line).get("usd", 0) for line in lines)
