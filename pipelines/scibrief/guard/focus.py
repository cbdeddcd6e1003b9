"""Whether a blurb is about this article, or only about its field."""

from itertools import pairwise

from scibrief.text.rhetoric import background_end
from scibrief.text.words import content_stems

_FEWEST_BACKGROUND_PAIRS = 4


class Focus:
    def __init__(self, title: str, abstract: str) -> None:
        end = background_end(abstract)
        self.own_work = abstract[end:]
        self._title_stems = set(content_stems(title))
        background, own = _pairs(abstract[:end]), _pairs(self.own_work) | _pairs(title)
        self._background_pairs, self._own_pairs = background - own, own - background

    def is_background(self, text: str) -> bool:
        """Whether nearly all that it takes from the article is from the opening that sets the scene."""
        pairs = _pairs(text)
        background = len(pairs & self._background_pairs)
        return background >= max(_FEWEST_BACKGROUND_PAIRS, 3 * len(pairs & self._own_pairs))

    def on_topic(self, text: str) -> float:
        """From 0 to 1: how far its words and the title's are the same."""
        stems = set(content_stems(text))
        return 2 * len(stems & self._title_stems) / max(len(stems) + len(self._title_stems), 1)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(content_stems(text)))
