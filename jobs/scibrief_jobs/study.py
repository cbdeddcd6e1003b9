"""`scibrief study`"""

import logging
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated

import typer

from scibrief.errors import ScibriefError, UsageError
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.terminal import format_problems, format_table

if TYPE_CHECKING:
    from scibrief.metrics.study.scores import Scores

log = logging.getLogger(__name__)

study = typer.Typer(help="A blind rating study for human judges.", no_args_is_help=True)


@study.command()
def make(
    inputs: Inputs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    systems: Annotated[
        list[str],
        typer.Option(
            "--system",
            metavar="[NAME=]OUT",
            help="An output of summarize, a table of id and summary, or 'authors'. Two or more.",
        ),
    ],
    articles: Annotated[int, typer.Option(metavar="N", min=2, max=10_000, help="Rows for each judge.")] = 42,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the sample and of the order.")] = 0,
    csv: Annotated[bool, typer.Option("--csv", help="Write the sheets as CSV, not as .xlsx.")] = False,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
) -> None:
    """Write a Latin square: one blind sheet for each of as many judges as systems, and the key."""
    options, sources = read_options(columns, encoding, delimiter, format), _named(systems)

    from scibrief.stages.study.key import KEY
    from scibrief.stages.study.make import make_study

    suffix = ".csv" if csv else ".xlsx"
    key = make_study(inputs, sources, output, options, articles=articles, seed=seed, suffix=suffix)
    log.info(
        f"Wrote {len(key.judges)} sheets of {len(key.articles):,} articles to {output}. "
        f"Give each judge one, with instructions.txt, and keep {KEY} from them."
    )


@study.command()
def score(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The study's folder.", show_default=False)],
    sheets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SHEET...]", help="Filled sheets, as .xlsx or CSV.", show_default="DIR/judge-*"
        ),
    ] = None,
) -> None:
    """Report means by system and by judge, and two-tailed Wilcoxon tests between the systems."""
    from scibrief.stages.study.score import SCORES, score_study

    scores, problems = score_study(folder, sheets or [])
    if scores:
        print(*_tables(scores), f"Report: {folder.rstrip('/')}/{SCORES}", sep="\n\n")
    if problems:
        raise ScibriefError(
            format_problems("the scores lack these" if scores else "nothing to score", problems)
        )


def _named(systems: list[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for system in systems:
        name, _, source = system.partition("=")
        if not source or "/" in name:  # a path can hold an equals sign too
            name, source = PurePosixPath(system).stem, system
        if not name.strip() or name in sources:
            raise UsageError(f"--system {system}: give it a name of its own, as NAME={source}")
        sources[name] = source
    return sources


def _tables(scores: "Scores") -> list[str]:
    from scibrief.metrics.study.scores import CRITERIA

    tables = [
        [[label, *CRITERIA]]
        + [
            [name, *(f"{one.mean:.2f}" if one else "-" for one in row.values())]
            for name, row in means.items()
        ]
        for label, means in [("System", scores.systems), ("Judge", scores.judges)]
    ]
    tests: dict[str, dict[str, str]] = {}
    for one in scores.comparisons:
        cells = tests.setdefault(f"{one.first} - {one.second}", dict.fromkeys(CRITERIA, "-"))
        cells[one.criterion] = f"{one.difference:+.2f} (p={one.p_value:.2g})"
    tables.append([["Wilcoxon", *CRITERIA], *([pair, *cells.values()] for pair, cells in tests.items())])
    return [format_table(table) for table in tables]
