"""`scibrief train`."""

import importlib.util
from typing import Annotated

import typer

from scibrief.errors import ScibriefError
from scibrief_jobs.ray_options import Address


def train(
    config: Annotated[
        str, typer.Argument(metavar="CONFIG", help="A YAML file, or a packaged config such as tiny-bart.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The run's folder. DIR/model is the result.")
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as training.epochs=3."),
    ] = None,
    address: Address = None,
) -> None:
    """Train a summarizer. The same command resumes a run that was stopped."""
    from scibrief.training.config_file import load_config

    settings = load_config(config, overrides or ())
    if not all(map(importlib.util.find_spec, ["deepspeed", "tensorboard"])):
        raise ScibriefError(
            "training needs DeepSpeed and TensorBoard: in scibrief's folder, pip install '.[train]'"
        )

    from scibrief.stages.train.job import train as run

    results = run(settings, output, address)
    steps = ", ".join(f"{step:,}" for step in results["model_steps"])
    origin = f"the mean of steps {steps}" if len(results["model_steps"]) > 1 else f"step {steps}"
    typer.echo(
        f"Took {results['steps']:,} of {results['planned_steps']:,} steps. "
        f"Wrote {output.rstrip('/')}/model from {origin}.",
        err=True,
    )
