"""The size of a stack of layers. It stands apart from the network so that configs load without torch."""

from pydantic import Field

from scibrief.settings import Settings


class Shape(Settings):
    layers: int = Field(ge=1)
    heads: int = Field(ge=1)
    feed_forward: int = Field(ge=1)
