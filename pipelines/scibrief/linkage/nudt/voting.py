"""Both layers of voting, for any number of citances at once. A sweep counts on its speed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scibrief.linkage.method import MAX_LINKED
from scibrief.linkage.nudt.features import COLUMNS
from scibrief.linkage.nudt.settings import VOTERS, Ensemble
from scibrief.linkage.pairs import Pairs, Picks


@dataclass(frozen=True)
class Ballots:
    pairs: Pairs
    tallies: np.ndarray  # [n, pairs]: how many of the best n + 1 forests vote for each
    ranks: dict[str, np.ndarray]  # by voter

    @classmethod
    def of(cls, pairs: Pairs, votes: np.ndarray) -> Self:
        """`votes` is [forests, pairs], the best forest first."""
        scores = {voter: pairs.features[:, COLUMNS.index(voter)] for voter in VOTERS}
        # A sentence that shares no word with the citance is not among BM25's or VSM's top.
        shares_a_word = scores["vsm"] > 0
        ranks = {
            voter: pairs.ranks(scores[voter], among=None if voter == "elm" else shares_a_word)
            for voter in VOTERS
        }
        return cls(pairs, votes.cumsum(axis=0, dtype=np.uint8), ranks)

    def elect(self, ensemble: Ensemble) -> Picks:
        """A sentence's score is the share of the forests that vote for it."""
        citances, by_bm25, votes = self.pairs.citances, self.ranks["bm25"], self.tallies[ensemble.forests - 1]
        chosen = votes >= ensemble.threshold
        if ensemble.voters:
            missed = [self.ranks[voter] >= top for voter, top in ensemble.voters.items()]
            chosen &= np.sum(missed, axis=0, dtype=np.uint8) <= ensemble.dissent

        left = np.bincount(citances[chosen], minlength=citances.max(initial=0) + 1)[citances]
        if ensemble.padding:
            chosen = np.where(left == 0, by_bm25 < ensemble.padding, chosen)
        if ensemble.pruning:
            chosen = np.where(left > ensemble.pruning, by_bm25 < ensemble.pruning, chosen)
        else:
            chosen = self.pairs.ranks(votes, -by_bm25, among=chosen) < MAX_LINKED
        return Picks(chosen, votes / ensemble.forests)

    def top(self, voter: str, count: int) -> Picks:
        """One ranker by itself."""
        return Picks(self.ranks[voter] < count, self.pairs.features[:, COLUMNS.index(voter)])
