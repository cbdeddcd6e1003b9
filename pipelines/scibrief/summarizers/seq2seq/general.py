"""A summarization method on transformers' `generate`, for models that the fast runtime does not know."""

from collections.abc import Sequence
from typing import Any, Self

from scibrief.decoding.kernels import FLOAT_TYPES, choose_device
from scibrief.errors import UsageError
from scibrief.records import Article
from scibrief.summarizers.folder import Manifest
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.seq2seq.neural import NeuralMethod, token_limits

_BATCH_SIZES = {"cpu": 8, "cuda": 32}


class GeneralMethod(NeuralMethod):
    def __init__(
        self, model: Any, tokenizer: Any, manifest: Manifest, settings: SummarySettings, device: str
    ) -> None:
        place = choose_device(device)
        super().__init__(tokenizer, manifest, settings, _BATCH_SIZES[place.type])
        if settings.precision == "int8":
            raise UsageError(f"precision int8 is for BART-shaped models, not for {model.config.model_type}")
        # Some of these models, such as T5, overflow in fp16, so only the user may choose a lower precision.
        self.model = model.to(place, FLOAT_TYPES.get(settings.precision, FLOAT_TYPES["fp32"]))
        # The model's own limits would compete with ours.
        self.model.generation_config.update(min_length=None, max_length=None)
        self._places = getattr(model.config, "max_position_embeddings", 512)
        min_tokens, max_tokens = token_limits(settings.words, self._places)
        self.options: dict[str, Any] = {
            "do_sample": False,
            "num_beams": settings.beams,
            "num_return_sequences": settings.beams,
            "min_new_tokens": min_tokens,
            "max_new_tokens": max_tokens,
            "no_repeat_ngram_size": 3,
        }
        if settings.beams > 1:
            self.options |= {"length_penalty": manifest.length_penalty, "early_stopping": True}

    def with_words(self, words: int) -> Self:
        other = super().with_words(words)
        min_tokens, max_tokens = token_limits(words, self._places)
        other.options = self.options | {"min_new_tokens": min_tokens, "max_new_tokens": max_tokens}
        return other

    def generate(self, sources: Sequence[list[int]], articles: Sequence[Article]) -> list[list[list[int]]]:
        batch = self.tokenizer.pad({"input_ids": list(sources)}, return_tensors="pt").to(self.model.device)
        return self.model.generate(**batch, **self.options).unflatten(0, (len(sources), -1)).tolist()
