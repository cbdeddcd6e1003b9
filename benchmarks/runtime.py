"""What each optimisation of the decoder gains, and the share of the processor's int8 peak that it reaches.

    python -m benchmarks.runtime                 # random weights, on a GPU if there is one
    python -m benchmarks.runtime CATALOGUE       # the default model, on real articles

On random weights it needs only torch and transformers: set PYTHONPATH=pipelines in place of installing
scibrief. The model then has BART-base's shape, and every hypothesis runs to the same length.
"""

import argparse
import ctypes
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from benchmarks.timing import best_seconds, use_threads_as_a_worker
from torch.nn.utils.rnn import pad_sequence
from transformers import BartConfig, BartForConditionalGeneration

from scibrief.decoding.bart import bart_weights
from scibrief.decoding.beams import Search
from scibrief.decoding.kernels import Kernels, choose_device, choose_kernels
from scibrief.decoding.linear import FloatLinear, Linear
from scibrief.decoding.native.library import instruction_set
from scibrief.decoding.transformer import FastTransformer
from scibrief.decoding.vocabulary import COMMON_TOKENS
from scibrief.decoding.weights import Activation, Dense

Tokens = list[int]


@dataclass
class Work:
    model: Any
    search: Search
    sources: list[Tokens]
    shortlists: Sequence[Collection[int]]


def random_work(articles: int) -> Work:
    torch.manual_seed(0)
    halves = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
    sizes = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in halves.items()}
    model = BartForConditionalGeneration(BartConfig(d_model=768, **sizes)).eval()
    draw, words = random.Random(0), range(4, model.config.vocab_size)
    sources = [[0, *draw.choices(words, k=draw.randint(180, 420)), 2] for _ in range(articles)]
    search = Search(beams=5, min_tokens=49, max_tokens=50, start_token=2, end_token=2, first_token=0)
    return Work(model, search, sources, sources)


def real_work(catalogue: str, articles: int) -> Work:
    # Imported here, since these need scibrief's other dependencies.
    from benchmarks.corpus import sample_articles

    from scibrief import load_summarizer
    from scibrief.summarizers.seq2seq.pretrained import load_model
    from scibrief.summarizers.seq2seq.prompt import encode_prompt
    from scibrief.summarizers.sources import resolve_model

    method, sample = load_summarizer("default", device="cpu").method, sample_articles([catalogue], articles)
    prompts = [
        encode_prompt(method.tokenizer, method.manifest.prompt, one, method.settings.words) for one in sample
    ]
    sources = [prompt.token_ids for prompt in prompts]
    texts = [f"{article.title} {article.abstract}" for article in sample]
    shortlists = list(map(method.lexicon.shortlist, sources, texts))
    return Work(load_model(resolve_model("default")), method.search, sources, shortlists)


def transformers_generate(model: Any, search: Search, sources: Sequence[Tokens]) -> list[Tokens]:
    padding = model.config.pad_token_id
    ids = pad_sequence([torch.tensor(source) for source in sources], True, padding).to(model.device)
    return model.generate(
        input_ids=ids,
        attention_mask=ids != padding,
        num_beams=search.beams,
        min_new_tokens=search.min_tokens,
        max_new_tokens=search.max_tokens,
        max_length=None,
        min_length=None,
        forced_bos_token_id=search.first_token,
        forced_eos_token_id=search.end_token,
        length_penalty=search.length_penalty,
        no_repeat_ngram_size=3,
        early_stopping=True,
    ).tolist()


def peer(work: Work, kernels: Kernels) -> Callable[[], list[Tokens]]:
    """In batches of like length, of the size that suits it."""
    size = 8 if kernels.device.type == "cpu" else len(work.sources)
    order = sorted(range(len(work.sources)), key=lambda index: len(work.sources[index]))
    model, end = work.model.to(kernels.device, kernels.dtype), work.search.end_token

    def decode() -> list[Tokens]:
        found = {}
        for batch in (order[first : first + size] for first in range(0, len(order), size)):
            rows = transformers_generate(model, work.search, [work.sources[index] for index in batch])
            found |= {index: row[1 : row.index(end, 1)] for index, row in zip(batch, rows, strict=True)}
        return [found[index] for index in range(len(order))]

    return decode


