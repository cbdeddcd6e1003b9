"""From a model's tokens back to text, spelt and spaced as the article has it.

Tokens forget whether punctuation had spaces round it, and word pieces forget every word with a character
that they lack. Both are taken from the place in the article that shares the longest run of tokens.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scibrief.text.chemistry import Token

_CONTINUATION = "##"
_NO_SPACE_BEFORE = set(".,;:!?%)]}’”'-–/′")
_NO_SPACE_AFTER = set("([{‘“-–/")
_APOSTROPHES = set("'’")


class _Run(NamedTuple):
    """`written[start:start + length]` equals `source[place:place + length]`."""

    length: int
    start: int
    place: int


def rejoin(written: Sequence[str], source: Sequence[Token], text: str, unknown: str | None = None) -> str:
    """`source` is the model's tokens of `text`. An `unknown` that the text does not settle stays."""
    spellings: dict[int, tuple[str, int]] = {}  # by position: the text, and the length of the run behind it
    gaps: dict[int, str] = {}  # by position: what stands before the piece
    runs = _shared_runs(written, [token.text for token in source])
    for run in sorted(runs, key=lambda run: -run.length):
        for step in range(run.length):
            position, (_, start, end) = run.start + step, source[run.place + step]
            spelling, support = spellings.setdefault(position, (text[start:end], run.length))
            is_rival = support == run.length and spelling != text[start:end]
            if is_rival and written[position] == unknown:
                spellings[position] = (written[position], support)
            if step:
                gaps.setdefault(position, text[source[run.place + step - 1].end : start])

    parts = []
    for position, piece in enumerate(written):
        parts.append(gaps[position] if position in gaps else _usual_gap(written, position))
        parts.append(spellings[position][0] if position in spellings else piece.removeprefix(_CONTINUATION))
    return "".join(parts)


def _shared_runs(written: Sequence[str], source: Sequence[str]) -> list[_Run]:
    """Every common run that cannot be made longer."""
    places = defaultdict(list)
    for place, token in enumerate(source):
        places[token].append(place)
    runs = []
    for start, token in enumerate(written):
        for place in places[token]:
            if start and place and written[start - 1] == source[place - 1]:
                continue
            length, longest = 1, min(len(written) - start, len(source) - place)
            while length < longest and written[start + length] == source[place + length]:
                length += 1
            runs.append(_Run(length, start, place))
    return runs


def _usual_gap(pieces: Sequence[str], position: int) -> str:
    """English spacing, for two pieces that never meet in the article."""
    if position == 0:
        return ""
    previous, piece = pieces[position - 1], pieces[position]
    if piece.startswith(_CONTINUATION) or piece in _NO_SPACE_BEFORE or previous in _NO_SPACE_AFTER:
        return ""
    if previous in _APOSTROPHES and piece in ("s", "t"):
        return ""
    if '"' in (previous, piece):
        is_inside_quotes = pieces[:position].count('"') % 2 == 1
        return "" if is_inside_quotes else " "
    follows_digit = position > 1 and pieces[position - 2][-1].isdigit()
    return "" if follows_digit and previous in ".:" and piece[0].isdigit() else " "
