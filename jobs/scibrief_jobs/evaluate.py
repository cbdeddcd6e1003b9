"""`scibrief evaluate`."""

from typing import Annotated

import typer

from scibrief.errors import ScibriefError
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.summary_options import (
    DEFAULTS,
    Address,
    Beams,
    Guard,
    Precision,
    Sentences,
    Switch,
    Words,
    Workers,
    summary_settings,
)


def evaluate(
    inputs: Inputs,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="DIR", help="For report.html, report.json and scores.jsonl."),
    ],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="M",
            help="Built-in name, model folder or hub id. Repeatable.",
            show_default="default",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="M", help="Exit with 1 if a model's ROUGE is significantly below this one's."),
    ] = None,
    no_titles: Annotated[bool, typer.Option("--no-titles", help="Hide the titles from the models.")] = False,
    words: Words = DEFAULTS.words,
    sentences: Sentences = DEFAULTS.sentences,
    beams: Beams = DEFAULTS.beams,
    guard: Guard = Switch.ON,
    precision: Precision = DEFAULTS.precision,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Score models side by side against reference summaries."""
    settings = summary_settings(words, sentences, beams, guard, precision)
    options = read_options(columns, encoding, delimiter, format)

    from scibrief.metrics.blurbs import terminal
    from scibrief.stages.evaluate.job import evaluate_models
    from scibrief.stages.evaluate.output import ReportFolder

    folder = ReportFolder(output)
    report = evaluate_models(
        inputs,
        folder,
        models or ["default"],
        settings=settings,
        read_options=options,
        baseline=baseline,
        titles=not no_titles,
        workers=workers,
        address=address,
    )
    print(terminal.format_table(report), "", *terminal.notes(report), f"Report: {folder.page}", sep="\n")
    if problems := list(terminal.problems(report)):
        raise ScibriefError("\n       ".join(problems))
