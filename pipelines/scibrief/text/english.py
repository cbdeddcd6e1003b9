"""Whether a word is plausible English: in pyspellchecker's dictionary, or regularly derived from it."""

import re
from functools import cache, lru_cache

from scibrief.text.words import word_set

_PREFIXES = word_set(
    """aero anti astro auto bi bio chemo co counter cross cryo cyto de dis down eco electro enantio endo
    epi geo hetero homo hydro hyper hypo immuno inter intra iso macro magneto mechano meso meta micro mid
    mis mono multi nano neuro non opto organo out over photo piezo plasmo poly post pre pseudo quasi re
    redox regio semi stereo sub super supra thermo trans tribo ultra un under up"""
)
# Everyday words of research that a general dictionary lacks.
_RESEARCH_WORDS = word_set(
    """al autoencoder backpropagation bandgap chiral chromatin convolutional dataset electrophile
    enantiomer equivariant et ex fluorophore genomics moiety nucleophile oligomer operando plasmonic
    proteome rollout runtime silico situ softmax transcriptome vitro vivo vs workflow"""
)
# A suffix, and the endings that it may have replaced.
_SUFFIXES = {
    "s": ("",),
    "es": ("", "is"),
    "ies": ("y",),
    "ed": ("", "e"),
    "ied": ("y",),
    "ing": ("", "e"),
    "ly": ("",),
    "ally": ("",),
    "al": ("", "e"),
    "er": ("", "e"),
    "or": ("", "e"),
    "ic": ("", "e", "y", "ia"),
    "ion": ("", "e"),
    "ation": ("", "e"),
    "ive": ("", "e", "ion"),
    "ity": ("", "e"),
    "able": ("", "e"),
    "ability": ("", "e"),
    "ize": ("", "e", "y"),
    "less": ("",),
    "like": ("",),
    "ness": ("",),
    "wise": ("",),
}
_BRITISH = re.compile(
    r"(?<=\w\w[iy])s(?=e|ing|ation|able)|(?<=\w\wo)u(?=r)|(?<=\w[bt])re(?=s?$)|(?<=e)l(?=led|ling)"
)
_AMERICAN = {"s": "z", "u": "", "re": "er", "l": ""}
_VERB_ENDING = re.compile(r"(?:es|ed|e|(?<!s)s)$")
_SHORTEST_BASE = 4
_LONGEST_WORD = 40


@lru_cache(maxsize=2**16)
def is_english(word: str) -> bool:
    """`word` is in lower case."""
    if word in _PREFIXES or word in _RESEARCH_WORDS or word in _dictionary():
        return True
    return not (_RESEARCH_WORDS.isdisjoint(bases(word)) and _dictionary().isdisjoint(bases(word)))


def is_verb(word: str) -> bool:
    """Whether it can be one, as it stands or with -s or -ed taken off. `word` is in lower case."""
    root = _VERB_ENDING.sub("", word.rpartition("-")[2])
    forms = {f"{root}ing", f"{root}{root[-1:]}ing", f"{root.removesuffix('i')}ying"}
    return len(root) > 1 and not word.endswith("ing") and not _dictionary().isdisjoint(forms)


@lru_cache(maxsize=2**12)
def bases(word: str) -> frozenset[str]:
    """What the word could be derived from, by American spelling, a prefix and up to two suffixes."""
    if len(word) > _LONGEST_WORD:
        return frozenset()
    forms = {word, _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)}
    forms |= {form[cut:] for form in forms for cut in range(2, 9) if form[:cut] in _PREFIXES}
    for _ in range(2):
        forms |= {
            form.removesuffix(suffix) + ending
            for form in forms
            for suffix, endings in _SUFFIXES.items()
            if form.endswith(suffix)
            for ending in endings
        }
    return frozenset(form for form in forms if len(form) >= _SHORTEST_BASE and form != word)


@cache
def _dictionary() -> frozenset[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language="en").word_frequency.dictionary)
