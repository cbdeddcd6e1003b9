"""Matching references to papers as a join: keys bring the likely pairs together, and each pair is judged."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scibrief.formats.fulltext.records import Work
from scibrief.linkage.citations.titles import Likeness, likeness, title_starts, titles_in, words_of

# Long enough to be rare, and short enough that one slip leaves the other end of the title whole.
_END_LETTERS = 16
# "Editorial" and "Dinosaur evolution" are the titles of many papers.
_DISTINCT_WORDS = 5
_DISTINCT_LETTERS = 24
_MAX_AUTHORS = 30
_BY_DOI = 100


class Candidate(NamedTuple):
    strength: int
    paper: int  # its place in the input
    key: str  # the same for copies of one paper


class Choice(NamedTuple):
    outcome: str  # by_doi, by_title, ambiguous or not_in_input
    paper: int | None = None


def paper_keys(paper: Work) -> set[str]:
    authors = [_name(surname) for surname in paper.surnames[:1]] or [""]
    return {*_doi_keys(paper), *_title_keys(paper.title, authors)}


def reference_keys(reference: Work) -> set[str]:
    """The empty author meets the papers that name none."""
    first = reference.surnames[:1] or [word for word in words_of(reference.printed) if len(word) > 1][:3]
    authors = ["", *map(_name, first)]
    starts = ("".join(words_of(reference.printed[start:])) for start in title_starts(reference.printed))
    return {
        *_doi_keys(reference),
        *_title_keys(reference.title, authors),
        *(
            _start_key(letters, author)
            for letters in starts
            if len(letters) >= _END_LETTERS
            for author in authors
        ),
    }


def strength(reference: Work, paper: Work) -> int:
    """How sure it is that the reference names the paper. Zero unless it is beyond reasonable doubt."""
    if reference.doi and paper.doi:
        cited, own = reference.doi.lower(), paper.doi.lower()
        if cited == own:
            return _BY_DOI
        # A DOI from a PDF may be cut short or run on. Any other is of a preprint, an erratum or a namesake.
        if not (cited.startswith(own) or own.startswith(cited)):
            return 0
    alike = max((likeness(title, paper.title) for title in _titles(reference)), default=Likeness.NONE)
    same_author = _share_an_author(reference, paper)
    years_apart = abs(reference.year - paper.year) if reference.year and paper.year else None
    if not alike or same_author is False:
        return 0
    # A paper is often online a year before its issue.
    years_agree = None if years_apart is None else years_apart <= 1
    is_sure: bool | None
    if alike == Likeness.SAME and _is_distinct(paper.title):
        is_sure = same_author or years_agree is not False
    elif alike == Likeness.SHORTENED:
        is_sure = same_author and years_agree is not False
    else:
        is_sure = (same_author or years_agree) and years_agree is not False
    return alike * 10 + bool(years_agree) + (years_apart == 0) if is_sure else 0


def choose(candidates: Iterable[Candidate]) -> Choice:
    """The one strongest paper. Between equals it is never guessed."""
    ranked = sorted(candidates, key=lambda candidate: (-candidate.strength, candidate.paper))
    if not ranked:
        return Choice("not_in_input")
    best = ranked[0]
    if any(other.strength == best.strength and other.key != best.key for other in ranked):
        return Choice("ambiguous")
    return Choice("by_doi" if best.strength == _BY_DOI else "by_title", best.paper)


def _titles(reference: Work) -> Iterable[str]:
    return [reference.title] if reference.title else titles_in(reference.printed)


def _doi_keys(work: Work) -> list[str]:
    return [f"doi {work.doi.lower()}"] if work.doi else []


def _title_keys(title: str, authors: list[str]) -> Iterator[str]:
    """Any key that many papers could share holds an author too, or the join would pair all with all."""
    letters = "".join(words_of(title))
    if _is_distinct(title):
        yield f"title {letters}"
    for author in authors if letters else ():
        yield _start_key(letters, author)
        yield f"end {letters[-_END_LETTERS:]} {author}"


def _start_key(letters: str, author: str) -> str:
    return f"start {letters[:_END_LETTERS]} {author}"


def _is_distinct(title: str) -> bool:
    words = words_of(title)
    return len(words) >= _DISTINCT_WORDS or len("".join(words)) >= _DISTINCT_LETTERS


def _share_an_author(reference: Work, paper: Work) -> bool | None:
    """None if either names nobody."""
    theirs = set(map(_name, reference.surnames[:_MAX_AUTHORS])) or set(words_of(reference.printed))
    ours = set(map(_name, paper.surnames[:_MAX_AUTHORS]))
    return bool(theirs & ours) if theirs and ours else None


def _name(surname: str) -> str:
    """The last word, since lists differ on "van der" and on double names."""
    return "".join(words_of(surname)[-1:])
