"""`scibrief serve`"""

import re
from pathlib import Path
from typing import Annotated

import typer

from scibrief.errors import UsageError
from scibrief_jobs import summary_options as summary

_NAMED = re.compile(r"([\w.-]*)=(.*)")
_PANEL = "Capacity"


def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="Any address but loopback needs SCIBRIEF_API_KEY to be set.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="P", help="0 takes a free one.")] = 8000,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="[NAME=]M",
            help="A summarizer to load, or none. Repeatable; the first is the default.",
            show_default="default",
        ),
    ] = None,
    linkers: Annotated[
        list[str] | None,
        typer.Option(
            "--linker",
            metavar="[NAME=]L",
            help="A linker to load, or none. Repeatable; the first is the default.",
            show_default="default",
        ),
    ] = None,
    allow_no_key: Annotated[
        bool, typer.Option("--allow-no-key", help="Serve other machines without a key.")
    ] = False,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to log. By default, a temporary file.")
    ] = None,
    replicas: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Copies of each model. By default one, and more under load.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    max_batch: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Most articles or papers in a batch. By default 32 and 4.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    words: summary.Words = summary.DEFAULTS.words,
    sentences: summary.Sentences = summary.DEFAULTS.sentences,
    beams: summary.Beams = summary.DEFAULTS.beams,
    guard: summary.Guard = summary.Switch.ON,
    precision: summary.Precision = summary.DEFAULTS.precision,
) -> None:
    """Serve blurbs and links over HTTP, with a page for editors at /."""
    blurbs = summary.summary_settings(words, sentences, beams, guard, precision)
    named_models, named_linkers = _by_name(models, "--model"), _by_name(linkers, "--linker")
    if not named_models and not named_linkers:
        raise UsageError("with --model none and --linker none there is nothing to serve")
    try:
        from scibrief_serving.local import LocalService, run

        run(
            LocalService(
                host=host,
                port=port,
                summarizers=named_models,
                linkers=named_linkers,
                blurbs=blurbs,
                replicas=replicas,
                max_batch=max_batch,
                allow_no_key=allow_no_key,
                log_file=log,
            )
        )
    except KeyboardInterrupt:
        raise typer.Exit(130) from None


def _by_name(values: list[str] | None, option: str) -> dict[str, str]:
    """Without a name, callers know a model by what the operator typed."""
    if values == ["none"]:
        return {}
    named: dict[str, str] = {}
    for value in values or ["default"]:
        name, model = parts.groups() if (parts := _NAMED.fullmatch(value)) else (value, value)
        if not name or not model:
            raise UsageError(f"{option} {value!r}: expected a model, or NAME=MODEL")
        if name in named:
            raise UsageError(f"{option}: two are named {name!r}")
        named[name] = model
    return named
