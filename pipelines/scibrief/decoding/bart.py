"""The weights of transformers' BART-shaped models, for the fast runtime."""

from typing import Any

from scibrief.decoding.weights import Attention, Dense, FeedForward, Layer, Norm, Stack, TransformerWeights

# For each model type: whether its blocks normalise their input.
_PRE_NORM = {"bart": False, "mbart": True, "pegasus": True}


def is_bart_shaped(config: Any) -> bool:
    return config.model_type in _PRE_NORM and config.activation_function in ("gelu", "relu")


def bart_weights(model: Any) -> TransformerWeights:
    """Views of a `*ForConditionalGeneration` model's own tensors."""
    config = model.config
    return TransformerWeights(
        encoder=_stack(model.model.encoder, config, config.encoder_attention_heads),
        decoder=_stack(model.model.decoder, config, config.decoder_attention_heads),
        vocabulary=Dense(model.lm_head.weight.detach(), model.final_logits_bias[0]),
    )


def _stack(module: Any, config: Any, heads: int) -> Stack:
    positions = module.embed_positions
    return Stack(
        tokens=module.embed_tokens.weight.detach(),
        token_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
        positions=positions.weight.detach()[getattr(positions, "offset", 0) :],
        embedding_norm=_norm(module.layernorm_embedding) if hasattr(module, "layernorm_embedding") else None,
        layers=[_layer(layer) for layer in module.layers],
        heads=heads,
        activation=config.activation_function,
        pre_norm=_PRE_NORM[config.model_type],
        final_norm=_norm(module.layer_norm) if hasattr(module, "layer_norm") else None,
    )


def _layer(layer: Any) -> Layer:
    has_source = hasattr(layer, "encoder_attn")
    return Layer(
        self_attention=_attention(layer.self_attn, layer.self_attn_layer_norm),
        cross_attention=_attention(layer.encoder_attn, layer.encoder_attn_layer_norm) if has_source else None,
        feed_forward=FeedForward(_dense(layer.fc1), _dense(layer.fc2), _norm(layer.final_layer_norm)),
    )


def _attention(block: Any, norm: Any) -> Attention:
    query, key, value, output = map(_dense, (block.q_proj, block.k_proj, block.v_proj, block.out_proj))
    return Attention(query, key, value, output, _norm(norm))


def _dense(linear: Any) -> Dense:
    return Dense(linear.weight.detach(), linear.bias.detach())


def _norm(norm: Any) -> Norm:
    return Norm(norm.weight.detach(), norm.bias.detach(), norm.eps)
