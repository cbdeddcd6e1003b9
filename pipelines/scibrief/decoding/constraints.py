"""What a beam may not say next."""

import torch
from torch import Tensor


def block_repeated_trigrams(log_probs: Tensor, history: Tensor, word_starts: Tensor | None) -> None:
    """Rule out, in place, each token that would repeat three tokens of the beam's own history.

    A chemical name is several tokens long, so blocking inside a word forces a misspelling at the name's
    second mention ("MAPbr3"). With `word_starts` [articles, vocabulary], a word once begun can be finished.
    """
    if history.shape[2] < 3:
        return
    followers = history[:, :, 2:]  # [articles, beams, earlier trigrams]
    repeats = (history[:, :, :-2] == history[:, :, -2:-1]) & (history[:, :, 1:-1] == history[:, :, -1:])
    if word_starts is not None:
        repeats &= word_starts[:, None].take_along_dim(followers, 2)
    log_probs.scatter_add_(2, followers, torch.where(repeats, -torch.inf, 0.0))
