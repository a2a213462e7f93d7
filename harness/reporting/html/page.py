"""Put the template, the style, the scripts and the data together."""

import gzip
from base64 import b64encode
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from typing import Any

from harness.core.files import encode, to_json
from harness.core.text import printable
from harness.reporting.conclusion import answer, evidence
from harness.reporting.html.change import change_section
from harness.reporting.html.conversations import conversations_by_case
from harness.reporting.html.overview import case_rows, failure_groups, model_row, totals_by_heading
from harness.reporting.html.trend import trend
from harness.reporting.movement import movement_of
from harness.reporting.wording import run_size, spending_lines
from harness.results.graded_run import GradedRun
from harness.version import __version__

# In this order: each may use, or overrule, those before it.
_SCRIPTS = (
    *("dom", "address", "theme", "charts", "cost_chart", "trend_chart", "tables"),
    *("cells", "filters", "heatmap", "alignment", "cards", "conversations", "explorer", "main"),
)
_STYLES = ("page", "tables", "charts", "heatmap", "conversations", "narrow")
# Conversations are packed in batches of about this many trials, and a click unpacks only one.
_BATCH_TRIALS = 100


def render_html(graded: GradedRun, min_pass_rate: float | None = None) -> str:
    """The whole report as one page, with its data compressed inside it."""
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    summary, names = graded.summary, graded.summary.eval_names
    batch_size = max(1, _BATCH_TRIALS * len(names) // (len(summary.trials) or 1))
    movement = movement_of(graded)
    # The totals and charts stay with the run's own trials, which weigh every case alike.
    decided = replace(graded, summary=movement.decided) if movement else graded
    models = [model_row(summary, label) for label in summary.models]
    overview = {
        "models": models,
        "cases": case_rows(decided, movement),
        "groups": failure_groups(decided),
        "trend": trend(graded),
        "casesPerBatch": batch_size,
    }
    batches = (names[at : at + batch_size] for at in range(0, len(names), batch_size))
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        policy=_policy(style, script),
        style=style,
        script=script,
        summary=summary,
        run=graded.run.folder.resolve().name,
        created=graded.manifest.created if graded.manifest else None,
        size=run_size(summary),
        answer=answer(summary, min_pass_rate),
        evidence=evidence(summary, min_pass_rate),
        models=models,
        figures=totals_by_heading(summary),
        spending=spending_lines(summary.spending),
        change=movement and change_section(movement),
        overview=_packed(overview),
        batches=map(_packed, conversations_by_case(decided, batches, movement)),
        version=__version__,
    )
    return printable(page) + "\n"


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _packed(data: Any) -> str:
    """Base64 holds no character that could end its element, whatever a model wrote."""
    return b64encode(gzip.compress(encode(to_json(data)), compresslevel=6, mtime=0)).decode()


def _policy(style: str, script: str) -> str:
    """Nothing is fetched, only our own style and script apply, and no text becomes markup."""

    def only(source: str) -> str:
        return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {only(style)}; script-src {only(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
