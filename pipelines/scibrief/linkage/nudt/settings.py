"""The `linker:` section of a sweep of kind `nudt`, and the voting ensemble that the sweep searches."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from scibrief.linkage.method import MAX_LINKED
from scibrief.settings import Settings

VOTERS = ("bm25", "vsm", "elm")  # of layer 2; the last is the embedding language model


class VectorSettings(Settings):
    """word2vec: skip-gram with negative sampling."""

    width: int = Field(default=400, ge=2, le=2000)
    window: PositiveInt = 5
    min_count: PositiveInt = 5
    epochs: PositiveInt = 5


class TopicSettings(Settings):
    method: Literal["lsi", "lda"] = "lsi"
    count: int = Field(default=50, ge=2, le=1000)


class FeatureSettings(Settings):
    idf: Literal["positive", "paper"] = "positive"  # the paper's goes negative for common words
    smoothing: float = Field(default=1000.0, gt=0, allow_inf_nan=False)  # the language model's μ


class ForestSettings(Settings):
    pool: int = Field(default=50, ge=1, le=255)
    trees: PositiveInt = 10
    # Uncited pairs drawn for each cited one, before SMOTE. With null a forest gets all, as in the paper.
    negatives: PositiveInt | None = 10
    # Cited pairs for each uncited one, after SMOTE. At 1 a forest votes for dozens of sentences a citance.
    balance: float = Field(default=0.15, gt=0, le=1)


class NudtSettings(Settings):
    kind: Literal["nudt"]
    vectors: VectorSettings = VectorSettings()
    topics: TopicSettings = TopicSettings()
    features: FeatureSettings = FeatureSettings()
    forests: ForestSettings = ForestSettings()


class Ensemble(Settings):
    # Layer 1: a sentence passes if `threshold` of the pool's best `forests` vote for it.
    forests: PositiveInt
    threshold: PositiveInt
    # Layer 2: each ranker votes for its top so many sentences, and at 0 is no voter.
    bm25_top: NonNegativeInt = 0
    vsm_top: NonNegativeInt = 0
    elm_top: NonNegativeInt = 0
    dissent: NonNegativeInt = 0  # how many of those voters may lack a sentence that stays
    # If nothing is left, answer BM25's top `padding`; if more than `pruning` are, its top `pruning`.
    padding: int = Field(default=0, ge=0, le=MAX_LINKED)
    pruning: int = Field(default=0, ge=0, le=MAX_LINKED)

    @property
    def voters(self) -> dict[str, int]:
        return {voter: top for voter in VOTERS if (top := getattr(self, f"{voter}_top"))}

    @model_validator(mode="after")
    def _can_agree(self) -> Self:
        if self.threshold > self.forests:
            raise ValueError(f"a threshold of {self.threshold} needs at least so many forests")
        if self.dissent and self.dissent >= len(self.voters):
            raise ValueError("dissent must be less than the number of voters")
        return self


_TWO_LAYERS = Ensemble(forests=25, threshold=17, bm25_top=10, vsm_top=10, padding=2, pruning=4)
SYSTEMS = {
    "NUDT 1": Ensemble(forests=20, threshold=14),
    "NUDT 2": Ensemble(forests=25, threshold=17),
    # The paper's rule is unknown. This is what configs/sweeps/nudt-3.yaml selects on train-2017.
    "NUDT 3": _TWO_LAYERS.model_copy(update={"elm_top": 5}),
    "NUDT 4": _TWO_LAYERS,
}
