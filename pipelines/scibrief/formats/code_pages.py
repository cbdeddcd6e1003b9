"""What is left of Unicode text in a CSV file that was saved in a Windows code page, and how to undo that."""

import re
import unicodedata
from functools import lru_cache

from scibrief.text.cleaning import fold

_WORD = re.compile(r"[^\s.,;:()]+")
_WESTERN = bytes(range(128, 256)).decode("cp1252", "ignore")
# Programs put "?" for a character that the code page lacks, or the nearest that it has.
_NEAREST = {"β": "ß", "μ": "u", "φ": "f", "∞": "8", "∙": "."}
_SPELLED_OUT = {"‖": "||", "∥": "||", "→": "->", "↔": "<->", "≤": "<=", "≥": ">=", "≈": "~="}


def is_saved_copy(text: str, original: str) -> bool:
    return bool(_saved_forms(original).fullmatch(text))


def restore_words(text: str, source: str) -> str:
    """Gives "?-Fe2O3" and "a-Fe2O3" back the α of the source, where only one of its words can be meant."""
    words = set(_WORD.findall(source))
    forms = {word: _saved_forms(word) for word in words if not word.isascii()}

    def restored(found: re.Match[str]) -> str:
        word = found[0]
        # A short word without a question mark is as likely to be the writer's own.
        if word in words or (len(word) < 3 and "?" not in word):
            return word
        meant = [original for original, saved in forms.items() if saved.fullmatch(word)]
        return meant[0] if len(meant) == 1 else word

    return _WORD.sub(restored, text)


def _saved_forms(text: str) -> re.Pattern[str]:
    return re.compile("".join(map(_stand_ins, text)))


@lru_cache(maxsize=2**12)
def _stand_ins(character: str) -> str:
    """Narrow, since "nm" for "μm" is a correction and no accident."""
    if character.isascii():
        return re.escape(character)
    single, longer = f"{character}?{fold(character)}", _SPELLED_OUT.get(character, "")
    if not character.encode("cp1252", "ignore"):
        bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        name = unicodedata.name(character, "")
        initial = name.split()[-1][0] if name.startswith("GREEK") else ""
        alike = "".join(other for other in _WESTERN if fold(other) == fold(character))
        single += bare[:1] + initial + initial.lower() + alike + _NEAREST.get(character, "")
        longer = longer or (bare if len(bare) > 1 else "")
    return f"(?:[{re.escape(single)}]{longer and '|' + re.escape(longer)})"
