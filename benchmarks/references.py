"""Precision and recall of resolving references by title, with their DOIs hidden.

    python -m benchmarks.references FULL_TEXT... [--distractors CATALOGUE...]

The cited papers are seldom at hand, so each reference with a DOI and a title stands in for the paper that
it names. A seeded third of them is left out of the input, and any match of those is an error. References
without a DOI, and the catalogues' articles, are further papers to be misled by. Since a reference as
tagged equals its stand-in, the other rows retype it, or put a near namesake in the paper's place.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from benchmarks.corpus import read_articles

from scibrief.formats.fulltext.reading import read_full_texts
from scibrief.formats.fulltext.records import FullText, Work
from scibrief.formats.inputs import ReadOptions, expand_inputs
from scibrief.linkage.citations.matching import Candidate, choose, paper_keys, reference_keys, strength

SEEDS = range(10)
Change = Callable[[Work, random.Random], Work]


def unchanged(work: Work, noise: random.Random) -> Work:
    return work


def title_only(work: Work, noise: random.Random) -> Work:
    return Work(title=work.title)


def printed(work: Work, noise: random.Random) -> Work:
    authors = ", ".join(f"{name} A." for name in work.surnames[:3])
    styles = [
        f"{authors} ({work.year}). {work.title}. J. Example 12, 34-56.",
        f"{authors}: {work.title}. J Example {work.year};12:34.",
        f"{authors}, “{work.title},” J. Example, vol. 12, {work.year}.",
        f"{authors}, {work.title}, J. Example, 12, ({work.year})",
    ]
    return Work(printed=noise.choice(styles))


def retyped(work: Work, noise: random.Random) -> Work:
    """One of the things that people and PDF extraction do to a title."""
    title = work.title
    at = noise.choice([found.start() for found in re.finditer(r"\w", title)])
    forms = [
        title.upper(),
        re.sub(r"[^\w\s]", " ", title),
        f"{title[:at]}- {title[at:]}",
        title[:at] + title[at + 1 :],
        title.partition(":")[0],
        re.sub(r"\b(?:[Tt]he|[Aa]n?) ", "", title, count=1),
        f"{title}. In Proceedings",
    ]
    return replace(work, title=noise.choice(forms), year=work.year and work.year + noise.choice([0, 0, 1]))


def namesake(work: Work, noise: random.Random) -> Work:
    """Another paper, which is mostly by the same people in the same year."""
    words = work.title.split()
    at = noise.choice([place for place, word in enumerate(words) if len(word) > 3] or [0])
    titles = [
        " ".join([*words[:at], "murine", *words[at + 1 :]]),
        f"{work.title}. Part II",
        f"Erratum: {work.title}",
    ]
    others = [replace(work, title=title) for title in titles] + [replace(work, surnames=("Reviewer",))]
    return replace(noise.choice(others), doi=f"{work.doi}.other")


def trial(
    cited: list[Work], others: list[Work], change: Change, decoys: bool, seed: int
) -> tuple[int, int, int]:
    """The numbers of right matches, of all matches, and of references whose paper is in the input."""
    noise = random.Random(seed)
    present = noise.sample(cited, len(cited) * 2 // 3)
    papers = [*present, *others, *(namesake(work, noise) for work in cited if decoys)]
    by_key = defaultdict(list)
    for place, paper in enumerate(papers):
        for key in paper_keys(paper):
            by_key[key].append(place)
    right = matched = 0
    for work in cited:
        reference = change(replace(work, doi=None), noise)
        places = {place for key in reference_keys(reference) for place in by_key[key]}
        candidates = [Candidate(strength(reference, papers[place]), place, str(place)) for place in places]
        if (found := choose(one for one in candidates if one.strength).paper) is not None:
            matched += 1
            right += papers[found].doi == work.doi
    return right, matched, len(present)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("full_texts", nargs="+")
    parser.add_argument("--distractors", nargs="*", default=[])
    arguments = parser.parse_args()
    texts = [
        text for file in expand_inputs(arguments.full_texts) for text in read_full_texts(file, ReadOptions())
    ]
    works = [one.work for text in texts if isinstance(text, FullText) for one in text.references]
    cited = list({work.doi.lower(): work for work in works if work.doi and work.title}.values())
    others = [work for work in works if work.title and not work.doi]
    others += [
        Work(doi=article.doi, title=article.title, year=article.year)
        for article in read_articles(arguments.distractors)
    ]
    untitled = sum(bool(work.doi and not work.title) for work in works)
    print(f"{len(cited)} references with a DOI and a title, and {untitled} with a DOI only")
    print(f"{len(others):,} distractors")
    print("| References | Precision | Recall |\n| --- | --- | --- |")
    for name, change, decoys in [
        ("As tagged", unchanged, False),
        ("The same, beside a near namesake of every paper", unchanged, True),
        ("Title alone, without authors or year", title_only, False),
        ("One printed string, in four styles", printed, False),
        ("The same, beside the namesakes", printed, True),
        ("Retyped", retyped, False),
        ("The same, beside the namesakes", retyped, True),
    ]:
        trials = [trial(cited, others, change, decoys, seed) for seed in SEEDS]
        right, matched, present = map(sum, zip(*trials, strict=True))
        print(f"| {name} | {right / max(matched, 1):.3f} | {right / present:.3f} |")


if __name__ == "__main__":
    main()
