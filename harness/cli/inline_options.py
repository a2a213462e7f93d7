"""What `call` and `serve` share. Apart from options.py, as `call` must start quickly."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

OutputsDir = Annotated[
    Path, Argument(metavar="OUTPUTS_DIR", help="The trial's folder, where calls are logged.")
]
SuiteOption = Annotated[
    Path | None,
    Option(
        "--suite", metavar="SUITE", help="Default: the suite that the folder was prepared from."
    ),
]
CaseOption = Annotated[
    str | None,
    Option("--case", metavar="CASE", help="A name or id. Default: the one in the folder's path."),
]
