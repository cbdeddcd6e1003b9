"""Batched beam search, for any model that can score the next token."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from scibrief.decoding.constraints import block_repeated_trigrams


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    """With `word_starts` left out, these give the tokens of transformers' `generate` with early stopping."""

    beams: int
    min_tokens: int  # before the end token
    max_tokens: int  # with the end token, which is forced there
    start_token: int
    end_token: int
    first_token: int | None = None  # forced after the start token, as BART's <s> is
    length_penalty: float = 1.0  # a finished hypothesis scores log-probability / tokens ** length_penalty
    block_trigrams: bool = True


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and end tokens
    score: float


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
    """The best hypotheses of each article, best first.

    `word_starts` [articles, vocabulary] limits trigram blocking to the tokens that begin a word.
    """
    beams = search.beams
    finished: list[list[Hypothesis]] = [[] for _ in range(articles)]
    active = list(range(articles))
    # All beams start alike, so an article has only one until the first real choice.
    history = torch.full((articles, 1, 1), search.start_token, device=device)
    scores = torch.zeros(articles, 1, device=device)

    def finish(row: int, tokens: Tensor, score: float, length: int) -> None:
        finished[active[row]].append(Hypothesis(tokens[1:].tolist(), score / length**search.length_penalty))

    for length in range(1, search.max_tokens):
        log_probs = decoder.step(history[:, :, -1])
        if length == 1 and search.first_token is not None:
            history = torch.cat([history, torch.full_like(history, search.first_token)], dim=2)
            continue
        if length <= search.min_tokens:
            log_probs[:, :, search.end_token] = -torch.inf
        if search.block_trigrams:
            block_repeated_trigrams(log_probs, history, word_starts)

        # Twice the beams, so that enough go on even if every beam's best token is the end.
        vocabulary = log_probs.shape[2]
        scores, choices = log_probs.add_(scores[:, :, None]).flatten(1).topk(2 * beams)
        parents, tokens = choices // vocabulary, choices % vocabulary
        ends = tokens == search.end_token
        for row, rank in ends[:, :beams].nonzero().tolist():
            finish(row, history[row, parents[row, rank]], scores[row, rank].item(), length)
        going_on = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, :beams]
        scores, parents, tokens = (ranked.gather(1, going_on) for ranked in (scores, parents, tokens))
        history = torch.cat([history.take_along_dim(parents[:, :, None], 1), tokens[:, :, None]], dim=2)

        rows = _close_gaps([len(finished[article]) < beams for article in active])
        kept = torch.tensor(rows, dtype=torch.long, device=device) if len(rows) < len(active) else None
        if kept is not None:
            active = [active[row] for row in rows]
            if not active:
                break
            scores, parents, history = scores[kept], parents[kept], history[kept]
            word_starts = None if word_starts is None else word_starts[kept]
        decoder.select(kept, parents)

    for row in range(len(active)):
        for tokens, score in zip(history[row], scores[row].tolist(), strict=True):
            finish(row, tokens, score, search.max_tokens)
    return [sorted(found, key=lambda hypothesis: -hypothesis.score)[:beams] for found in finished]


def _close_gaps(keep: list[bool]) -> list[int]:
    """The rows to keep, with the last ones moved into the gaps: a decoder then copies only those."""
    count = sum(keep)
    movers = (row for row in range(count, len(keep)) if keep[row])
    return [row if keep[row] else next(movers) for row in range(count)]


def keep_rows(state: Tensor, articles: Tensor) -> Tensor:
    """`state[articles]` for the order that `Decoder.select` is given, in place and with the least copying."""
    gaps = (articles != torch.arange(len(articles), device=articles.device)).nonzero()[:, 0]
    state[gaps] = state[articles[gaps]]
    return state[: len(articles)]
