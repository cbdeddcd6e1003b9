"""How many corrupted names, numbers and units the guard catches, and how often it cries wolf.

    python -m benchmarks.guard CATALOGUE.jsonl [--summaries WITH_SUMMARIES.jsonl]

The corruptions find their targets with patterns and word lists of their own, not with the guard's recogniser.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.corpus import read_articles

from scibrief import Article, Summarizer
from scibrief.guard.support import Evidence
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.text.cleaning import clean_text
from scibrief.text.english import is_english
from scibrief.text.sentences import split_sentences

Edit = Callable[[str, random.Random], str]

METALS = [
    "Fe", "Co", "Ni", "Cu", "Zn", "Mn", "Pt", "Pd", "Ru", "Ir", "Au", "Ag", "Ti", "Mo", "Ce", "Al", "Mg",
    "Li", "Na", "Sn", "Bi", "Cr",
]  # fmt: skip
SUBSTANCES = [
    "iron", "cobalt", "nickel", "copper", "zinc", "platinum", "palladium", "silver", "gold", "lithium",
    "sodium", "potassium", "carbon", "nitrogen", "oxygen", "hydrogen", "sulfur", "ammonia", "methane",
    "methanol", "ethanol", "acetone", "glucose", "fructose", "cellulose", "starch", "silica", "alumina",
    "graphene", "chitosan", "urea", "toluene", "phenol", "quercetin", "curcumin", "caffeine", "melatonin",
    "lignin",
]  # fmt: skip
MORPHEMES = [
    ("methyl", "ethyl"), ("methan", "ethan"), ("chlor", "fluor"), ("brom", "iod"), ("phenyl", "benzyl"),
    ("sulf", "phosph"), ("dioxide", "monoxide"), ("hydroxide", "hydride"), ("nitrate", "nitrite"),
    ("sulfate", "sulfite"), ("sulfide", "sulfate"), ("carbonate", "carbide"), ("amine", "amide"),
    ("ethylene", "propylene"), ("acetic", "formic"), ("oxide", "peroxide"),
]  # fmt: skip
UNITS = [
    ["nm", "µm", "mm", "cm", "m"], ["mM", "µM", "nM", "M", "mm"], ["mV", "V", "eV", "kV"], ["mA", "A", "µA"],
    ["h", "min", "s", "days"], ["°C", "K", "°F"], ["mg", "g", "kg", "µg"], ["MPa", "GPa", "kPa", "bar"],
    ["%", "ppm", "wt%"], ["mL", "L", "µL"],
]  # fmt: skip
NUMBER_WORDS = [
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve",
]  # fmt: skip

FORMULA = r"\b(?=\w*\d)(?:[A-Z][a-z]?\d*){2,}\b"
NUMBER = r"(?<=[ (])\d+(?:\.\d+)?(?=[ %])"
LONG_NAME = r"\b[a-z]*(?:yl|chlor|fluor|sulf|phosph|benz|oxid|cyan)[a-z]*(?:ane|ene|ol|ide|ate|ine|one)\b"


def other(options: Sequence[str]) -> Edit:
    return lambda text, rng: rng.choice([option for option in options if option != text])


def within(pattern: str, edit: Edit) -> Edit:
    def apply(text: str, rng: random.Random) -> str:
        if not (matches := list(re.finditer(pattern, text))):
            return text
        match = rng.choice(matches)
        return text[: match.start()] + edit(match[0], rng) + text[match.end() :]

    return apply


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, words))


def swap_unit(unit: str, rng: random.Random) -> str:
    return other(next(family for family in UNITS if unit in family))(unit.replace("μ", "µ"), rng)


def swap_morpheme(morpheme: str, _: random.Random) -> str:
    return next(pair[1 - pair.index(morpheme)] for pair in MORPHEMES if morpheme in pair)


def change_charge(charge: str, rng: random.Random) -> str:
    return other(["2+", "3+", "4+"] if "+" in charge else ["(I)", "(II)", "(III)", "(IV)"])(charge, rng)


def drop(_: str, __: random.Random) -> str:
    return ""


change_digit = within(r"\d", other("123456789"))
ANY_UNIT = any_of(unit for family in UNITS for unit in family)
# For each kind: what it strikes, and what it does to that.
CORRUPTIONS: dict[str, tuple[str, Edit]] = {
    "formula: digit changed": (FORMULA, change_digit),
    "formula: character lost": (FORMULA, within(r"(?<=.).", drop)),
    "formula: case changed": (FORMULA, within("[A-Za-z]", lambda letter, _: letter.swapcase())),
    "formula: element swapped": (rf"(?<![a-z])(?:{any_of(METALS)})(?![a-z])", other(METALS)),
    "formula: charge changed": (r"(?<=[A-Za-z])\d\+|\(I+\)", change_charge),
    "acronym: letter changed": (r"\b[A-Z]{3,}\b", within(".", other("ABCDEFGHLMNOPRST"))),
    "acronym: letter lost": (r"\b[A-Z]{3,}\b", within(".", drop)),
    "name: substance swapped": (rf"\b(?:{any_of(SUBSTANCES)})\b", other(SUBSTANCES)),
    "name: morpheme swapped": (any_of(morpheme for pair in MORPHEMES for morpheme in pair), swap_morpheme),
    "name: letter lost": (LONG_NAME, within(r"(?<=.).", drop)),
    "name: syllable doubled": (LONG_NAME, within(r"(?<=.)...", lambda part, _: part * 2)),
    "name: locant changed": (r"(?<![\w.])\d(?:,\d)*-(?=[a-z]*(?:yl|oxy|ol|ine|ene|ane|amino))", change_digit),
    "number: digit changed": (NUMBER, change_digit),
    "number: digit lost": (r"(?<=[ (])\d[\d.]+\d(?=[ %])", within(r"[\d.]", drop)),
    "number: digit added": (NUMBER, lambda old, rng: rng.choice([f"1{old}", f"{old}5", f"0.{old}"])),
    "number: sign lost": (r"(?<= )[−-](?=\d)", drop),
    "number: word swapped": (rf"\b(?:{any_of(NUMBER_WORDS)})\b", other(NUMBER_WORDS)),
    "unit: swapped": (rf"(?<=\d )(?:{ANY_UNIT})(?!\w)|(?<=\d)%", swap_unit),
    "unit: prefix lost": (r"(?<=\d )[µμnmk](?=(?:m|M|g|V|A|L|mol)\b)", drop),
    "unit: exponent changed": (r"(?<=[a-zL])[−-][123]\b", other(["−1", "−2", "−3", "2"])),
}  # fmt: skip


class Trial(NamedTuple):
    kind: str
    sentence: str
    caught: bool


def source_of(article: Article) -> str:
    return clean_text(f"{article.title}. {article.abstract}")


def corrupt(sentence: str, kind: str, source: str, rng: random.Random) -> str | None:
    """None if the sentence has no target, or the edit gives something that the article also says."""
    corrupted = within(*CORRUPTIONS[kind])(sentence, rng)
    before, after = sentence.split(), corrupted.split()
    changed = next(
        (index for index, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None
    )
    if changed is None:
        return None
    # A unit means nothing without the number before it.
    start = changed - (kind.startswith("unit") and not after[changed][0].isdigit())
    phrase = " ".join(after[start : changed + 1]).strip("(),.;:")
    return None if re.search(rf"(?<![\w.−]){re.escape(phrase)}(?![\w−]|\.\d)", source) else corrupted


def corruption_trials(articles: Iterable[Article], seed: int = 0) -> Iterator[Trial]:
    """At most one corruption of each kind in each article."""
    rng = random.Random(seed)
    for article in articles:
        source, sentences = source_of(article), split_sentences(clean_text(article.abstract))
        evidence = Evidence(source)
        for kind, (pattern, _) in CORRUPTIONS.items():
            targets = [sentence for sentence in sentences if re.search(pattern, sentence)]
            if targets and (corrupted := corrupt(rng.choice(targets), kind, source, rng)):
                yield Trial(kind, corrupted, bool(evidence.unsupported(corrupted)))


def alarms(pairs: Iterable[tuple[Article, Sequence[str]]]) -> list[bool]:
    """For each text, whether the guard objects to it."""
    results = []
    for article, texts in pairs:
        evidence = Evidence(source_of(article))
        results += [bool(evidence.unsupported(text)) for text in texts]
    return results


class Rewording(Method):
    """Stands in for a model: five beams that share a reworded sentence, and stop within the next."""

    def __init__(self, articles: Sequence[Article]) -> None:
        self._drafts = {}
        for article in articles:
            sentences = split_sentences(clean_text(article.abstract))
            first = sentences[len(sentences) // 2].rstrip(".") + " in this way."
            self._drafts[article.id] = Draft(
                [f"{first} {sentences[-beam % len(sentences)][:80]}" for beam in range(5)]
            )

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        return [self._drafts[article.id] for article in articles]


def milliseconds_an_article(articles: Sequence[Article]) -> tuple[float, float]:
    """For all of Summarizer's own work, and for the guard's check of the best hypothesis alone."""
    method = Rewording(articles)
    summarizer = Summarizer(method, SummarySettings(), "rewording", "0")
    is_english("loads the dictionary")
    start = time.process_time()
    summarizer.summarize(articles)
    middle = time.process_time()
    for article, draft in zip(articles, method.draft(articles), strict=True):
        Evidence(source_of(article)).unsupported(split_sentences(draft.candidates[0])[0])
    return 1000 * (middle - start) / len(articles), 1000 * (time.process_time() - middle) / len(articles)


def with_abstracts(path: str) -> list[Article]:
    return [article for article in read_articles([path]) if article.abstract]


def show(label: str, outcomes: Sequence[bool]) -> None:
    print(f"{label:48} {sum(outcomes):5} of {len(outcomes):5}  {sum(outcomes) / max(len(outcomes), 1):7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("catalogue")
    parser.add_argument(
        "--summaries", nargs="*", default=[], help="articles with summaries written by people"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each corruption that got through")
    arguments = parser.parse_args()
    articles = with_abstracts(arguments.catalogue)
    whole, guard = milliseconds_an_article(articles)
    print(f"CPU time an article: {guard:.2f} ms for the guard, {whole:.2f} ms for all of Summarizer's work")

    trials = list(corruption_trials(articles, arguments.seed))
    for kind in CORRUPTIONS:
        show(f"caught, {kind}", [trial.caught for trial in trials if trial.kind == kind])
    show("caught, all", [trial.caught for trial in trials])
    show(
        "alarms, own sentences", alarms((article, split_sentences(article.abstract)) for article in articles)
    )
    for path in arguments.summaries:
        pairs = ((article, article.reference_summaries) for article in with_abstracts(path))
        show(f"alarms, summaries of {path.rpartition('/')[2]}", alarms(pairs))
    for trial in trials:
        if arguments.misses and not trial.caught:
            print(f"missed, {trial.kind}: {trial.sentence}")


if __name__ == "__main__":
    main()
