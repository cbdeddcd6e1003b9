"""Batched beam search, for any model that can score the next token."""

from typing import Protocol

import torch
from torch import Tensor

from scibrief.decoding.beams import Beams, Hypothesis, Search
from scibrief.decoding.graphs import recorded

# Asking whether all are done makes the host wait for the device.
_STEPS_BETWEEN_CHECKS = 4


class Decoder(Protocol):
    """A model's state while it decodes one batch."""

    def step(self, tokens: Tensor) -> Tensor:
        """Read tokens [articles, beams]; give fp32 log-probabilities [articles, beams, vocabulary]."""
        ...

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        """Go on with only `articles` (None for all), each new beam continuing `parents` [articles, beams]."""
        ...


def beam_search(
    decoder: Decoder, articles: int, search: Search, device: torch.device, word_starts: Tensor | None = None
) -> list[list[Hypothesis]]:
    """The best hypotheses of each article, best first. An article that is done leaves the batch."""
    beams, active = Beams(articles, search, device, word_starts), list(range(articles))
    found: dict[int, list[Hypothesis]] = {}

    def collect(rows: list[int]) -> None:
        found.update(zip([active[row] for row in rows], beams.hypotheses(rows), strict=True))

    live = 1  # all beams start alike
    for _ in range(_read_forced_start(decoder, beams, search, live)):
        parents, kept = beams.advance(decoder.step(beams.last[:, :live])), None
        live = search.beams
        if any(done := beams.done.tolist()):
            collect([row for row, is_done in enumerate(done) if is_done])
            rows = _close_gaps(done)
            kept, active = torch.tensor(rows, dtype=torch.long, device=device), [active[row] for row in rows]
            beams.keep(kept)
            if not active:
                break
        decoder.select(kept, parents if kept is None else parents[kept])
    beams.end_all()
    collect(list(range(len(active))))
    return [found[article] for article in range(articles)]


def static_beam_search(
    decoder: Decoder, articles: int, search: Search, device: torch.device, word_starts: Tensor | None = None
) -> list[list[Hypothesis]]:
    """The same hypotheses, from steps of one shape, which a GPU replays as one graph.

    `decoder` must keep all its state in tensors, and update them in place.
    """
    beams = Beams(articles, search, device, word_starts)
    choices = _read_forced_start(decoder, beams, search, search.beams)
    step = recorded(lambda: decoder.select(None, beams.advance(decoder.step(beams.last))), device)
    for count in range(1, choices + 1):
        step()
        if count >= search.min_tokens and count % _STEPS_BETWEEN_CHECKS == 0 and beams.done.all():
            break
    beams.end_all()
    return beams.hypotheses(list(range(articles)))


def _read_forced_start(decoder: Decoder, beams: Beams, search: Search, live: int) -> int:
    """Gives the number of tokens that are left to choose."""
    if search.first_token is None or search.max_tokens == 1:
        return search.max_tokens - 1
    decoder.step(beams.last[:, :live])
    beams.force(search.first_token)
    return search.max_tokens - 2


def _close_gaps(done: list[bool]) -> list[int]:
    """The rows to keep, with the last ones moved into the gaps: a decoder then copies only those."""
    count = done.count(False)
    movers = (row for row in range(count, len(done)) if not done[row])
    return [next(movers) if done[row] else row for row in range(count)]


def keep_rows(state: Tensor, articles: Tensor) -> Tensor:
    """`state[articles]` for the order that `Decoder.select` is given, in place and with the least copying."""
    gaps = (articles != torch.arange(len(articles), device=articles.device)).nonzero()[:, 0]
    state[gaps] = state[articles[gaps]]
    return state[: len(articles)]
