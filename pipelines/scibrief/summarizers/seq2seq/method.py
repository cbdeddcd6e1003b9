"""Putting a transformers model on the fastest path that fits it."""

from typing import Any

from scibrief.decoding.bart import bart_weights, is_bart_shaped
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.seq2seq.fast import FastMethod, SpecialTokens
from scibrief.summarizers.seq2seq.general import GeneralMethod
from scibrief.summarizers.seq2seq.neural import NeuralMethod
from scibrief.summarizers.seq2seq.pretrained import load_model, load_tokenizer, manifest_of, require_finite
from scibrief.summarizers.sources import ModelSource


def load_method(source: ModelSource, settings: SummarySettings, device: str) -> NeuralMethod:
    model, tokenizer, manifest = load_model(source), load_tokenizer(source), manifest_of(source)
    require_finite(model, source)
    if is_bart_shaped(model.config) and (special := _special_tokens(model.generation_config)):
        return FastMethod(bart_weights(model), special, tokenizer, manifest, settings, device)
    return GeneralMethod(model, tokenizer, manifest, settings, device)


def _special_tokens(generation: Any) -> SpecialTokens | None:
    start, end = generation.decoder_start_token_id, generation.eos_token_id
    if isinstance(start, int) and isinstance(end, int):
        return SpecialTokens(start, end, generation.forced_bos_token_id)
    return None
