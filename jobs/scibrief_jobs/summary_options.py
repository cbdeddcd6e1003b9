"""The options of every command that runs a summarizer."""

from enum import StrEnum
from typing import Annotated

import typer

from scibrief.summarizers.method import SummarySettings

DEFAULTS = SummarySettings()
_PANEL = "Blurbs"


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


Words = Annotated[int, typer.Option(metavar="N", help="Length to aim for.", rich_help_panel=_PANEL)]
Sentences = Annotated[int, typer.Option(metavar="N", help="Most sentences.", rich_help_panel=_PANEL)]
Beams = Annotated[int, typer.Option(metavar="N", help="Width of the beam search.", rich_help_panel=_PANEL)]
Guard = Annotated[
    Switch,
    typer.Option(help="Refuse names and numbers that the article lacks.", rich_help_panel=_PANEL),
]
Precision = Annotated[
    str,
    typer.Option(
        metavar="[auto|int8|bf16|fp16|fp32]",
        help="Arithmetic of a neural model; auto goes by the hardware.",
        rich_help_panel=_PANEL,
    ),
]


def summary_settings(
    words: int, sentences: int, beams: int, guard: Switch, precision: str
) -> SummarySettings:
    values = {"words": words, "sentences": sentences, "beams": beams, "precision": precision}
    return SummarySettings.checked({**values, "guard": guard is Switch.ON}, "options")
