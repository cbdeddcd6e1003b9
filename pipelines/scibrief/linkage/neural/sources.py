"""Finding an encoder's files, and refusing one that the runtime cannot run, before any worker loads it."""

from collections.abc import Sequence

from scibrief.errors import UsageError
from scibrief.linkage.ranker.settings import Encoder, RankerSettings
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.sources import ModelSource, resolve_bert

_TORCH_BYTES = 2**30


def resolve_encoders(settings: RankerSettings) -> list[ModelSource]:
    """The sentence encoder, and then the cross-encoder if there is one."""
    sentence_encoder = resolve_bert(settings.sentence_encoder.name, settings.sentence_encoder.revision)
    return [
        sentence_encoder,
        *([resolve_cross_encoder(settings.cross_encoder)] if settings.cross_encoder else []),
    ]


def resolve_cross_encoder(encoder: Encoder) -> ModelSource:
    expected = "a BERT cross-encoder with one label"
    source = resolve_bert(encoder.name, encoder.revision, expected)
    config = read_json_object(source.folder / "config.json")
    if (
        config.get("architectures") != ["BertForSequenceClassification"]
        or len(config.get("id2label", ())) != 1
    ):
        raise UsageError(f"{encoder.name!r} is not {expected}")
    return source


def encoder_memory_bytes(encoders: Sequence[ModelSource]) -> int:
    """While it loads, a process holds the weights as read and as packed."""
    return _TORCH_BYTES + 2 * sum(encoder.weight_bytes for encoder in encoders)
