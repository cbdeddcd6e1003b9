"""The sizes of the recurrent networks. They stand apart so that configs load without torch."""

from typing import Any, Literal

from pydantic import Field

from scibrief.settings import Settings


class ContextShape(Settings):
    """Of the frozen encoder whose vectors PGN-E joins to its embeddings."""

    kind: Literal["elmo", "bert"]
    layers: int = Field(ge=1)
    width: int = Field(ge=1)


class Sizes(Settings):
    embedding: int = Field(default=128, ge=2)
    hidden: int = Field(default=256, ge=2)  # of each LSTM, and of each direction of one
    # Point attention at the place after the word just written. A large corpus teaches this by itself.
    follow: bool = False

    def sizes(self) -> dict[str, Any]:
        """Without the fields of a subclass."""
        return self.model_dump(include=set(Sizes.model_fields))


class PgnArchitecture(Sizes):
    coverage: bool = True
    context: ContextShape | None = None


class RlEaArchitecture(Sizes):
    filters: int = Field(default=100, ge=1)  # for each of the sentence encoder's three windows
    rewrite_tokens: int = Field(default=30, ge=4)
    rerank: bool = False
