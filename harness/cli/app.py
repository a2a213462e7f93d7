"""Find the command, run it, and turn what it raises into an exit code."""

import gc
import os
import re
import sys
from collections.abc import Container
from importlib import import_module
from inspect import cleandoc
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from harness.cli.signals import exit_on_stop, interrupt_on_stop
from harness.core.errors import HarnessError
from harness.core.text import clip
from harness.version import __version__

# Each is the function `command` in the module of that name. Only the chosen one is imported.
SECTIONS = {
    "Set up": {
        "init": "Start a project, from a sample or your own prompt and tools",
        "check": "Find mistakes in a suite before anything is spent",
    },
    "Run and grade": {
        "run": "Run a suite on several models, grade it, and compare them",
        "grade": "Grade the trials that are already on disk",
        "import": "Turn other tools' traces into a run to grade",
    },
    "Understand the results": {
        "show": "Group a run's failures, or read one conversation",
        "compare": "Tell what got better and worse between two runs",
        "report": "Write a run as HTML, Markdown or JUnit",
    },
    "Improve the prompt": {
        "try": "Decide whether to keep one edit",
        "optimize": "Propose, test and keep edits in a loop",
        "ablate": "See which cases notice when each part is removed",
    },
    "Improve the suite": {
        "audit": "Find the mistakes that no assertion would catch",
        "draft": "Propose assertions from good runs, or new cases",
    },
    "Let another agent be the model": {
        "prepare": "Make a run's folders and print the agent's brief",
        "call": "Answer and log one tool call",
        "serve": "Offer a case's mocks over MCP",
    },
}
COMMANDS = {name: summary for section in SECTIONS.values() for name, summary in section.items()}
# For other programs to call: in neither the help nor the completions.
HIDDEN = {"hook": "Check the suites after an edit by Claude Code"}
_TAKE_SUITES = ("run", "check", "try", "optimize", "ablate")

# Stands in for a hyphen while help is wrapped, which would otherwise break a flag there.
_HYPHEN = "\N{NON-BREAKING HYPHEN}"

HELP = """Test prompts that make models call tools.

\b
Try it with no API key:
  harness init my-agent && cd my-agent
  harness run --models scripted:careful
"""


class _SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), text) for name, text in commands.items()])


class _PlainCommand(TyperCommand):
    """Help in the manual's spelling, without typer's braces, Python types and `[x>=1]`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--reuse" in args[:-1]:
            from harness.cli.arguments import is_run

            # Typer has no option whose value may be left out, and SUITE may follow this one.
            if is_run(args[(at := args.index("--reuse")) + 1]):
                args = [*args[:at], "--reuse-from", *args[at + 1 :]]
        if "--tools" in args and not ctx.resilient_parsing and self.name in _TAKE_SUITES:
            mend = "Start one from your files: harness init --prompt FILE --tools FILE"
            raise HarnessError("tools are named in a suite.", where="--tools", mend=mend)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from harness.core.lazy_sdk import import_sdk_lazily
        from harness.core.stdout import reserve_stdout

        import_sdk_lazily()
        reserve_stdout()
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(name for name, _ in self._arguments())]

    def help_rows(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """The arguments and the options, each with its help. The manual lists them too."""
        options = [
            (record[0], re.sub(r" *\[x>=\d+\]", "", record[1]))
            for param in self.get_params(ctx)
            if not isinstance(param, TyperArgument) and (record := param.get_help_record(ctx))
        ]
        return {"Arguments": self._arguments(), "Options": options}

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        formatter.buffer[:] = [text.replace(_HYPHEN, "-") for text in formatter.buffer]

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(cleandoc(self.help or "").replace("-", _HYPHEN))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        from harness.cli.options import in_sections

        rows = self.help_rows(ctx)
        for title, own in (rows | in_sections(rows["Options"])).items():
            if own:
                with formatter.section(title):
                    formatter.write_dl([(name, text.replace("-", _HYPHEN)) for name, text in own])

    def _arguments(self) -> list[tuple[str, str]]:
        rows: list[tuple[str, str]] = []
        is_required = False
        for param in reversed(self.params):
            if isinstance(param, TyperArgument):
                # An argument cannot be left out before one that must be given.
                is_required = is_required or param.required
                name = param.display_name_raw
                rows.insert(0, (name.strip("[]") if is_required else name, param.help or ""))
        return rows


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"harness {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def build_app(loaded: Container[str], *, has_others: bool = True) -> typer.Typer:
    """The command, with only the `loaded` subcommands able to run."""
    app = typer.Typer(
        cls=_SectionedGroup,
        help=HELP,
        callback=_options,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, summary in (COMMANDS | HIDDEN).items():
        module = "harness.cli." + (f"{name}_" if name in ("import", "try") else name)
        command = import_module(module).command if name in loaded else lambda: None
        if has_others or name in loaded:
            app.command(name, cls=_PlainCommand, short_help=summary, hidden=name in HIDDEN)(command)
    return app


def run_app(started: float) -> None:
    """Run the command in `sys.argv`. It finds the time `started` as its context's object."""
    _open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        # A terminal that lacks a character must not cost the user their results.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    is_completing = "_HARNESS_COMPLETE" in os.environ
    chosen = [word for word in sys.argv[1:] if word in COMMANDS | HIDDEN][:1]
    try:
        # The others are there to be suggested, where the first word is no command.
        has_others = is_completing or chosen != sys.argv[1:2]
        app = build_app(COMMANDS if is_completing else chosen, has_others=has_others)
        interrupt_on_stop()
        app(prog_name="harness", obj=started)
    except KeyboardInterrupt:
        sys.exit(130)
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        _stop(
            f"{clip(error.object, 200)}: this locale's encoding, {error.encoding}, cannot spell "
            "that name.\n  Set PYTHONUTF8=1, or use a UTF-8 locale."
        )
    except HarnessError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    finally:
        # Spares the interpreter a last walk through every object that the SDK made.
        gc.freeze()
        exit_on_stop()


def _open_closed_streams() -> None:
    """Treat a closed standard stream (`>&-`) as the null device, before a file takes its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            setattr(sys, name, os.fdopen(null, mode, encoding="utf-8"))


def _stop(message: str) -> None:
    from harness.core.stdout import echo

    echo(f"error: {message}", err=True)
    sys.exit(2)
