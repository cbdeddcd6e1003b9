from pathlib import Path
from typing import Annotated

import typer

from scibrief.errors import UsageError


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="default, a model folder or a hub id.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a merged model that plain transformers loads."""
    if "://" in output:
        raise UsageError(f"{output}: a model is exported to a local folder")

    from scibrief.summarizers.export import export_model

    export_model(model, Path(output).expanduser())
    typer.echo(f"Exported to {output}. Its README.md shows how to prompt it.", err=True)
