"""The options of every command that runs on Ray."""

from typing import Annotated

import typer

Address = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Ray cluster to join, or 'auto'. By default RAY_ADDRESS, else an embedded Ray.",
        rich_help_panel="Ray",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Copies of the model to run. By default, as many as CPUs, GPUs and memory allow.",
        rich_help_panel="Ray",
    ),
]
