"""`scibrief evaluate`."""

from types import ModuleType
from typing import Annotated, Literal

import typer

from scibrief.errors import ScibriefError, UsageError
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.ray_options import Address, Workers
from scibrief_jobs.summary_options import (
    DEFAULTS,
    Beams,
    Guard,
    Precision,
    Sentences,
    Switch,
    Words,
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
    linkers: Annotated[
        list[str] | None,
        typer.Option("--linker", metavar="L", help="Score linkers on labelled papers instead. Repeatable."),
    ] = None,
    scoring: Annotated[
        Literal["every-citance", "clscisumm-2018"],
        typer.Option(help="For linkers. The 2018 script counts only each citing paper's last citance."),
    ] = "every-citance",
    baseline: Annotated[
        str | None,
        typer.Option(metavar="M", help="Exit with 1 if ROUGE or F1 is significantly below this one's."),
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
    """Score models against reference summaries, or linkers against gold sentences, side by side."""
    settings = summary_settings(words, sentences, beams, guard, precision)
    options = read_options(columns, encoding, delimiter, format)
    if linkers and (models or no_titles or settings != DEFAULTS):
        raise UsageError("--linker does not go with --model or the options of blurbs: evaluate them apart")
    if not linkers and scoring != "every-citance":
        raise UsageError("--scoring is for --linker")
    if linkers:
        from scibrief.metrics.links import terminal as link_terminal
        from scibrief.stages.evaluate.links import evaluate_linkers
        from scibrief.stages.evaluate.output import ReportFolder

        folder = ReportFolder(output)
        found = evaluate_linkers(
            inputs,
            folder,
            linkers,
            read_options=options,
            rule=scoring,
            baseline=baseline,
            workers=workers,
            address=address,
        )
        _conclude(link_terminal, found, str(folder.page))
        return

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
    _conclude(terminal, report, str(folder.page))


def _conclude(terminal: ModuleType, report: object, page: str) -> None:
    print(terminal.format_table(report), "", *terminal.notes(report), f"Report: {page}", sep="\n")
    if problems := list(terminal.problems(report)):
        raise ScibriefError("\n       ".join(problems))
