"""A BERT folder's tokenizer and weights, read without transformers, whose import takes longer than a job."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from scibrief.decoding.weights import Attention, Dense, FeedForward, Layer, Norm, Stack
from scibrief.errors import ScibriefError
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.sources import ModelSource


@dataclass(frozen=True)
class Bert:
    config: Mapping[str, Any]
    tensors: dict[str, Tensor]  # named as in transformers' BertModel
    tokenizer: Tokenizer

    def dense(self, name: str) -> Dense:
        return Dense(self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"])

    def stack(self) -> Stack:
        return Stack(
            tokens=self.tensors["embeddings.word_embeddings.weight"],
            positions=self.tensors["embeddings.position_embeddings.weight"],
            token_types=self.tensors["embeddings.token_type_embeddings.weight"],
            embedding_norm=self._norm("embeddings"),
            layers=[self._layer(f"encoder.layer.{n}") for n in range(self.config["num_hidden_layers"])],
            heads=self.config["num_attention_heads"],
            activation=self.config["hidden_act"],
        )

    def _layer(self, layer: str) -> Layer:
        query, key, value = (
            self.dense(f"{layer}.attention.self.{part}") for part in ("query", "key", "value")
        )
        mixed = f"{layer}.attention.output"
        expand, contract = self.dense(f"{layer}.intermediate.dense"), self.dense(f"{layer}.output.dense")
        return Layer(
            Attention(query, key, value, self.dense(f"{mixed}.dense"), self._norm(mixed)),
            FeedForward(expand, contract, self._norm(f"{layer}.output")),
        )

    def _norm(self, owner: str) -> Norm:
        affine = self.dense(f"{owner}.LayerNorm")
        return Norm(affine.weight, affine.bias, self.config["layer_norm_eps"])


def load_tokenizer(source: ModelSource) -> Tokenizer:
    path = source.whole.folder / "tokenizer.json"
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower
        raise ScibriefError(f"{path}: cannot be read: {error}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a "[SEP]" in a user's text is text
    return tokenizer


def load_bert(source: ModelSource) -> Bert:
    folder = source.whole.folder
    try:
        stored = load_file(folder / "model.safetensors")
    except (OSError, SafetensorError) as error:
        raise ScibriefError(f"{folder / 'model.safetensors'}: cannot be read: {error}") from None
    tensors = {name.removeprefix("bert."): tensor.float() for name, tensor in stored.items()}
    return Bert(read_json_object(folder / "config.json"), tensors, load_tokenizer(source))
