"""Random models and sources for the tests of the runtime."""

import random

import torch
import transformers
from tests.tiny_models import tiny_model

from scibrief.decoding.beams import Search

SEARCH = Search(beams=5, min_tokens=3, max_tokens=24, start_token=2, end_token=2, first_token=0)
FAMILIES = {
    "bart": (transformers.BartConfig, transformers.BartForConditionalGeneration),
    "mbart": (transformers.MBartConfig, transformers.MBartForConditionalGeneration),
    "pegasus": (transformers.PegasusConfig, transformers.PegasusForConditionalGeneration),
}


def model_that_ends(family="bart", seed=0, **overrides):
    """Random weights, with the end token likely enough for hypotheses to finish at different steps."""
    model = tiny_model(*FAMILIES[family], seed=seed, **overrides)
    with torch.no_grad():
        logits = model(
            torch.randint(4, 260, (8, 40)), decoder_input_ids=torch.randint(4, 260, (8, 20))
        ).logits
        model.final_logits_bias[0, 2] += (logits.amax(2) - logits[:, :, 2]).quantile(0.1)
    return model


def random_sources(seed, count=7):
    draw = random.Random(seed)
    return [[0, *draw.choices(range(4, 260), k=draw.randint(1, 150)), 2] for _ in range(count)]


def tokens_of(found):
    return [[hypothesis.tokens for hypothesis in hypotheses] for hypotheses in found]
