"""The ``gym-bandits`` command. It parses arguments, and loads the rest only when it has work."""

import atexit
import gc
import io
import sys
from concurrent.futures import BrokenExecutor

import typer

from gym_bandits.cli import ab, bandits, evaluate, report, train, trial
from gym_bandits.core.options import spelled_as
from gym_bandits.core.text import printable

app = typer.Typer(
    help="Compare bandit algorithms, analyse A/B tests, and design adaptive clinical trials.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(bandits.paper)
app.command()(bandits.compare)
app.command()(bandits.suite)
app.command()(bandits.tune)
app.command()(bandits.identify)
app.command()(trial.trial)
app.command()(trial.design)
app.command()(trial.analyse)
app.command()(ab.ab)
app.command()(evaluate.evaluate)
app.command()(train.train)
app.command()(report.report)
app.command("list")(report.list_all)


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit code. An error is one line on stderr."""
    if arguments is None:  # the process is ours, and collecting garbage would take half a second
        arguments = sys.argv[1:]
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every code page has σ
    try:
        with spelled_as("flag"):
            return app(arguments or ["--help"], prog_name="gym-bandits", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except (ValueError, OSError, ImportError, MemoryError, BrokenExecutor) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        return _fail(". ".join([cause, *getattr(error, "__notes__", ())]), 1)


def _fail(message: str, code: int) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return code
