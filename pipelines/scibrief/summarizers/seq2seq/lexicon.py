"""What decoding needs to know of a tokenizer's tokens: which begin a word, and which go with an article."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from scibrief.decoding.keywords import Keyword
from scibrief.records import Article
from scibrief.text.words import FUNCTION_WORDS, cased_words, content_stems, stem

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

    def keywords(self, article: Article, bonus: float) -> dict[int, Keyword]:
        """By their first token: the title's words, and those that the abstract repeats."""
        counts, title = Counter(content_stems(article.abstract)), set(content_stems(article.title))
        by_stem: dict[str, Keyword] = {}
        forms: dict[str, Keyword] = {}
        for word in dict.fromkeys(cased_words(f"{article.title} {article.abstract}")):
            root = stem(word.lower())
            weight = (root in title) * (0.4 if counts[root] else 0.2) + min(max(counts[root] - 1, 0), 3) / 6
            if weight and word.lower() not in FUNCTION_WORDS:
                by_stem.setdefault(root, Keyword(len(by_stem), bonus * weight))
                forms[f" {word}"] = forms[f" {word.lower()}"] = by_stem[root]
        encoded = self.tokenizer(list(forms), add_special_tokens=False).input_ids if forms else []
        firsts = [(ids[0], keyword) for ids, keyword in zip(encoded, forms.values(), strict=True) if ids]
        return dict(reversed(firsts))  # of two words that begin alike, the earlier one counts
