"""The state of a beam search, and one step of it.

Every tensor keeps its shape and its address from step to step, and no step reads a value back from the
device. So a step can be recorded once as a CUDA graph, and replayed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

_CHUNK = 64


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


class Beams:
    """`word_starts` [articles, vocabulary] limits trigram blocking to the tokens that begin a word."""

    def __init__(
        self, articles: int, search: Search, device: torch.device, word_starts: Tensor | None = None
    ) -> None:
        self._search, self._word_starts = search, word_starts
        shape = (articles, search.beams)
        self._length = torch.ones(1, dtype=torch.long, device=device)  # with the start token
        self.last = torch.full(shape, search.start_token, device=device)
        self._history = torch.full((*shape, search.max_tokens), -1, device=device)  # -1 is unwritten
        self._history[:, :, 0] = search.start_token
        # All beams start alike, so only one of them counts until the first real choice.
        self._scores = torch.full(shape, -torch.inf, device=device)
        self._scores[:, 0] = 0
        self._ended, self._ended_scores = self._history.clone(), torch.full_like(self._scores, -torch.inf)
        self._ended_count = torch.zeros(articles, dtype=torch.long, device=device)

    @property
    def done(self) -> Tensor:
        """[articles]. Further steps do not change the hypotheses of an article that is done."""
        return self._ended_count >= self._search.beams

    def force(self, token: int) -> None:
        self._append(torch.full_like(self.last, token))

    def advance(self, log_probs: Tensor) -> Tensor:
        """Choose the next tokens, and give the beam that each continues, [articles, beams].

        `log_probs` [articles, beams, vocabulary] is overwritten. At the first choice it may hold one beam.
        """
        search, (_, live, vocabulary) = self._search, log_probs.shape
        log_probs[:, :, search.end_token].masked_fill_(self._length <= search.min_tokens, -torch.inf)
        if search.block_trigrams:
            self._block_repeated_trigrams(log_probs)

        # Twice the beams, so that enough go on even if every beam's best token is the end.
        scores, choices = _largest(log_probs.add_(self._scores[:, :live, None]).flatten(1), 2 * search.beams)
        parents, tokens = choices // vocabulary, choices % vocabulary
        ends = tokens == search.end_token
        best = slice(search.beams)
        self._end(pick_beams(self._history, parents[:, best]), scores[:, best], ends[:, best])

        going_on = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, best]
        parents = parents.gather(1, going_on)
        self._scores.copy_(scores.gather(1, going_on))
        self._history.copy_(pick_beams(self._history, parents))
        self._append(tokens.gather(1, going_on))
        return parents

    def end_all(self) -> None:
        self._end(self._history, self._scores, torch.ones_like(self.last, dtype=torch.bool))

    def hypotheses(self, rows: list[int]) -> list[list[Hypothesis]]:
        """What has ended for each of these articles, best first."""
        return [
            [
                Hypothesis([token for token in tokens[1:] if token >= 0], score)
                for tokens, score in zip(*article, strict=True)
                if score != -torch.inf
            ]
            for article in zip(self._ended[rows].tolist(), self._ended_scores[rows].tolist(), strict=True)
        ]

    def keep(self, rows: Tensor) -> None:
        """Go on with only these articles. Unlike a step, this changes shapes."""
        self.last, self._history, self._scores = self.last[rows], self._history[rows], self._scores[rows]
        self._ended, self._ended_scores = self._ended[rows], self._ended_scores[rows]
        self._ended_count = self._ended_count[rows]
        self._word_starts = None if self._word_starts is None else self._word_starts[rows]

    def _append(self, tokens: Tensor) -> None:
        self.last.copy_(tokens)
        self._history.index_copy_(2, self._length, tokens[:, :, None])
        self._length.add_(1)

    def _end(self, history: Tensor, scores: Tensor, ends: Tensor) -> None:
        """Of the hypotheses that end now and those that ended before, keep the best."""
        ends = ends & ~self.done[:, None]
        scores = (scores / self._length.float() ** self._search.length_penalty).masked_fill(~ends, -torch.inf)
        scores, order = torch.cat([self._ended_scores, scores], 1).sort(dim=1, descending=True, stable=True)
        best = slice(self._search.beams)
        self._ended.copy_(pick_beams(torch.cat([self._ended, history], 1), order[:, best]))
        self._ended_scores.copy_(scores[:, best])
        self._ended_count.add_(ends.sum(1))

    def _block_repeated_trigrams(self, log_probs: Tensor) -> None:
        """Rule out each token that would repeat three tokens of the beam's own history.

        A chemical name is several tokens long, so blocking inside a word forces a misspelling at the name's
        second mention ("MAPbr3"). With `word_starts`, a word once begun can be finished.
        """
        live = log_probs.shape[1]
        history, last = self._history[:, :live], self.last[:, :live, None]
        before_last = history.index_select(2, (self._length - 2).clamp_min(0))
        followers = history[:, :, 2:]  # [articles, beams, earlier trigrams]
        repeats = (history[:, :, :-2] == before_last) & (history[:, :, 1:-1] == last) & (followers >= 0)
        followers = followers.clamp_min(0)
        if self._word_starts is not None:
            repeats &= self._word_starts[:, None].expand(-1, live, -1).gather(2, followers)
        penalties = log_probs.new_zeros(repeats.shape).masked_fill_(repeats, -torch.inf)
        log_probs.scatter_add_(2, followers, penalties)


def pick_beams(by_beam: Tensor, beams: Tensor) -> Tensor:
    """From [articles, beams, n], the rows that `beams` [articles, any] names."""
    return by_beam.gather(1, beams[:, :, None].expand(-1, -1, by_beam.shape[2]))


def _largest(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`x.topk(count)`. It ranks only the chunks with the largest maxima, which is far quicker on a CPU."""
    rows, size = x.shape
    chunks = size // _CHUNK
    if chunks < 4 * count:
        return x.topk(count)
    best_chunks = x[:, : chunks * _CHUNK].unflatten(1, (chunks, _CHUNK)).amax(2).topk(count).indices
    within = best_chunks[:, :, None] * _CHUNK + torch.arange(_CHUNK, device=x.device)
    rest = torch.arange(chunks * _CHUNK, size, device=x.device).expand(rows, -1)
    places = torch.cat([within.flatten(1), rest], 1)
    values, chosen = x.gather(1, places).topk(count)
    return values, places.gather(1, chosen)
