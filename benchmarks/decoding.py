"""Articles a second of scibrief's decoder and CTranslate2, in one run. runtime.py has transformers.

    python -m benchmarks.decoding CATALOGUE [--scored ARTICLES-WITH-SUMMARIES]

Every side has the same weights, prompts, search settings and threads, and runs at its best batch size.
The peer gets its token ids ready-made and sorted by length; scibrief's time includes tokenizing.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median, stdev

import ctranslate2
import torch
from benchmarks.corpus import sample_articles
from benchmarks.runtime import Tokens
from benchmarks.timing import best_seconds, use_threads_as_a_worker

from scibrief import Article, load_summarizer
from scibrief.decoding.bart import bart_weights
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.transformer import FastTransformer
from scibrief.decoding.vocabulary import COMMON_TOKENS
from scibrief.metrics.rouge import rouge_1
from scibrief.summarizers.export import export_model
from scibrief.summarizers.seq2seq.fast import FastMethod
from scibrief.summarizers.seq2seq.pretrained import load_model
from scibrief.summarizers.seq2seq.prompt import encode_prompt
from scibrief.summarizers.sources import resolve_model

BEAMS = 5
Decode = Callable[[int], list[str]]  # a batch size, to the blurbs
Generate = Callable[[list[Tokens]], list[Tokens]]


@dataclass
class Side:
    name: str
    decode: Decode
    batch_sizes: Sequence[int]


def load_method(arguments: argparse.Namespace, beams: int, precision: str = "auto") -> FastMethod:
    settings = {"words": arguments.words, "beams": beams, "precision": precision}
    method = load_summarizer(arguments.model, device="cpu", **settings).method
    if not isinstance(method, FastMethod):
        sys.exit(f"{arguments.model} does not run on the fast runtime")
    method.manifest = method.manifest.model_copy(update={"keyword_bonus": 0})  # the peer has none
    return method


def ours(method: FastMethod, articles: Sequence[Article]) -> Decode:
    def decode(batch_size: int) -> list[str]:
        method.batch_size = batch_size
        return [draft.candidates[0] for draft in method.draft(articles)]

    return decode


def peer(method: FastMethod, articles: Sequence[Article], generate: Generate) -> Decode:
    layout, words = method.manifest.prompt, method.settings.words
    prompts = [encode_prompt(method.tokenizer, layout, article, words).token_ids for article in articles]
    order = sorted(range(len(articles)), key=lambda index: len(prompts[index]))

    def decode(batch_size: int) -> list[str]:
        found = {}
        for batch in (order[first : first + batch_size] for first in range(0, len(order), batch_size)):
            found |= zip(batch, generate([prompts[index] for index in batch]), strict=True)
        return [method.detokenize(found[index], article) for index, article in enumerate(articles)]

    return decode


def convert_to_ctranslate2(name: str, threads: int) -> ctranslate2.Translator:
    with tempfile.TemporaryDirectory() as scratch:
        export_model(name, Path(scratch, "merged"))
        converter = ctranslate2.converters.TransformersConverter(f"{scratch}/merged")
        converted = converter.convert(f"{scratch}/int8", quantization="int8")
        return ctranslate2.Translator(converted, compute_type="int8", intra_threads=threads)


def ctranslate2_generate(
    translator: ctranslate2.Translator, method: FastMethod, sources: list[Tokens]
) -> list[Tokens]:
    search, tokenizer = method.search, method.tokenizer
    prefix = [] if search.first_token is None else tokenizer.convert_ids_to_tokens([search.first_token])
    results = translator.translate_batch(
        [tokenizer.convert_ids_to_tokens(source) for source in sources],
        target_prefix=[prefix] * len(sources),
        beam_size=search.beams,
        min_decoding_length=search.min_tokens,
        max_decoding_length=search.max_tokens - 1,
        length_penalty=search.length_penalty,
        no_repeat_ngram_size=3,
    )
    return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]


def sides(arguments: argparse.Namespace, articles: Sequence[Article]) -> Iterator[Side]:
    """The first is the yardstick."""
    translator = convert_to_ctranslate2(arguments.model, arguments.threads)
    for beams in (BEAMS, *arguments.fast_beams):
        method = load_method(arguments, beams)
        generate = partial(ctranslate2_generate, translator, method)
        yield Side(f"CTranslate2 int8, beam {beams}", peer(method, articles, generate), (4, 8, 16, 48))
        yield Side(
            f"scibrief {method.runtime.kernels.precision}, beam {beams}", ours(method, articles), (24, 48)
        )
    method, model = load_method(arguments, BEAMS), load_model(resolve_model(arguments.model))
    kernels = choose_kernels("auto", torch.device("cpu"), native=False)
    method.runtime = FastTransformer(bart_weights(model), kernels, COMMON_TOKENS)
    yield Side(f"scibrief without a C compiler, beam {BEAMS}", ours(method, articles), (24, 48))


def best_batch_size(side: Side) -> int:
    """Larger batches are tried until one is slower."""
    times: dict[int, float] = {}
    for batch_size in side.batch_sizes:
        times[batch_size], _ = best_seconds(partial(side.decode, batch_size), rounds=1)
        print(f"{side.name}, batch {batch_size}: {times[batch_size]:.1f} s", file=sys.stderr)
        if times[batch_size] > min(times.values()):
            break
    return min(times, key=times.__getitem__)


def compare_speed(arguments: argparse.Namespace, articles: Sequence[Article]) -> None:
    """The sides take turns, so that a change in the machine's load meets them all."""
    tuned = [(side, best_batch_size(side)) for side in sides(arguments, articles)]
    rounds = [
        [best_seconds(partial(side.decode, batch_size), rounds=1) for side, batch_size in tuned]
        for _ in range(arguments.rounds)
    ]
    print(f"{len(articles)} articles, --words {arguments.words}, {arguments.threads} thread(s)\n")
    print(
        "| Side | Batch | Articles a second | x the first: median (range) | Mean words |\n"
        + "| --- " * 5
        + "|"
    )
    for place, (side, batch_size) in enumerate(tuned):
        rate = median(len(articles) / one[place][0] for one in rounds)
        ratios = [one[0][0] / one[place][0] for one in rounds]
        words = fmean(len(blurb.split()) for blurb in rounds[0][place][1])
        ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {side.name} | {batch_size} | {rate:.2f} | {ratio} | {words:.1f} |")


