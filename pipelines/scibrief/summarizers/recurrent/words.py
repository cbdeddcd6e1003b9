"""An article as whole words, and a model's words as text. Training and inference both come through here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from scibrief.guard.prose import capitalized
from scibrief.records import Article
from scibrief.summarizers.folder import PromptFormat
from scibrief.summarizers.rejoining import rejoin
from scibrief.summarizers.seq2seq.prompt import LENGTH_REQUESTS, length_request
from scibrief.text.casing import Casing
from scibrief.text.chemistry import Token, tokenize
from scibrief.text.english import is_english
from scibrief.text.nomenclature import is_formula, is_name_word
from scibrief.text.sentences import split_sentences
from scibrief.text.words import FUNCTION_WORDS

# No text gives one of these: the tokenizer always splits at "<".
MARKERS = ("<pad>", "<unk>", "<start>", "<end>", "<break>", *(f"<{words}>" for words in LENGTH_REQUESTS))
PAD, UNKNOWN, START, END, BREAK = range(5)

_OPENING = re.compile(r"[A-Z][a-z]*(?=[ ,:]|-[a-z]{3})")
_NAME = re.compile(r"(?<=[^.!?:] )[A-Z][a-z]+")
_INITIAL = re.compile(r"(?<!\d )(?<!\S)[A-Z]\.$")  # of "E. coli", and not of "300 K."
_AFTER_A_STOP = re.compile(r"(?<=[.!?]) ")


class Words(NamedTuple):
    """A text and its tokens, with any markers among them."""

    text: str
    tokens: list[Token]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text, tokenize(text))

    def strings(self) -> list[str]:
        return [token.text for token in self.tokens]

    def cut(self, most_tokens: int) -> Self:
        return self._replace(tokens=self.tokens[:most_tokens])

    def write(self, words: Sequence[str]) -> str:
        """A model's words, spaced as this text has them, with a capital at the start of each sentence."""
        first, *rest = _AFTER_A_STOP.split(rejoin(words, self.tokens, self.text))
        text = capitalized(first)
        for part in rest:
            # The stop may be an abbreviation's: ask whether it would end a sentence before a capital.
            ends = len(split_sentences(f"{text} The")) > len(split_sentences(text))
            text += f" {capitalized(part) if ends and not _INITIAL.search(text) else part}"
        return text


class RunningText:
    """An article without the capitals that only mark a sentence's start or a headline.

    All other case is kept, so "no", "No" and "NO" stay three words. The article must be cleaned already.
    """

    def __init__(self, article: Article) -> None:
        self._names = set(_NAME.findall(article.abstract))
        self._abstract = article.abstract
        self.sentences = self.sentences_of(article.abstract)
        self.title = self._lowered(Casing(article.title, " ".join(self.sentences)).restore(article.title))

    def sentences_of(self, text: str) -> list[str]:
        return [self._lowered(sentence) for sentence in split_sentences(text)]

    def heading(self, layout: PromptFormat, words: int) -> Words:
        """The length asked for, the title and a break, as far as the layout has them."""
        title = Words.of(self.title if layout.title else "")
        request = [_marker(f"<{length_request(words)}>")] if layout.length_control else []
        return Words(title.text, [*request, *title.tokens, _marker(MARKERS[BREAK])])

    def prompt(self, layout: PromptFormat, words: int) -> Words:
        """The heading and the abstract, not yet cut to the layout's length."""
        heading, abstract = self.heading(layout, words), Words.of(" ".join(self.sentences))
        shift = len(heading.text) + 1
        tokens = [Token(text, start + shift, end + shift) for text, start, end in abstract.tokens]
        return Words(f"{heading.text} {abstract.text}", [*heading.tokens, *tokens])

    def _lowered(self, sentence: str) -> str:
        opening = _OPENING.match(sentence)
        if not opening:
            return sentence
        word = opening[0].lower()
        is_ordinary = word in FUNCTION_WORDS or (
            len(word) > 2
            and opening[0] not in self._names
            and not is_formula(opening[0])
            and (is_english(word) or is_name_word(word) or f" {word} " in self._abstract)
        )
        return word + sentence[len(word) :] if is_ordinary else sentence


def _marker(name: str) -> Token:
    return Token(name, 0, 0)


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` begins with MARKERS."""
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(words)}

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], size: int) -> Self:
        counts = Counter(word for sentence in sentences for word in sentence)
        by_frequency = sorted(counts, key=lambda word: (-counts[word], word))
        return cls([*MARKERS, *by_frequency[: size - len(MARKERS)]])

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in words]

    def extended_by(self, source: Iterable[str]) -> "Extension":
        return Extension(self, list(dict.fromkeys(word for word in source if word not in self._ids)))


class Extension:
    """The vocabulary for one source: its unknown words get the next ids, so that they can be copied."""

    def __init__(self, vocabulary: Vocabulary, own_words: list[str]) -> None:
        self._vocabulary, self._own_words = vocabulary, own_words
        self._own_ids = {word: number for number, word in enumerate(own_words, len(vocabulary))}

    def ids(self, words: Sequence[str]) -> list[int]:
        known = self._vocabulary.ids(words)
        return [self._own_ids.get(word, number) for word, number in zip(words, known, strict=True)]

    def words(self, ids: Iterable[int]) -> list[str]:
        common = self._vocabulary.words
        return [common[id_] if id_ < len(common) else self._own_words[id_ - len(common)] for id_ in ids]
