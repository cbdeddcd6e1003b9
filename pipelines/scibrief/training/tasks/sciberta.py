"""Training SciBERTA: from a BERT, onward from a SciBERTA folder, or from scratch."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from transformers import BertConfig, BertModel, BertTokenizer

from scibrief.errors import UsageError
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.sciberta.network import (
    AttentionBlock,
    SciBerta,
    load_encoder,
    load_network,
    read_decoder_shape,
    sinusoids,
)
from scibrief.summarizers.seq2seq.pretrained import loading
from scibrief.summarizers.sources import ModelSource
from scibrief.training.tasks.frozen import use_int8_where_frozen
from scibrief.training.tasks.packing import IGNORED_LABEL, Packing, attend, decoder_inputs, summed_loss
from scibrief.training.tasks.scratch import bert_config, learn_word_pieces
from scibrief.training.tasks.seq2seq_loss import set_dropout
from scibrief.training.tasks.settings import OptimizerSettings, SciBertaSettings
from scibrief.training.tasks.transformer import TransformerTask


class SciBertaTask(TransformerTask):
    def __init__(
        self,
        settings: SciBertaSettings,
        optimizer: OptimizerSettings,
        seed: int,
        texts: Callable[[], Iterable[str]],
    ) -> None:
        super().__init__(settings, optimizer, seed)
        self.settings = settings
        self.prefers_fp32_on_cpu = settings.int8_base
        if settings.scratch:
            self.tokenizer = learn_word_pieces(texts(), settings.scratch.vocabulary)
            places = max(settings.max_input_tokens, settings.max_target_tokens)
            self._encoder_config = bert_config(settings.scratch, self.tokenizer, places)
        elif base := self.find_base():
            self._encoder_config = _read_bert_config(base)
            self.tokenizer = _load_word_pieces(base)
            self._check_places(self._encoder_config.max_position_embeddings)
            if base.manifest and (shape := read_decoder_shape(base.folder)) != settings.decoder:
                raise UsageError(f"model.decoder: must be that of {base.name!r}, {shape.model_dump()}")
        if (width := self._encoder_config.hidden_size) % settings.decoder.heads:
            raise UsageError(f"model.decoder.heads: must divide the encoder's width, {width}")

    def _encode_target(self, summary: str) -> list[int]:
        # [CLS] is the decoder's start token, not a target.
        return self.tokenizer(summary, split_special_tokens=True, verbose=False).input_ids[1:]

    def _build_model(self) -> nn.Module:
        network = self._starting_network()
        if (trained := self.settings.encoder_layers) is not None:
            network.encoder.requires_grad_(False)
            for layer in list(reversed(network.encoder.encoder.layer))[:trained]:
                layer.requires_grad_(True)
        settings = self.settings
        if settings.int8_base:
            use_int8_where_frozen(network)
        return SciBertaLoss(network, self.tokenizer.cls_token_id, settings.dropout, settings.label_smoothing)

    def _starting_network(self) -> SciBerta:
        base = self.find_base()
        if base is None:
            return SciBerta(BertModel(self._encoder_config, add_pooling_layer=False), self.settings.decoder)
        with loading(base):
            if base.manifest:
                return load_network(base.folder)
            return SciBerta(load_encoder(base.folder), self.settings.decoder)

    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        network = self._starting_network()
        network.load_state_dict(trained, strict=False)
        network.save(folder)
        self.tokenizer.save_pretrained(folder)

    def _method(self) -> str:
        return f"SciBERTA with a decoder of {self.settings.decoder.layers} layers"


class SciBertaLoss(nn.Module):
    """The decoder runs on packed tokens: a batch's articles are alike in length, its summaries are not."""

    def __init__(self, network: SciBerta, start_token: int, dropout: float, label_smoothing: float) -> None:
        super().__init__()
        self.network, self.start_token, self.label_smoothing = network, start_token, label_smoothing
        self.drop = nn.Dropout(dropout)
        set_dropout(network.encoder, dropout)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        decoder = self.network.decoder
        source, target = Packing(attention_mask.bool()), Packing(labels != IGNORED_LABEL)
        memory = source.pack(self.network.encoder(input_ids, attention_mask=attention_mask).last_hidden_state)

        states = decoder.tokens(target.pack(decoder_inputs(labels, self.start_token))) * decoder.token_scale
        states = self.drop(states + sinusoids(target.places, states.shape[1]).to(states.dtype))
        for layer in decoder.layers:
            states = states + self._attention(layer.self_attention, states, target, None, target)
            states = states + self._attention(layer.cross_attention, states, target, memory, source)
            states = states + self.drop(layer.contract(self.drop(F.gelu(layer.expand(layer.norm(states))))))
        logits = decoder.vocabulary(decoder.final_norm(states))
        return summed_loss(logits, target.pack(labels), self.label_smoothing)

    def _attention(
        self, block: AttentionBlock, states: Tensor, queries: Packing, memory: Tensor | None, keys: Packing
    ) -> Tensor:
        """Over `memory`, or without it over the tokens so far."""
        states = block.norm(states)
        context = states if memory is None else memory
        query, key, value = block.query(states), block.key(context), block.value(context)
        mixed = attend(query, key, value, self.network.decoder.shape.heads, queries, keys, memory is None)
        return self.drop(block.output(mixed))


def _read_bert_config(base: ModelSource) -> Any:
    values = read_json_object(base.whole.folder / "config.json")
    if values.get("model_type") != "bert" or values.get("hidden_act", "gelu") not in ("gelu", "relu"):
        raise UsageError(
            f"model.base: SciBERTA needs a standard BERT, and {base.name!r} "
            f"(type {values.get('model_type')}) is not one"
        )
    return BertConfig.from_dict(values)


def _load_word_pieces(base: ModelSource) -> Any:
    """A BERT that comes with only its vocabulary is lower-cased by default, even if it is a cased one."""
    with loading(base):
        pieces = BertTokenizer.from_pretrained(base.folder).get_vocab()
        is_cased = any(piece.isalpha() and piece.isascii() and not piece.islower() for piece in pieces)
        return BertTokenizer.from_pretrained(base.folder, do_lower_case=not is_cased)
