"""Small models with random weights, made without a download."""

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer


def byte_tokenizer():
    symbols = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), "<mask>"]
    return BartTokenizer(vocab={symbol: index for index, symbol in enumerate(symbols)}, merges=[])


def tiny_model(config_class=BartConfig, model_class=BartForConditionalGeneration, seed=0, **overrides):
    sizes = {
        "vocab_size": 261,
        "d_model": 64,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 2,
        "encoder_ffn_dim": 128,
        "decoder_ffn_dim": 128,
        "max_position_embeddings": 512,
        "init_std": 0.15,  # large enough for the output to depend on the input
        "pad_token_id": 1,
        "eos_token_id": 2,
        "decoder_start_token_id": 2,
    }
    torch.manual_seed(seed)
    model = model_class(config_class(**sizes | overrides)).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:  # biases and norms start as constants, which would hide mix-ups
                parameter.add_(torch.randn_like(parameter) * 0.1)
    return model


def save_tiny_bart(folder):
    tiny_model().save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return folder
