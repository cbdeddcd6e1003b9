"""The entry point. Subcommands import torch and Ray inside their functions, so that help is instant."""

import sys

import typer

from scibrief.errors import ScibriefError, UsageError

app = typer.Typer(
    help="Table-of-contents blurbs for scientific back-catalogues.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app(prog_name="scibrief")
    except ScibriefError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
