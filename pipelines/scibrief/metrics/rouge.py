"""ROUGE F1, from 0 to 100: -1, -2 and -L through rouge-score, and -SU as the Perl scorer counts it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import NamedTuple

from nltk.stem.porter import PorterStemmer
from rouge_score import rouge_scorer, tokenize

MAX_SKIP = 2  # words between the two halves of a ROUGE-SU pair


class Rouge(NamedTuple):
    rouge_1: float
    rouge_2: float
    rouge_l: float
    rouge_su: float


class _CachingTokenizer:
    """rouge-score's own tokens. Uncached, the Porter stemmer takes most of the scoring time."""

    stem = staticmethod(lru_cache(maxsize=2**17)(PorterStemmer().stem))

    @staticmethod
    def tokenize(text: str) -> tuple[str, ...]:
        return stems(text)


_UNIGRAM_SCORER = rouge_scorer.RougeScorer(["rouge1"], tokenizer=_CachingTokenizer)
_BIGRAM_SCORER = rouge_scorer.RougeScorer(["rouge2"], tokenizer=_CachingTokenizer)
_SUBSEQUENCE_SCORER = rouge_scorer.RougeScorer(["rougeL"], tokenizer=_CachingTokenizer)
_SCORER = rouge_scorer.RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=_CachingTokenizer)


@lru_cache(maxsize=256)
def stems(text: str) -> tuple[str, ...]:
    """The tokens that ROUGE compares: runs of a-z and 0-9 in the lower-cased text, stemmed."""
    return tuple(tokenize.tokenize(text, _CachingTokenizer))


def rouge(summary: str, references: Sequence[str]) -> Rouge:
    """All four scores against one reference: the one that gives the best ROUGE-1."""
    reference = best_reference(summary, references)
    scores = _SCORER.score(reference, summary)
    return Rouge(
        100.0 * scores["rouge1"].fmeasure,
        100.0 * scores["rouge2"].fmeasure,
        100.0 * scores["rougeL"].fmeasure,
        _rouge_su(summary, reference),
    )


def rouge_1(summary: str, references: Sequence[str]) -> float:
    """`rouge(...).rouge_1` alone, which is several times cheaper."""
    return 100.0 * _unigram_f1(summary, best_reference(summary, references))


def rouge_2(summary: str, reference: str) -> float:
    """Alone, since ROUGE-L is slow on long texts."""
    return 100.0 * _BIGRAM_SCORER.score(reference, summary)["rouge2"].fmeasure


def rouge_l_recall(summary: str, reference: str) -> float:
    return 100.0 * _SUBSEQUENCE_SCORER.score(reference, summary)["rougeL"].recall


def best_reference(summary: str, references: Sequence[str]) -> str:
    """The first of the references with the highest ROUGE-1."""
    if isinstance(references, str) or not references:
        raise ValueError("references must be a list of one or more texts")
    if len(references) == 1:
        return references[0]
    return max(references, key=lambda reference: _unigram_f1(summary, reference))


def rouge_settings() -> dict[str, str]:
    """Everything that a reader needs to compare our scores with someone else's."""
    return {
        "measure": "F1",
        "stemming": "porter",
        "tokenizer": "lower-case a-z0-9",
        "references": "best by ROUGE-1",
        "lcs": "whole text",
        "su": f"skip {MAX_SKIP}, as ROUGE-1.5.5",
        "rouge-score": version("rouge-score"),
        "nltk": version("nltk"),
    }


def _unigram_f1(summary: str, reference: str) -> float:
    return _UNIGRAM_SCORER.score(reference, summary)["rouge1"].fmeasure


def _rouge_su(summary: str, reference: str) -> float:
    ours, theirs = _su_units(stems(summary)), _su_units(stems(reference))
    shared = (ours & theirs).total()
    return 200.0 * shared / (ours.total() + theirs.total()) if shared else 0.0


def _su_units(tokens: Sequence[str]) -> Counter[tuple[str, ...]]:
    # ROUGE-1.5.5 leaves out the last word's unigram. Published scores come from it, so we do the same.
    units: Counter[tuple[str, ...]] = Counter((token,) for token in tokens[:-1])
    for distance in range(1, MAX_SKIP + 2):
        units.update(zip(tokens, tokens[distance:], strict=False))
    return units
