import random
from dataclasses import replace

import pytest
import torch
from tests.decoding.toys import FAMILIES, SEARCH, model_that_ends, random_sources, tokens_of

from scibrief.decoding.bart import bart_weights
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.transformer import FastTransformer

CPU = torch.device("cpu")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
]


def reference_tokens(model, source, search):
    beam_options = {"length_penalty": search.length_penalty, "early_stopping": True}
    sequences = model.generate(
        torch.tensor([source]),
        num_beams=search.beams,
        num_return_sequences=search.beams,
        min_new_tokens=search.min_tokens,
        max_new_tokens=search.max_tokens,
        no_repeat_ngram_size=3 if search.block_trigrams else 0,
        forced_bos_token_id=search.first_token,
        forced_eos_token_id=search.end_token,
        **(beam_options if search.beams > 1 else {}),
    ).tolist()
    return [sequence[1 : sequence.index(search.end_token, 1)] for sequence in sequences]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(9))
def test_fp32_gives_the_tokens_of_generate(seed, device):
    draw = random.Random(seed)
    model = model_that_ends(
        list(FAMILIES)[seed % 3],
        seed,
        activation_function=draw.choice(["gelu", "relu"]),
        scale_embedding=seed % 4 == 1,
    )
    search = replace(
        SEARCH,
        beams=[5, 1, 2, 7][seed % 4],
        min_tokens=draw.randint(0, 8),
        max_tokens=draw.randint(10, 30),
        first_token=draw.choice([0, None]),
        length_penalty=draw.choice([0.5, 1.0, 2.0]),
        block_trigrams=seed != 4,
    )
    sources = random_sources(seed, count=5)
    runtime = FastTransformer(bart_weights(model), choose_kernels("fp32", torch.device(device)))
    assert tokens_of(runtime.generate(sources, search)) == [
        reference_tokens(model, s, search) for s in sources
    ]


@pytest.mark.parametrize(("precision", "native"), [("int8", True), ("int8", False), ("fp32", False)])
def test_an_article_does_not_depend_on_its_neighbours(precision, native):
    model = model_that_ends(d_model=128, init_std=0.2)
    runtime = FastTransformer(bart_weights(model), choose_kernels(precision, CPU, native=native), 64)
    sources = random_sources(1)
    together = runtime.generate(sources, SEARCH)
    assert len({max(len(h.tokens) for h in found) for found in together}) > 1, "some must finish early"
    alone = [runtime.generate([source], SEARCH)[0] for source in sources]
    assert [found[0].tokens for found in together] == [found[0].tokens for found in alone]


@pytest.mark.parametrize(
    ("precision", "native", "tolerance"),
    [("int8", True, 0.08), ("int8", False, 0.08), ("bf16", False, 0.04), ("fp16", False, 0.01)],
)
def test_low_precision_scores_stay_close_to_fp32(precision, native, tolerance):
    model = model_that_ends(d_model=128, init_std=0.06)
    sources = random_sources(2)
    runtime = FastTransformer(bart_weights(model), choose_kernels(precision, CPU, native=native))
    search = replace(SEARCH, first_token=None)
    for source, (best, *_) in zip(sources, runtime.generate(sources, search), strict=True):
        labels = torch.tensor([[*best.tokens, 2]])
        log_probs = model(torch.tensor([source]), decoder_input_ids=labels.roll(1, 1)).logits.log_softmax(2)
        chosen = log_probs.gather(2, labels[:, :, None]).flatten()[: search.max_tokens - 1]
        assert best.score == pytest.approx(chosen.sum().item() / labels.shape[1], abs=tolerance)


def test_the_shortlist_holds_common_tokens_and_the_articles_own():
    runtime = FastTransformer(bart_weights(model_that_ends()), choose_kernels("fp32", CPU), common_tokens=16)
    sources = random_sources(3)
    for source, hypotheses in zip(sources, runtime.generate(sources, SEARCH), strict=True):
        assert {t for hypothesis in hypotheses for t in hypothesis.tokens if t >= 16} <= set(source)


def test_a_shortlist_of_everything_changes_nothing():
    weights, kernels, sources = (
        bart_weights(model_that_ends()),
        choose_kernels("fp32", CPU),
        random_sources(4),
    )
    listed = FastTransformer(weights, kernels, 16).generate(sources, SEARCH, [range(261)] * len(sources))
    assert tokens_of(listed) == tokens_of(FastTransformer(weights, kernels).generate(sources, SEARCH))
