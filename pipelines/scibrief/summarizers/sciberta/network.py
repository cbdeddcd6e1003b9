"""SciBERTA's parameters and their files. The training task and the fast runtime each run them."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import BertModel
from transformers.utils import logging

from scibrief.decoding import weights
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.saving import save_transformers_model
from scibrief.summarizers.sciberta.shape import Shape

# The encoder's files are those of a plain transformers BERT.
DECODER_SHAPE_NAME = "decoder.json"
DECODER_WEIGHTS_NAME = "model-decoder.safetensors"

_NORM_EPS = 1e-6


class AttentionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, _NORM_EPS)
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))


class DecoderLayer(nn.Module):
    """Each of its three blocks normalises its input."""

    def __init__(self, width: int, feed_forward: int) -> None:
        super().__init__()
        self.self_attention, self.cross_attention = AttentionBlock(width), AttentionBlock(width)
        self.norm = nn.LayerNorm(width, _NORM_EPS)
        self.expand, self.contract = nn.Linear(width, feed_forward), nn.Linear(feed_forward, width)


class Decoder(nn.Module):
    """Starts from a copy of the encoder's token embeddings, which also score the next token."""

    def __init__(self, shape: Shape, encoder_tokens: Tensor) -> None:
        super().__init__()
        vocabulary, width = encoder_tokens.shape
        self.shape, self.token_scale = shape, math.sqrt(width)
        self.tokens = nn.Embedding.from_pretrained(encoder_tokens.detach().clone(), freeze=False)
        self.layers = nn.ModuleList(DecoderLayer(width, shape.feed_forward) for _ in range(shape.layers))
        self.final_norm = nn.LayerNorm(width, _NORM_EPS)
        self.vocabulary = nn.Linear(width, vocabulary)
        self.vocabulary.weight = self.tokens.weight


class SciBerta(nn.Module):
    def __init__(self, encoder: Any, shape: Shape) -> None:
        super().__init__()
        self.encoder: Any = encoder
        self.decoder: Any = Decoder(shape, encoder.embeddings.word_embeddings.weight)

    def save(self, folder: Path) -> None:
        save_transformers_model(self.encoder, folder)
        save_model(self.decoder, str(folder / DECODER_WEIGHTS_NAME))
        (folder / DECODER_SHAPE_NAME).write_text(self.decoder.shape.model_dump_json(indent=2) + "\n")

    @torch.no_grad()
    def runtime_weights(self) -> weights.TransformerWeights:
        decoder = self.decoder
        stack = weights.Stack(
            tokens=decoder.tokens.weight.detach(),
            token_scale=decoder.token_scale,
            positions=sinusoids(
                torch.arange(self.encoder.config.max_position_embeddings), decoder.tokens.embedding_dim
            ),
            embedding_norm=None,
            layers=[_decoder_layer(layer) for layer in decoder.layers],
            heads=decoder.shape.heads,
            activation="gelu",
            pre_norm=True,
            final_norm=_norm(decoder.final_norm),
        )
        return weights.TransformerWeights(_encoder_stack(self.encoder), stack, _dense(decoder.vocabulary))


def load_encoder(folder: Path) -> Any:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # or it lists the pre-training heads, which are rightly left behind
    try:
        encoder, report = BertModel.from_pretrained(
            folder, add_pooling_layer=False, dtype=torch.float32, output_loading_info=True
        )
    finally:
        logging.set_verbosity(verbosity)
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return encoder


def read_decoder_shape(folder: Path) -> Shape:
    path = folder / DECODER_SHAPE_NAME
    return Shape.checked(read_json_object(path), origin=str(path))


def load_network(folder: Path) -> SciBerta:
    network = SciBerta(load_encoder(folder), read_decoder_shape(folder))
    load_model(network.decoder, folder / DECODER_WEIGHTS_NAME)
    return network.eval()


def sinusoids(places: Tensor, width: int) -> Tensor:
    """The decoder's fixed position vectors, [places, width]."""
    rates = torch.exp(torch.arange(0, width, 2, device=places.device) * (-math.log(10_000) / width))
    angles = places[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :width]


def _encoder_stack(bert: Any) -> weights.Stack:
    embeddings = bert.embeddings
    return weights.Stack(
        tokens=embeddings.word_embeddings.weight.detach(),
        positions=embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0],
        embedding_norm=_norm(embeddings.LayerNorm),
        layers=[_encoder_layer(layer) for layer in bert.encoder.layer],
        heads=bert.config.num_attention_heads,
        activation=bert.config.hidden_act,
    )


def _encoder_layer(layer: Any) -> weights.Layer:
    inputs, output = layer.attention.self, layer.attention.output
    return weights.Layer(
        _attention(inputs, output.dense, output.LayerNorm),
        _feed_forward(layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm),
    )


def _decoder_layer(layer: DecoderLayer) -> weights.Layer:
    own, cross = layer.self_attention, layer.cross_attention
    return weights.Layer(
        _attention(own, own.output, own.norm),
        _feed_forward(layer.expand, layer.contract, layer.norm),
        _attention(cross, cross.output, cross.norm),
    )


def _attention(inputs: Any, output: nn.Linear, norm: nn.LayerNorm) -> weights.Attention:
    query, key, value = map(_dense, (inputs.query, inputs.key, inputs.value))
    return weights.Attention(query, key, value, _dense(output), _norm(norm))


def _feed_forward(expand: nn.Linear, contract: nn.Linear, norm: nn.LayerNorm) -> weights.FeedForward:
    return weights.FeedForward(_dense(expand), _dense(contract), _norm(norm))


def _dense(layer: nn.Linear) -> weights.Dense:
    return weights.Dense(layer.weight.detach(), layer.bias.detach())


def _norm(layer: nn.LayerNorm) -> weights.Norm:
    return weights.Norm(layer.weight.detach(), layer.bias.detach(), layer.eps)
