"""From the beams of each rewritten sentence to whole summaries."""

from collections.abc import Sequence
from itertools import pairwise, product

from scibrief.summarizers.recurrent.writer import Written
from scibrief.text.words import lower_words

_MOST_COMBINATIONS = 1024


def combine(rewrites: Sequence[Sequence[Written]], rerank: bool) -> list[str]:
    """Best first: by the sum of the beams' scores, and with `rerank` by repeated bigrams before that."""
    beams = int(_MOST_COMBINATIONS ** (1 / max(len(rewrites), 1)) + 1e-9)
    bigrams = {text: list(pairwise(lower_words(text))) for hypotheses in rewrites for text, _ in hypotheses}

    def badness(summary: Sequence[Written]) -> tuple[int, float]:
        used = [bigram for text, _ in summary for bigram in bigrams[text]] if rerank else []
        return len(used) - len(set(used)), -sum(score for _, score in summary)

    summaries = sorted(product(*(hypotheses[:beams] for hypotheses in rewrites)), key=badness)
    return [" ".join(text for text, _ in summary) for summary in summaries]
