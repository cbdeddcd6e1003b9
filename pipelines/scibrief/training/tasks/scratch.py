"""Tokenizers and model shapes for training from scratch. The same texts always give the same tokenizer."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import BartConfig, BertConfig, BertTokenizer, PreTrainedTokenizerFast

from scibrief.training.tasks.settings import Scratch


def learn_byte_pairs(texts: Iterable[str], vocabulary: int) -> Any:
    """A lossless tokenizer with BART's special tokens, at BART's ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", pad_token="<pad>", eos_token="</s>"
    )


def learn_word_pieces(texts: Iterable[str], vocabulary: int) -> Any:
    """A cased WordPiece tokenizer of characters and the commonest words.

    The library's own WordPiece trainer breaks ties at random, and a resumed run must get the same ids.
    """
    splitter = pre_tokenizers.BertPreTokenizer()
    words = Counter(word for text in texts for word, _ in splitter.pre_tokenize_str(text))
    characters = sorted(set("".join(words)) | set("0123456789|"))  # the prompt adds these
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters]
    commonest = sorted((word for word in words if len(word) > 1), key=lambda word: (-words[word], word))
    pieces += commonest[: max(0, vocabulary - len(pieces))]
    return BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, do_lower_case=False)


def bart_config(shape: Scratch, tokenizer: Any, places: int) -> Any:
    return BartConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=places,
        d_model=shape.width,
        encoder_layers=shape.layers,
        decoder_layers=shape.layers,
        encoder_attention_heads=shape.heads,
        decoder_attention_heads=shape.heads,
        encoder_ffn_dim=shape.feed_forward,
        decoder_ffn_dim=shape.feed_forward,
        init_std=_initial_spread(shape),
    )


def bert_config(shape: Scratch, tokenizer: Any, places: int) -> Any:
    return BertConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=places,
        hidden_size=shape.width,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        intermediate_size=shape.feed_forward,
        initializer_range=_initial_spread(shape),
    )


def _initial_spread(shape: Scratch) -> float:
    """The usual 0.02 suits a width near 800. A narrow model that starts so small barely reads its input."""
    return (3 * shape.width) ** -0.5
