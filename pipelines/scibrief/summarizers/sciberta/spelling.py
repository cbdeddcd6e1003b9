"""From word pieces back to text, spelt and spaced as the article has it.

WordPiece forgets whether punctuation had spaces round it, and every word with a character that it does
not know. Both are taken from the place in the article that shares the longest run of pieces with them.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

_CONTINUATION = "##"
_NO_SPACE_BEFORE = set(".,;:!?%)]}’”'-–/′")
_NO_SPACE_AFTER = set("([{‘“-–/")
_APOSTROPHES = set("'’")


class _Run(NamedTuple):
    """`written[start:start + length]` equals `source[place:place + length]`."""

    length: int
    start: int
    place: int


def restore_text(tokenizer: Any, token_ids: Sequence[int], article_text: str) -> str:
    """An unknown word that the article does not settle stays `[UNK]`, which the guard refuses."""
    markers = {tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id}
    written = [token for token in token_ids if token not in markers]
    pieces = tokenizer.convert_ids_to_tokens(written)
    source = tokenizer(
        article_text,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        verbose=False,
    )
    offsets = source.offset_mapping

    spellings: dict[int, tuple[str, int]] = {}  # by position: the text, and the length of the run behind it
    gaps: dict[int, str] = {}  # by position: what stands before the piece
    for run in sorted(_shared_runs(written, source.input_ids), key=lambda run: -run.length):
        for step in range(run.length):
            position, (start, end) = run.start + step, offsets[run.place + step]
            spelling, support = spellings.setdefault(position, (article_text[start:end], run.length))
            is_rival = support == run.length and spelling != article_text[start:end]
            if is_rival and written[position] == tokenizer.unk_token_id:
                spellings[position] = (tokenizer.unk_token, support)
            if step:
                gaps.setdefault(position, article_text[offsets[run.place + step - 1][1] : start])

    parts = []
    for position, piece in enumerate(pieces):
        parts.append(gaps[position] if position in gaps else _usual_gap(pieces, position))
        parts.append(spellings[position][0] if position in spellings else piece.removeprefix(_CONTINUATION))
    return "".join(parts)


def _shared_runs(written: Sequence[int], source: Sequence[int]) -> list[_Run]:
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
