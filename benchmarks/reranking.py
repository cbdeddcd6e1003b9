"""Pairs a second of scibrief's cross-encoder and of sentence-transformers in fp32, in one run.

Both sides have the same weights, threads and pairs: citances, each with BM25's top twenty sentences.
Both times include tokenizing. The peer runs at its best batch size, and the sides take turns.

    python -m benchmarks.reranking papers-with-citances
"""

import argparse
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np
import sentence_transformers
import torch
from benchmarks.timing import use_threads_as_a_worker

from scibrief import Paper
from scibrief.decoding.kernels import choose_kernels
from scibrief.formats.papers.source import read_papers
from scibrief.linkage.document import Document, prepare_text
from scibrief.linkage.lexical import Lexical
from scibrief.linkage.neural.encoders import MAX_TEXT_TOKENS, CrossEncoder
from scibrief.linkage.neural.reranking import CANDIDATES
from scibrief.summarizers.bert import load_bert
from scibrief.summarizers.sources import resolve_model

Pairs = Sequence[tuple[str, str]]
Score = Callable[[Pairs], np.ndarray]

PEER_BATCH_SIZES = (4, 8, 16, 32)


def sample_pairs(inputs: Sequence[str], citances: int, cut: Callable[[str], str]) -> Pairs:
    papers = [record for record in read_papers(inputs) if isinstance(record, Paper)]
    everything = [(paper, citance.text) for paper in papers for citance in paper.citances]
    random.Random(0).shuffle(everything)
    pairs: list[tuple[str, str]] = []
    for paper, text in everything:
        document, text = Document.of(paper), prepare_text(text)
        [found] = Lexical("bm25", CANDIDATES).choose(document, [text])
        if len(found.places) == CANDIDATES:
            pairs += [(cut(text), cut(document.texts[place])) for place in found.places]
        if len(pairs) == citances * CANDIDATES:
            break
    return pairs


def timed(score: Score, pairs: Pairs) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    logits = score(pairs)
    return len(pairs) / (time.perf_counter() - started), logits


def top_two(logits: np.ndarray) -> list[set[int]]:
    return [set(row[:2]) for row in np.argsort(-logits.reshape(-1, CANDIDATES))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--model", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("--citances", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    use_threads_as_a_worker(options.threads)

    source = resolve_model(options.model)
    bert = load_bert(source)

    def cut(text: str) -> str:
        """To the length that scibrief reads, so that the peer reads no more."""
        offsets = bert.tokenizer.encode(text, add_special_tokens=False).offsets
        return text[: offsets[:MAX_TEXT_TOKENS][-1][1]]

    pairs = sample_pairs(options.inputs, options.citances, cut)
    peer = sentence_transformers.CrossEncoder(
        str(source.folder), device="cpu", activation_fn=torch.nn.Identity()
    )
    peer.predict(pairs[:4])
    size = max(
        PEER_BATCH_SIZES, key=lambda size: timed(partial(peer.predict, batch_size=size), pairs[:96])[0]
    )
    sides: dict[str, Score] = {
        f"sentence-transformers, fp32, batch {size}": partial(peer.predict, batch_size=size)
    }
    for kernels in (choose_kernels(precision, torch.device("cpu")) for precision in ("fp32", "auto")):
        sides[f"scibrief, {kernels.precision}"] = encoder = CrossEncoder(bert, kernels)
        encoder(pairs[:4])

    rounds = [{name: timed(score, pairs) for name, score in sides.items()} for _ in range(options.rounds)]
    tokens = np.mean([len(bert.tokenizer.encode(*pair).ids) for pair in pairs])
    print(
        f"{len(pairs)} pairs of {tokens:.0f} tokens, {options.threads} thread(s), median of {options.rounds}"
    )
    print(f"torch {torch.__version__}, sentence-transformers {sentence_transformers.__version__}")
    peer_name = next(iter(sides))
    expected = rounds[0][peer_name][1]
    for name in sides:
        ratios, logits = [one[name][0] / one[peer_name][0] for one in rounds], rounds[0][name][1]
        same = np.mean(
            [ours == theirs for ours, theirs in zip(top_two(logits), top_two(expected), strict=True)]
        )
        print(
            f"{name:40} {median(one[name][0] for one in rounds):6.1f} pairs/s  "
            f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})  "
            f"logits off by {np.abs(logits - expected).mean():.3f}, same top two {same:.0%}"
        )


if __name__ == "__main__":
    main()
