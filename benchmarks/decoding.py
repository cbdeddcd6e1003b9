"""Articles a second of scibrief's decoder, CTranslate2 and transformers, in one run.

Every side has the same weights, prompts, search settings and threads, and runs at its best batch size.
The peers get their token ids ready-made and sorted by length; scibrief's time includes tokenizing.

    python benchmarks/decoding.py articles-with-summaries.jsonl
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import ctranslate2
import torch

from scibrief import Article, load_summarizer
from scibrief.allocator import KEEP_FREED_MEMORY
from scibrief.decoding.bart import bart_weights
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.transformer import FastTransformer
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief.metrics.rouge import rouge_1
from scibrief.summarizers.export import export_model
from scibrief.summarizers.seq2seq.fast import FastMethod
from scibrief.summarizers.seq2seq.lexicon import COMMON_TOKENS
from scibrief.summarizers.seq2seq.pretrained import load_model
from scibrief.summarizers.seq2seq.prompt import encode_prompt
from scibrief.summarizers.sources import resolve_model

Decode = Callable[[Sequence[Article], int], list[str]]  # articles and a batch size, to blurbs


@dataclass
class Side:
    name: str
    decode: Decode
    batch_sizes: Sequence[int]


def ours(method: FastMethod) -> Decode:
    def decode(articles: Sequence[Article], batch_size: int) -> list[str]:
        method.batch_size = batch_size
        return [draft.candidates[0] for draft in method.draft(articles)]

    return decode


def peer(method: FastMethod, articles: Sequence[Article], generate: Callable[[list], list]) -> Decode:
    layout, words = method.manifest.prompt, method.settings.words
    prompts = {id(a): encode_prompt(method.tokenizer, layout, a, words).token_ids for a in articles}

    def decode(articles: Sequence[Article], batch_size: int) -> list[str]:
        ordered, texts = sorted(articles, key=lambda article: len(prompts[id(article)])), {}
        for start in range(0, len(ordered), batch_size):
            batch = ordered[start : start + batch_size]
            for article, tokens in zip(batch, generate([prompts[id(a)] for a in batch]), strict=True):
                texts[id(article)] = method.detokenize(tokens, article)
        return [texts[id(article)] for article in articles]

    return decode


def transformers_generate(model, method: FastMethod) -> Callable[[list], list]:
    search = method.search

    def generate(sources: list) -> list:
        return model.generate(
            **method.tokenizer.pad({"input_ids": sources}, return_tensors="pt"),
            num_beams=search.beams,
            min_new_tokens=search.min_tokens,
            max_new_tokens=search.max_tokens,
            max_length=None,
            min_length=None,
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=3,
            early_stopping=True,
        ).tolist()

    return generate


def ctranslate2_generate(name: str, method: FastMethod, threads: int) -> Callable[[list], list]:
    search, tokenizer = method.search, method.tokenizer
    with tempfile.TemporaryDirectory() as scratch:
        export_model(name, Path(scratch, "merged"))
        converted = ctranslate2.converters.TransformersConverter(f"{scratch}/merged").convert(
            f"{scratch}/int8", quantization="int8"
        )
        translator = ctranslate2.Translator(converted, compute_type="int8", intra_threads=threads)
    prefix = [] if search.first_token is None else tokenizer.convert_ids_to_tokens([search.first_token])

    def generate(sources: list) -> list:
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

    return generate


def sides(arguments: argparse.Namespace, articles: Sequence[Article]) -> Iterator[Side]:
    method = load_method(arguments, "auto")
    method.manifest = method.manifest.model_copy(update={"keyword_bonus": 0})  # the peers have none
    model = load_model(resolve_model(arguments.model))
    yield Side(
        "transformers fp32", peer(method, articles, transformers_generate(model, method)), (4, 8, 16, 48)
    )
    generate = ctranslate2_generate(arguments.model, method, arguments.threads)
    yield Side("CTranslate2 int8", peer(method, articles, generate), (8, 16, 48))
    precision = method.runtime.kernels.precision
    yield Side(f"scibrief {precision}", ours(method), (24, 48))
    kernels = choose_kernels("auto", torch.device("cpu"), native=False)
    method.runtime = FastTransformer(bart_weights(model), kernels, COMMON_TOKENS)
    yield Side(f"scibrief {precision}, no C compiler", ours(method), (24, 48))


def load_method(arguments: argparse.Namespace, precision: str) -> FastMethod:
    method = load_summarizer(arguments.model, device="cpu", words=arguments.words, precision=precision).method
    if not isinstance(method, FastMethod):
        sys.exit(f"{arguments.model} does not run on the fast runtime")
    return method


def timed(side: Side, articles: Sequence[Article], batch_size: int) -> tuple[float, list[str]]:
    started = time.perf_counter()
    blurbs = side.decode(articles, batch_size)
    return len(articles) / (time.perf_counter() - started), blurbs


def at_best_batch_size(side: Side, articles: Sequence[Article]) -> tuple[int, float, list[str]]:
    """Larger batches are tried until one is slower."""
    best: tuple[int, float, list[str]] = (0, 0.0, [])
    for batch_size in side.batch_sizes:
        rate, blurbs = timed(side, articles, batch_size)
        print(f"{side.name}, batch {batch_size}: {rate:.2f} articles a second", file=sys.stderr)
        if rate < best[1]:
            break
        best = (batch_size, rate, blurbs)
    return best


def scores(blurbs: Sequence[str], articles: Sequence[Article]) -> list[float]:
    return [
        rouge_1(blurb, article.reference_summaries) for blurb, article in zip(blurbs, articles, strict=True)
    ]


def compare_speed(arguments: argparse.Namespace, articles: Sequence[Article]) -> None:
    rates: list[float] = []
    print(f"{len(articles)} articles, --words {arguments.words}, beam 5, {arguments.threads} thread(s)\n")
    print("| Side | Batch | Articles/s | x transformers | x CTranslate2 | ROUGE-1 | Mean words |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for side in sides(arguments, articles):
        side.decode(articles[:2], 2)  # warm-up
        batch_size, rate, blurbs = at_best_batch_size(side, articles)
        rates.append(rate)
        ratios = " | ".join(f"{rate / rates[peer]:.2f}" if peer < len(rates) else "" for peer in (0, 1))
        quality = f"{fmean(scores(blurbs, articles)):.1f} | {fmean(len(b.split()) for b in blurbs):.1f}"
        print(f"| {side.name} | {batch_size} | {rate:.2f} | {ratios} | {quality} |", flush=True)


def compare_quality(arguments: argparse.Namespace, articles: Sequence[Article]) -> None:
    """A difference of half a point shows only on more articles than transformers can decode in good time."""
    exact, fast = (ours(load_method(arguments, precision))(articles, 32) for precision in ("fp32", "auto"))
    exact_scores, fast_scores = scores(exact, articles), scores(fast, articles)
    changes = [after - before for before, after in zip(exact_scores, fast_scores, strict=True)]
    print(
        f"\nROUGE-1 on {len(articles)} articles: {fmean(exact_scores):.2f} in fp32 without shortlists, "
        f"{fmean(fast_scores):.2f} on the fast path ({fmean(changes):+.2f} "
        f"± {1.96 * stdev(changes) / len(changes) ** 0.5:.2f} at 95%); "
        f"{fmean(map(str.__eq__, exact, fast)):.0%} of the blurbs are identical"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", nargs="+", help="articles with reference summaries")
    parser.add_argument("--model", default="default")
    parser.add_argument("--words", type=int, default=30)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--timed", type=int, default=48, help="articles to time on; 0 to skip")
    parser.add_argument("--scored", type=int, default=300, help="articles to compare ROUGE on; 0 to skip")
    arguments = parser.parse_args()

    # All sides get the allocator settings of scibrief's workers, which glibc reads only at start.
    if any(name not in os.environ for name in KEEP_FREED_MEMORY):
        os.execve(sys.executable, sys.orig_argv, KEEP_FREED_MEMORY | os.environ)
    os.environ["RAYON_NUM_THREADS"] = str(arguments.threads)
    torch.set_num_threads(arguments.threads)
    records = [
        record for file in expand_inputs(arguments.inputs) for record in read_records(file, ReadOptions())
    ]
    articles = [r for r in records if isinstance(r, Article) and r.reference_summaries]
    random.Random(0).shuffle(articles)
    if arguments.timed:
        compare_speed(arguments, articles[: arguments.timed])
    if arguments.scored:
        compare_quality(arguments, articles[: arguments.scored])


if __name__ == "__main__":
    main()