def ours(work: Work, kernels: Kernels, common_tokens: int | None) -> Callable[[], list[Tokens]]:
    runtime = FastTransformer(bart_weights(work.model), kernels, common_tokens)
    return lambda: [best.tokens for best, *_ in runtime.generate(work.sources, work.search, work.shortlists)]


def optimisations(device: torch.device) -> Iterator[tuple[str, Kernels, int | None]]:
    """Each row keeps all that the rows above it have."""
    best = choose_kernels("auto", device)
    if device.type == "cuda":
        yield f"One cache for all beams, {best.precision}", replace(best, static=False), None
        yield "Shortlists", replace(best, static=False), COMMON_TOKENS
        yield "Static shapes, in a CUDA graph", best, COMMON_TOKENS
        return
    yield "One cache for all beams, fp32", Kernels("fp32", device, FloatLinear, static=True), None
    yield "No padding, and shrinking batches", Kernels("fp32", device, FloatLinear), None
    yield "Weights packed once", choose_kernels("fp32", device), None
    yield "Shortlists", choose_kernels("fp32", device), COMMON_TOKENS
    yield f"{best.precision} on oneDNN", choose_kernels("auto", device, native=False), COMMON_TOKENS
    if best.native:
        yield "Products in C", replace(best, native=False), COMMON_TOKENS
        yield "Attention and shortlists in C", best, COMMON_TOKENS


def peak_operations_a_second() -> float:
    flags = ["-mavx512vnni"] if instruction_set() == "avx512" else ["-mavx2"]
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("peak.c"), f"{folder}/peak.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", *flags, source, "-o", built], check=True)
        spin = ctypes.CDLL(built).spin
    spin.argtypes, spin.restype = [ctypes.c_int64], ctypes.c_int64
    seconds, operations = best_seconds(partial(spin, 10**8), rounds=5)
    return operations / seconds


def report_share_of_peak(work: Work, kernels: Kernels) -> None:
    operations, within = 0, 0.0

    def counted_linear(dense: Dense, activation: Activation | None) -> Linear:
        linear, size = kernels.make_linear(dense, activation), dense.weight.numel()

        def count(x: torch.Tensor, residual: torch.Tensor | None = None) -> torch.Tensor:
            nonlocal operations, within
            started, y = time.perf_counter(), linear(x, residual)
            operations, within = operations + 2 * len(x) * size, within + time.perf_counter() - started
            return y

        return count

    seconds, _ = best_seconds(ours(work, replace(kernels, make_linear=counted_linear), COMMON_TOKENS), 1)
    peak = peak_operations_a_second() * torch.get_num_threads()
    print(
        f"\nThe int8 peak is {peak / 1e9:.0f} GOP/s. The products take {within / seconds:.0%} of the time "
        f"and run at {operations / within / peak:.0%} of it. Decoding as a whole reaches "
        f"{operations / seconds / peak:.0%}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue", nargs="?")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--articles", type=int, help="in one batch: 32 on a CPU, and 128 on a GPU")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2, help="the quickest counts")
    arguments = parser.parse_args()
    use_threads_as_a_worker(arguments.threads)
    device = choose_device(arguments.device)
    count = arguments.articles or (32 if device.type == "cpu" else 128)
    work = real_work(arguments.catalogue, count) if arguments.catalogue else random_work(count)

    steps = list(optimisations(device))
    seconds, expected = best_seconds(peer(work, steps[0][1]), arguments.rounds)
    print(
        "| Step | Articles a second | Gain | x transformers | Same tokens as above |\n" + "| --- " * 5 + "|"
    )
    print(f"| transformers, {steps[0][1].precision} | {count / seconds:.2f} | | 1 | |", flush=True)
    first = before = seconds
    for name, kernels, common_tokens in steps:
        seconds, found = best_seconds(ours(work, kernels, common_tokens), arguments.rounds)
        same = sum(map(list.__eq__, found, expected)) / count
        ratios = f"{before / seconds:.2f} | {first / seconds:.1f}"
        print(f"| {name} | {count / seconds:.2f} | {ratios} | {same:.0%} |", flush=True)
        before, expected = seconds, found
    if kernels.native:
        report_share_of_peak(work, kernels)


if __name__ == "__main__":
    main()
