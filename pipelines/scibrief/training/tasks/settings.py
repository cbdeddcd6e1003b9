"""The `model:` and `optimizer:` sections of a training config."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from scibrief.settings import Settings
from scibrief.summarizers.folder import Kind
from scibrief.summarizers.recurrent.architecture import Sizes
from scibrief.summarizers.sciberta.shape import Shape


class Scratch(Shape):
    """A model with random weights, and a tokenizer learned from the training data."""

    width: int = Field(ge=2)
    vocabulary: int = Field(ge=300)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self


class Lora(Settings):
    rank: int = Field(default=16, ge=1)
    alpha: int = Field(default=32, ge=1)  # the update is scaled by alpha / rank
    # Adapt only this many of the encoder's top layers: the backward pass then stops there.
    encoder_layers: int | None = Field(default=None, ge=0)
    int8_base: bool = False  # on a CPU in fp32, multiply by the frozen weights in int8


class SummarizerSettings(Settings):
    """What every kind of model has."""

    # The names of the stages, for a model that is trained in several.
    stages: ClassVar[tuple[str, ...]] = ()

    kind: Kind
    base: str | None = None  # a hub id, a model folder or `default`
    revision: str | None = None  # of a hub id
    scratch: Settings | None = None
    dropout: float = Field(default=0.1, ge=0, lt=1)
    max_input_tokens: int = Field(default=512, ge=16)
    max_target_tokens: int = Field(default=128, ge=4)
    length_control: bool = True  # teach the model to follow --words
    title_dropout: float = Field(default=0.15, ge=0, le=1)  # the share of articles seen without their title
    # Training pairs whose overlap θ reaches this are dropped. The paper's T80 is 0.8.
    overlap_limit: float | None = Field(default=None, gt=0, le=1)
    length_penalty: float = Field(default=1.0, allow_inf_nan=False)  # kept with the model, for beam search
    credits: str = ""  # whose data this is, in Markdown, for the model card

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if (self.base is None) == (self.scratch is None):
            raise ValueError("give exactly one of base and scratch")
        return self


class TransformerSettings(SummarizerSettings):
    scratch: Scratch | None = None
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    keyword_bonus: float = Field(default=0.0, ge=0, le=10)  # kept with the model, for beam search


class Seq2SeqSettings(TransformerSettings):
    kind: Literal["seq2seq"]
    lora: Lora | None = None  # without it, every weight is trained

    @model_validator(mode="after")
    def _lora_has_a_base(self) -> Self:
        if self.lora and self.scratch:
            raise ValueError("lora needs a base: a model from scratch has nothing to adapt")
        return self


class SciBertaSettings(TransformerSettings):
    kind: Literal["sciberta"]
    decoder: Shape = Shape(layers=6, heads=8, feed_forward=2048)  # as wide as the encoder
    # Train only this many of the encoder's top layers, and not its embeddings.
    encoder_layers: int | None = Field(default=None, ge=0)
    int8_base: bool = False  # on a CPU in fp32, multiply by the frozen weights in int8


class FrozenEncoder(Settings):
    """What makes a PGN a PGN-E: ELMo's two published files, or a BERT in its place."""

    elmo_options: str | None = None
    elmo_weights: str | None = None  # or `random`, to try the path without any file
    bert: str | None = None  # a hub id or a folder
    revision: str | None = None  # of a hub id

    @model_validator(mode="after")
    def _names_one_encoder(self) -> Self:
        if not (bool(self.elmo_options) == bool(self.elmo_weights) != bool(self.bert)):
            raise ValueError("give either elmo_options and elmo_weights, or bert")
        return self


class WordModelScratch(Sizes):
    vocabulary: int = Field(ge=100)  # the commonest words of the training data


class PgnScratch(WordModelScratch):
    context: FrozenEncoder | None = None


class RlEaScratch(WordModelScratch):
    filters: int = Field(default=100, ge=1)
    word2vec_epochs: int = Field(default=5, ge=1)


class PgnSettings(SummarizerSettings):
    kind: Literal["pgn"]
    scratch: PgnScratch | None = None
    coverage: float = Field(default=1.0, ge=0, allow_inf_nan=False)  # its loss's weight; 0 turns it all off


class RlEaSettings(SummarizerSettings):
    stages = ("abstractor", "extractor", "reinforcement")

    kind: Literal["rl-ea"]
    scratch: RlEaScratch | None = None
    max_target_tokens: int = Field(default=30, ge=4)  # of one rewritten sentence
    discount: float = Field(default=0.95, ge=0, le=1)
    rerank: bool = False  # kept with the model, for decoding


ModelSettings = Annotated[
    Seq2SeqSettings | SciBertaSettings | PgnSettings | RlEaSettings, Field(discriminator="kind")
]


class OptimizerSettings(Settings):
    """The encoder follows the same schedule as the rest, unless it is given its own."""

    algorithm: Literal["adamw", "adagrad"] = "adamw"
    initial_accumulator: float = Field(default=0.1, ge=0)  # Adagrad's
    # linear: up to learning_rate, then down to zero at the run's end.
    # noam: learning_rate * min(step^-0.5, step * warmup_steps^-1.5).
    # constant: learning_rate from the first step, or after warmup_steps if they are given.
    schedule: Literal["linear", "noam", "constant"] = "linear"
    learning_rate: float = Field(default=5e-5, gt=0)
    warmup_steps: int | None = Field(default=None, ge=1)  # by default, a twentieth of the run
    encoder_learning_rate: float | None = Field(default=None, gt=0)
    encoder_warmup_steps: int | None = Field(default=None, ge=1)
    weight_decay: float = Field(default=0.0, ge=0)
