"""The entry point. Subcommands import torch and Ray inside their functions, so that help is instant."""

import logging
import os
import re
import signal
import sys
from typing import Annotated, NoReturn

import typer

from scibrief.about import package_version
from scibrief.errors import ScibriefError, UsageError
from scibrief_jobs.evaluate import evaluate
from scibrief_jobs.export import export
from scibrief_jobs.ingest import ingest
from scibrief_jobs.inspect import inspect
from scibrief_jobs.link import link
from scibrief_jobs.review import review
from scibrief_jobs.serve import serve
from scibrief_jobs.stats import stats
from scibrief_jobs.study import study
from scibrief_jobs.summarize import summarize
from scibrief_jobs.sweep import sweep
from scibrief_jobs.train import train

# Messages quote users' files, whose control characters must not reach the terminal as commands.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

app = typer.Typer(
    help="Table-of-contents blurbs for scientific back-catalogues.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (inspect, ingest, summarize, link, train, sweep, evaluate, stats, export, serve):
    app.command()(command)
app.add_typer(review, name="review")
app.add_typer(study, name="study")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"scibrief {package_version()}")
        raise typer.Exit


@app.callback()
def _common_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


class _MessageHandler(logging.Handler):
    """Looks up `sys.stderr` each time, since Ray sessions and progress bars replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        label = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(label + _printable(record.getMessage()), file=sys.stderr)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def _show_messages() -> None:
    for logger in map(logging.getLogger, ["scibrief", "scibrief_jobs", "scibrief_serving"]):
        logger.handlers, logger.propagate = [_MessageHandler()], False
        logger.setLevel(logging.INFO)


def _end_on_closed_pipe() -> NoReturn:
    """Quietly, with the status that a shell gives any program whose reader has left."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would fail again
    sys.exit(128 + signal.SIGPIPE)


def main() -> None:
    _show_messages()
    try:
        try:
            app(prog_name="scibrief")
        finally:
            sys.stdout.flush()
    except ScibriefError as error:
        print(f"error: {_printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        _end_on_closed_pipe()
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # typer has turned it into status 1
            _end_on_closed_pipe()
        raise
