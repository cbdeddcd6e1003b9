"""A sentence encoder and a cross-encoder. No text is padded, and none affects another's result."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from scibrief.decoding.encoder import FastEncoder, TokenIds
from scibrief.decoding.kernels import Kernels
from scibrief.summarizers.bert import Bert

MAX_TEXT_TOKENS = 96  # of a sentence or a citance; more is mostly a table or a list of other citations


class TextTokens:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._first, self.separator = tokenizer.encode("").ids

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids[:MAX_TEXT_TOKENS] for encoding in encodings]

    def single(self, text: TokenIds) -> list[int]:
        return [self._first, *text, self.separator]

    def pair(self, citance: TokenIds, sentence: TokenIds) -> list[int]:
        return [*self.single(citance), *sentence, self.separator]


class SentenceEncoder:
    """The mean of a text's states, as sentence-transformers pools them."""

    def __init__(self, bert: Bert, kernels: Kernels) -> None:
        self._tokens, self._encoder = TextTokens(bert.tokenizer), FastEncoder(bert.stack(), kernels)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, [texts, width]."""
        sources = [self._tokens.single(text) for text in self._tokens(texts)]
        means = []
        for group in self._encoder.groups(sources):
            part = sources[group.start : group.stop]
            states = self._encoder(part, [[0] * len(source) for source in part]).float()
            means += [text.mean(0) for text in states.split([len(source) for source in part])]
        return functional.normalize(torch.stack(means)).cpu().numpy()


class CrossEncoder:
    """A BertForSequenceClassification with one label."""

    def __init__(self, bert: Bert, kernels: Kernels) -> None:
        self._tokens, self._encoder = TextTokens(bert.tokenizer), FastEncoder(bert.stack(), kernels)
        self._pooler, self._classifier = bert.dense("pooler.dense"), bert.dense("classifier")

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The logit of each (citance, sentence)."""
        if not pairs:
            return np.zeros(0, np.float32)
        texts = list({text: None for pair in pairs for text in pair})
        ids = dict(zip(texts, self._tokens(texts), strict=True))
        sources = [self._tokens.pair(ids[citance], ids[sentence]) for citance, sentence in pairs]
        types = [[0] * (len(ids[first]) + 2) + [1] * (len(ids[second]) + 1) for first, second in pairs]
        firsts = [
            self._encoder(sources[group.start : group.stop], types[group.start : group.stop], first_only=True)
            for group in self._encoder.groups(sources)
        ]
        pooled = functional.linear(torch.cat(firsts).float().cpu(), self._pooler.weight, self._pooler.bias)
        return functional.linear(pooled.tanh(), self._classifier.weight, self._classifier.bias)[:, 0].numpy()
