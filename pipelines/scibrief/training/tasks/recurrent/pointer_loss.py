"""The likelihood and coverage losses of a pointer-generator."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence

from scibrief.summarizers.recurrent.layers import padded
from scibrief.summarizers.recurrent.pointer import Memory, PointerGenerator, State, word_probabilities
from scibrief.summarizers.recurrent.words import PAD, START
from scibrief.training.task import Example
from scibrief.training.tasks.packing import decoder_inputs

_LEAST_PROBABILITY = 1e-12


def longest_first(examples: Sequence[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: -len(example.target_ids))


def pointer_batch(examples: Sequence[Example]) -> dict[str, Tensor]:
    examples = longest_first(examples)
    return {
        "sources": padded([example.source_ids for example in examples]),
        "targets": padded([example.target_ids for example in examples]),
    }


def pointer_loss(
    network: PointerGenerator,
    sources: Tensor,
    targets: Tensor,
    context: Tensor | None = None,
    coverage_weight: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """The loss and the correct predictions, summed over tokens. A row leaves the batch as its target ends."""
    rows = torch.arange(len(targets), device=targets.device)[:, None].expand_as(targets)
    by_token = torch.stack([decoder_inputs(targets, START), targets, rows], 2)
    packed = pack_padded_sequence(by_token, (targets != PAD).sum(1).cpu(), batch_first=True)
    inputs, labels, rows = packed.data.unbind(1)

    embedded, steps = network.embed(inputs), []
    memory, state = network.encode(sources, context)
    sizes = packed.batch_sizes.tolist()
    for tokens, vectors in zip(inputs[:, None].split(sizes), embedded[:, None].split(sizes), strict=True):
        if len(tokens) < len(memory.ids):
            memory = Memory(*(part[: len(tokens)] for part in memory))
            state = State(*(part[: len(tokens)] for part in state))
        state = network.advance(tokens, vectors, state, memory)
        steps.append(state)
    states = State(*(torch.cat(parts)[:, 0] for parts in zip(*steps, strict=True)))

    generated, copied = network.predict(embedded, states)
    ids, known = sources[rows], generated.shape[1]
    # The labels' own probabilities, without the cost of a gradient through those of all words.
    likelihood = generated.gather(1, labels.clamp(max=known - 1)[:, None])[:, 0] * (labels < known)
    likelihood = likelihood + (copied * (ids == labels[:, None])).sum(1)
    loss = -(likelihood + _LEAST_PROBABILITY).log().sum()
    if coverage_weight:
        loss = loss + coverage_weight * torch.minimum(states.attention, states.coverage).float().sum()
    with torch.no_grad():
        best = word_probabilities(generated, copied, ids).amax(1)
    return loss, (likelihood >= best - 1e-6).sum().float()
