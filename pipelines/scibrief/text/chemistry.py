"""A tokenizer that keeps chemical names whole, and the rules by which their parts join."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from scibrief.text.cleaning import fold
from scibrief.text.nomenclature import is_name_word, name_key

# The cap on a chunk's length keeps the work linear in the text, whatever it holds.
CHUNK = re.compile(r"\S{1,300}")
# Within a chunk: what always separates, and commas, except those of 2,3- and N,N′- and 1,000.
_BREAK = re.compile(r"([—;!?\"“”…=<>≤≥≈。，]|(?<=[^\W\d_]{2}),|(?<=[a-z]{2})\.(?=[A-Z][a-z]))")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_JOINERS = "-/@:·"
_LETTERS = re.compile(r"[A-Za-z]{3,}")
_LOCANT = re.compile(
    r"\(?(?:(?:\d+[A-Za-z]?|[A-Za-zα-ω]|[+±-])'*+(?:,|(?=\)?$)))++\)?"
    r"|(?i:cis|trans|tert|sec|ortho|meta|para|alpha|beta|gamma|bis|tris)"
)
_ACID_ADJECTIVE = re.compile(r"\w(?:ic|(?<!aque)(?<!vari)ous)$|^(?:amino|fatty)$")
_SECOND_WORD_ENDINGS = ("ide", "ate", "ite", "ether", "ester", "ketone", "alcohol", "glycol", "amine", "yl")
ENGLISH_SYMBOLS = frozenset(["Am", "As", "At", "Be", "He", "In", "No"])


class Token(NamedTuple):
    """A token or a name: `text` is the characters `start:end`."""

    text: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """Words, numbers and punctuation marks. Brackets, commas and hyphens inside a name stay in it."""
    tokens = []
    for chunk in CHUNK.finditer(text):
        start = chunk.start()
        for part in split_chunk(chunk[0]):
            tokens.append(Token(part, start, start + len(part)))
            start += len(part)
    return tokens


def continues_name(first: str, second: str) -> bool:
    """Whether two neighbouring words make one name, as "methacrylic acid" and "sodium chloride" do."""
    key = name_key(second)
    if key == "acid":
        return bool(_ACID_ADJECTIVE.search(first.lower()))
    if not (key.endswith(_SECOND_WORD_ENDINGS) and is_name_word(key)):
        return False
    last = split_pieces(fold(first))[-1]
    if key == "oxide" and last.lower() in ("nitric", "nitrous"):
        return True
    return not last.endswith("s") and holds_name(last)


def holds_name(piece: str) -> bool:
    return any(map(is_name_word, _LETTERS.findall(piece)))


def is_locant(piece: str) -> bool:
    """As the 2,3 or N,N' or (E) or tert that stands before a name."""
    return bool(_LOCANT.fullmatch(piece))


@lru_cache(maxsize=2**16)
def split_chunk(chunk: str) -> tuple[str, ...]:
    """The tokens of text that has no white space."""
    if chunk.isalnum():
        return (chunk,)
    return tuple(token for part in _split_at_breaks(chunk) for token in _peel(part))


def split_pieces(token: str) -> list[str]:
    """A folded token's pieces, with the joiners between them: "Pt/C-based" gives Pt, /, C, -, based."""
    parts, start, depth = [], 0, 0
    for index, character in enumerate(token):
        depth += (character in "([{") - (character in ")]}")
        # A hyphen with nothing after it is a charge.
        if (
            not depth
            and character in _JOINERS
            and index > start
            and token[index + 1 : index + 2] not in _JOINERS
        ):
            parts += [token[start:index], character]
            start = index + 1
    return [*parts, token[start:]]


def _split_at_breaks(chunk: str) -> list[str]:
    """Also cuts at a bracket whose partner is in another chunk."""
    opened, unpaired = [], []
    for index, character in enumerate(chunk):
        if character in "([{":
            opened.append(index)
        elif character in _OPENER_OF:
            if opened and chunk[opened[-1]] == _OPENER_OF[character]:
                opened.pop()
            else:
                unpaired.append(index)
    cuts = sorted({0, len(chunk), *(index + side for index in opened + unpaired for side in (0, 1))})
    parts = (chunk[start:end] for start, end in pairwise(cuts))
    return [piece for part in parts for piece in _BREAK.split(part) if piece]


def _peel(part: str) -> list[str]:
    """Takes off outer punctuation, and brackets that enclose the whole."""
    before, after = [], []
    while len(part) > 1:
        if part[-1] in ".,:'’":
            after.append(part[-1])
            part = part[:-1]
        elif part[0] in "'‘,:":
            before.append(part[0])
            part = part[1:]
        elif _encloses(part):
            before.append(part[0])
            after.append(part[-1])
            part = part[1:-1]
        else:
            break
    return [*before, *filter(None, [part]), *reversed(after)]


def _encloses(part: str) -> bool:
    if _OPENER_OF.get(part[-1]) != part[0]:
        return False
    depth = 0
    for character in part[:-1]:
        depth += (character in "([{") - (character in ")]}")
        if not depth:
            return False
    return True
