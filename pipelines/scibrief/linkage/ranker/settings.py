"""The `linker:` section of a sweep of kind `ranker`, and what that sweep searches."""

from typing import Literal

from pydantic import Field

from scibrief.settings import Settings


class Encoder(Settings):
    """A BERT model: a hub id or a folder."""

    name: str
    revision: str | None = None  # of a hub id


class RankerSettings(Settings):
    kind: Literal["ranker"]
    sentence_encoder: Encoder
    cross_encoder: Encoder | None  # without it, linking is several times faster
    candidates: int = Field(default=30, ge=5, le=1000)  # sentences that are weighed for each citance
    # A citance whose cosine with every sentence is lower gets none of them.
    least_cosine: float = Field(default=0.3, ge=-1, le=1)


class Selection(Settings):
    regularization: float = Field(gt=0, allow_inf_nan=False)  # times half the squared weights
    threshold: float = Field(gt=0, le=1)  # the probability that a sentence needs, unless it is the best
