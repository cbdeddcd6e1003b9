"""Numbers with their sign, exponent and unit, each reduced to one form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
]  # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORD_VALUES = {word: value for value, word in enumerate(_SMALL)} | {
    word: 20 + 10 * index for index, word in enumerate(_TENS)
}
_UNIT_WORDS = {
    "second": "s",
    "sec": "s",
    "minute": "min",
    "min": "min",
    "hour": "h",
    "hr": "h",
    "day": "d",
    "week": "week",
    "month": "month",
    "year": "year",
    "percent": "%",
    "fold": "×",
    "time": "×",
    "degree": "°",
    "volt": "V",
    "kelvin": "K",
    "gram": "g",
    "nanometer": "nm",
    "nanometre": "nm",
    "micrometer": "μm",
    "micrometre": "μm",
    "micron": "μm",
    "equivalent": "equiv",
    "hundred": "hundred",
    "thousand": "thousand",
    "million": "million",
    "billion": "billion",
}
_SAME_UNITS = {"x": "×", "℃": "°C", "oC": "°C", "ml": "mL", "μl": "μL", "l": "L", "eq": "equiv"}

_DIGITS = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)*+"
_VALUE = (
    rf"[-+]?(?:(?:{_DIGITS} ?[×x·*] ?)?10(?:\^-?{_DIGITS}|-\d++(?!\.\d))|{_DIGITS} ?[×x·*] ?10\d++"
    rf"|{_DIGITS}(?:[eE][-+]?\d++|(?:[:/]{_DIGITS})++)?)"
    rf"|(?i:(?:{'|'.join(_TENS)})(?:-(?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(reversed(_SMALL))})(?=fold|\b)"
)
_UNIT = (
    rf"(?:(?:wt|mol|at|vol)\.? ?%|[%‰℃×]|° ?[CF]?|(?:{'|'.join(_UNIT_WORDS)})s?"
    r"|[fpnμucdmkMGT]?(?:mol|cal|bar|Torr|Pa|Hz|eV|Wh|Ah|Da|Gy|bp|[mgsLlMVAWJKΩSFNTC])"
    r"|pp[mbt]|rpm|atm|psi|equiv|eq|dec|cd|lm|dB|kb|oC|[hdÅx])"
)
_FACTOR = rf"{_UNIT}(?:\^?-?[1-4](?![\d.,]\d|\d))?(?![^\W_])"
# A later factor is not the formula that follows a quantity, as in "77 K N2".
_UNITS = rf"{_FACTOR}(?:(?:[/·]| (?![NFCST](?!-\d)|sec|time|[x×])){_FACTOR}){{0,4}}"
# Only for speed: it turns most words away before the alternatives are tried.
_FIRST_CHARACTERS = rf"(?=[-+\d]|(?i:{'|'.join(sorted({word[:3] for word in _WORD_VALUES}))}))"
_LIST_JOINER = r"(?: ?[-±] ?|,? (?:to|and|or) |, )"
_QUANTITY = re.compile(
    rf"(?<![^\s(\[~≈<>≤≥=±;\"]){_FIRST_CHARACTERS}(?P<values>(?:{_VALUE})(?:{_LIST_JOINER}(?:{_VALUE})){{0,8}})"
    rf"(?:[ -]?(?P<units>{_UNITS})|(?![\w'-]|[.,:/][\w%]))"
)
_LISTED_VALUE = re.compile(rf"(?:^|{_LIST_JOINER})({_VALUE})")
_UNIT_FACTOR = re.compile(rf"(/?)({_UNIT})\^?(-?\d)?(?![^\W_])")


class Quantity(NamedTuple):
    keys: tuple[str, ...]  # "5 nm"; also "5" where the unit is that of a later number, as in "5 to 10 nm"
    start: int
    end: int


def find_quantities(text: str) -> Iterator[Quantity]:
    """`text` is folded. Digits that belong to a name, as in "2-propanol" or "MOF-5", are not quantities."""
    for match in _QUANTITY.finditer(text):
        unit = _unit_key(match["units"] or "")
        *earlier, last = map(number_key, _LISTED_VALUE.findall(match["values"]) or [match["values"]])
        for value in earlier:
            yield Quantity((f"{value} {unit}".strip(), value), *match.span())
        # "One" is more often a pronoun than a count.
        if unit or match["values"].lower() != "one":
            yield Quantity((f"{last} {unit}".strip(),), *match.span())


def number_key(number: str) -> str:
    """The same for "1,000" and "1000", and for "twenty-one" and "21". Other words come back unchanged."""
    words = number.lower().split("-")
    if all(word in _WORD_VALUES for word in words):
        return str(sum(_WORD_VALUES[word] for word in words))
    if number[:1].isalpha():
        return number
    number = re.sub(r",(?=\d{3}(?!\d))| |\^(?=-)", "", number.removeprefix("+"))
    return re.sub(r"[x·*](?=10)", "×", number)


def _unit_key(units: str) -> str:
    """The same for "mA/cm2" and "mA cm-2", and for "hours" and "h"."""
    key = ""
    for slash, unit, power in _UNIT_FACTOR.findall(units):
        exponent = int(power or 1) * (-1 if slash else 1)
        symbol = _UNIT_WORDS.get(unit.removesuffix("s")) or _SAME_UNITS.get(unit) or re.sub(r"[ .]", "", unit)
        key += symbol if exponent == 1 else f"{symbol}{exponent}"
    return key
