"""Advantage actor-critic for RL-EA's extractor, with the abstractor frozen."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scibrief.metrics.rouge import rouge, rouge_1
from scibrief.summarizers.recurrent.extractor import NO_CHOICE, STOP, Glimpser, Reading
from scibrief.summarizers.recurrent.rl_ea import Abstractor, RlEa, read_sentence

_MOST_CHOICES = 8
_MOST_KEPT_REWRITES = 200_000


class Episode(NamedTuple):
    sentences: Sequence[str]
    references: Sequence[str]  # the sentences of the reference summary


class Rewards(NamedTuple):
    by_choice: list[float]
    whole: float  # the summary's ROUGE-1


def rewards_of(rewrites: Sequence[str], references: Sequence[str], stopped: bool) -> Rewards:
    """ROUGE-L against the reference's sentence in the same place, and ROUGE-1 of the whole for stopping."""
    scores = [rouge(text, [other]).rouge_l / 100 for text, other in zip(rewrites, references, strict=False)]
    scores += [0.0] * (len(rewrites) - len(scores))
    whole = rouge_1(" ".join(rewrites), [" ".join(references)]) / 100
    return Rewards([*scores, whole] if stopped else scores, whole)


def discounted(rewards: Sequence[float], discount: float) -> list[float]:
    returns = [0.0]
    for reward in reversed(rewards):
        returns.append(reward + discount * returns[-1])
    return returns[:0:-1]


class ActorCritic(nn.Module):
    """In place of correct predictions, it sums the summaries' ROUGE-1, from 0 to 1.

    In validation it takes the likeliest choices, and the loss is what ROUGE-1 lacks of 1.
    """

    def __init__(
        self, network: RlEa, abstractor_on: Callable[[torch.device], Abstractor], discount: float
    ) -> None:
        super().__init__()
        self.extractor = network.extractor.requires_grad_(True)
        self.critic, self.value = Glimpser(network.shape.hidden), nn.Linear(network.shape.hidden, 1)
        self._abstractor_on, self._discount = abstractor_on, discount
        self._rewrites: dict[str, str] = {}

    def forward(self, tables: Tensor, episodes: Sequence[Episode]) -> tuple[Tensor, Tensor]:
        reading = self.extractor.read(tables)
        chosen = self.extractor.choose(reading, _MOST_CHOICES, sample=self.training)
        rewards = self._rewards(chosen, episodes)
        whole = torch.tensor(sum(reward.whole for reward in rewards), device=tables.device)
        if not self.training:
            return len(episodes) - whole, whole

        is_choice, before = chosen != NO_CHOICE, chosen[:, :-1]
        returns = [torch.tensor(discounted(reward.by_choice, self._discount)) for reward in rewards]
        # The critic's errors must not reshape the states that the actor relies on.
        values = self.value(self.critic(Reading(reading.states.detach(), reading.is_row), before))
        advantages = (pad_sequence(returns, batch_first=True).to(tables.device) - values[..., 0])[is_choice]
        log_probs = self.extractor.log_probs(reading, before)[is_choice].gather(1, chosen[is_choice, None])
        return (advantages.square() - log_probs[:, 0] * advantages.detach()).sum(), whole

    def _rewards(self, chosen: Tensor, episodes: Sequence[Episode]) -> list[Rewards]:
        choices = list(zip(chosen.tolist(), episodes, strict=True))
        picks = [[episode.sentences[row - 1] for row in rows if row > STOP] for rows, episode in choices]
        rewrites = self._rewritten([sentence for sentences in picks for sentence in sentences], chosen.device)
        return [
            rewards_of([rewrites[sentence] for sentence in sentences], episode.references, STOP in rows)
            for sentences, (rows, episode) in zip(picks, choices, strict=True)
        ]

    def _rewritten(self, sentences: Sequence[str], device: torch.device) -> Mapping[str, str]:
        """The abstractor is frozen and greedy, so a sentence's rewrite holds for later epochs too."""
        if len(self._rewrites) > _MOST_KEPT_REWRITES:
            self._rewrites.clear()
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self._rewrites]
        with torch.autocast(device.type, enabled=False):
            found = self._abstractor_on(device).rewrite([read_sentence(text) for text in new], beams=1)
        self._rewrites |= {text: best[0].text if best else "" for text, best in zip(new, found, strict=True)}
        return self._rewrites
