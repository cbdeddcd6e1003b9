"""What decoding needs to know of a tokenizer's tokens: which begin a word, and which go with an article."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

# Vocabularies are ordered by frequency, so the lowest ids are the common tokens.
COMMON_TOKENS = 6144

_SPACE_MARKS = "Ġ▁"  # byte-level BPE's and SentencePiece's
_WORDPIECE_MARK = "##"
_WORD = re.compile(r"[^\W\d_][\w-]{2,40}")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ally|ing|ies|ied|ity|al|ly|ed|es|e|s|y)$")


class Lexicon:
    def __init__(self, tokenizer: Any, vocabulary_size: int) -> None:
        self.tokenizer = tokenizer
        pieces = [piece or "" for piece in tokenizer.convert_ids_to_tokens(list(range(vocabulary_size)))]
        if any(piece[:1] in _SPACE_MARKS for piece in pieces if piece):
            starts = [piece[:1] in _SPACE_MARKS for piece in pieces]
        else:
            # WordPiece marks no space before digits and punctuation, which are often inside a name.
            starts = [piece.isalpha() for piece in pieces]
        self.word_starts = torch.tensor(starts)

        families: dict[str, list[int]] = defaultdict(list)
        self._family: dict[int, list[int]] = {}
        for token, piece in enumerate(pieces):
            word = piece.lstrip(_SPACE_MARKS)
            if starts[token] and len(word) > 3 and not word.startswith(_WORDPIECE_MARK):
                self._family[token] = families[_ENDING.sub("", word.lower())]
                if word.islower():
                    self._family[token].append(token)

    def shortlist(self, token_ids: Sequence[int], text: str) -> set[int]:
        """The article's tokens, and those of its words in another case, place or inflection."""
        words = set(_WORD.findall(text))
        # A word at the start of a line has no space before it, and is cut into other tokens.
        variants = [
            f"\n{word[0].upper()}{word[1:]} {word[0].upper()}{word[1:]} {word.lower()}" for word in words
        ]
        encoded = self.tokenizer("".join(variants), add_special_tokens=False, verbose=False).input_ids
        tokens = {*token_ids, *encoded}
        return tokens.union(*(self._family.get(token, ()) for token in tokens))
