"""Task 2 of CL-SciSumm: a structured summary from the sentences that a paper's citances refer to."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from scibrief.records import Digest, Facet, Link
from scibrief.text.cleaning import tidy
from scibrief.text.sentences import count_words
from scibrief.text.words import content_stems

MAX_WORDS = 250

_READING_ORDER: tuple[Facet, ...] = ("Aim", "Hypothesis", "Method", "Result", "Implication")
_REPEATED_SHARE = 0.75  # of a sentence's words, found in one that was taken before


def make_digest(paper_id: str, links: Iterable[Link]) -> Digest:
    """The most cited sentences that fit, whole, ordered by facet and then as in the paper."""
    weights: dict[int, float] = defaultdict(float)
    facet_votes: dict[int, Counter[Facet]] = defaultdict(Counter)
    texts: dict[int, str] = {}
    for link in links:
        for rank, (id, text) in enumerate(zip(link.sentence_ids, link.sentences, strict=True), 1):
            weights[id] += 1 / rank  # not the score, whose scale is each linker's own
            facet_votes[id].update(link.facets or ("Method",))
            texts[id] = tidy(text)

    taken: dict[int, set[str]] = {}
    words_left = MAX_WORDS
    for id in sorted(weights, key=lambda id: (-weights[id], id)):
        stems = set(content_stems(texts[id]))
        repeats = any(len(stems & earlier) >= _REPEATED_SHARE * len(stems) for earlier in taken.values())
        if not repeats and count_words(texts[id]) <= words_left:
            taken[id] = stems
            words_left -= count_words(texts[id])

    facets = {id: max(_READING_ORDER, key=facet_votes[id].__getitem__) for id in taken}
    ids = sorted(taken, key=lambda id: (_READING_ORDER.index(facets[id]), id))
    return Digest(
        paper_id=paper_id,
        summary=" ".join(texts[id] for id in ids),
        sentence_ids=tuple(ids),
        facets=tuple(facets[id] for id in ids),
    )