def compare_quality(arguments: argparse.Namespace, articles: Sequence[Article]) -> None:
    """A difference of half a point shows only on more articles than timing needs."""
    print(f"\n| {len(articles)} articles | ROUGE-1 | Change, at 95% | Same blurbs |\n" + "| --- " * 4 + "|")
    rows = []
    for beams, precision in [(BEAMS, "fp32"), *((beams, "auto") for beams in (BEAMS, *arguments.fast_beams))]:
        blurbs = ours(load_method(arguments, beams, precision), articles)(32)
        scores = [
            rouge_1(blurb, one.reference_summaries) for blurb, one in zip(blurbs, articles, strict=True)
        ]
        rows.append((blurbs, scores))
        changes = [after - before for before, after in zip(rows[0][1], scores, strict=True)]
        change = f"{fmean(changes):+.2f} ± {1.96 * stdev(changes) / len(changes) ** 0.5:.2f}"
        same = fmean(map(str.__eq__, rows[0][0], blurbs))
        print(f"| {precision}, beam {beams} | {fmean(scores):.2f} | {change} | {same:.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue", nargs="?", help="articles to time on")
    parser.add_argument("--scored", help="articles with reference summaries, to compare ROUGE on")
    parser.add_argument("--model", default="default")
    parser.add_argument("--words", type=int, default=30)
    parser.add_argument("--fast-beams", type=int, nargs="*", default=[2, 1])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--timed-articles", type=int, default=48)
    parser.add_argument("--scored-articles", type=int, default=300)
    arguments = parser.parse_args()
    if not (arguments.catalogue or arguments.scored):
        parser.error("give a catalogue, or --scored, or both")

    use_threads_as_a_worker(arguments.threads)
    if arguments.catalogue:
        compare_speed(arguments, sample_articles([arguments.catalogue], arguments.timed_articles))
    if arguments.scored:
        compare_quality(arguments, sample_articles([arguments.scored], arguments.scored_articles))


if __name__ == "__main__":
    main()
