"""`scibrief sweep`."""

from typing import Annotated

import typer

from scibrief_jobs.failures import interruptible
from scibrief_jobs.ray_options import Address

_TITLES = {"cross_validation": "Cross-validation", "test": "Test papers"}


def sweep(
    config: Annotated[
        str, typer.Argument(metavar="CONFIG", help="A YAML file, or a packaged config such as nudt.")
    ],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="DIR", help="The sweep's folder. DIR/linker is the result."),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as data.train=papers.jsonl."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the results of another sweep, and reuse its cache.")
    ] = False,
    address: Address = None,
) -> None:
    """Train a linker, and search its settings on Ray Tune. The same command resumes a stopped sweep."""
    from scibrief.linkage.tuning.config import SweepConfig
    from scibrief.training.config_file import read_config

    values = read_config(config, overrides or (), "configs/sweeps", "linker, data and search")
    settings = SweepConfig.checked(values, f"{config} with --set" if overrides else config)

    from scibrief.metrics.links.terminal import format_table
    from scibrief.stages.sweep.job import sweep as run

    with interruptible():
        outcome = run(settings, output, overwrite=overwrite, address=address)
    for part, report in outcome.reports.items():
        mark = ", on which it was selected: too good" if part == settings.search.select_on == "test" else ""
        typer.echo(f"{_TITLES[part]} ({report.data['papers']:,} papers{mark})\n{format_table(report)}\n")
    selected = ", ".join(f"{name} {value}" for name, value in outcome.summary["selected"].items())
    typer.echo(f"Trials: {outcome.summary['trials']:,}. The best: {selected}.")
    typer.echo(f"Wrote linker/, trials.csv, heatmap.png and report.html in {output}.", err=True)
