"""`scibrief review make`: the worst blurbs of an output, beside their articles."""

import heapq
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import PurePosixPath
from typing import NamedTuple

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.files.fetching import fetched_ahead
from scibrief.formats.inputs import InputFile, ReadOptions, expand_inputs, read_records, require_readable
from scibrief.formats.spreadsheets import ITEM, SUFFIXES, render_sheet
from scibrief.identity import input_hash
from scibrief.records import Article, Blurb
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.review.doubts import doubts_of, explain, rank_of
from scibrief.stages.review.sheet import BLURB, COLUMNS, REJECTED, Shown, existing_output, review_key
from scibrief.stages.summarize.edits import EDIT_OUTDATED, Edits
from scibrief.stages.summarize.output import Output
from scibrief.stages.summarize.report import FORMAT_VERSION

log = logging.getLogger(__name__)


class Made(NamedTuple):
    rows: int
    candidates: int  # the blurbs that a sheet without a limit would hold


def make_sheet(
    blurbs: str, inputs: Sequence[str], sheet: str, options: ReadOptions, *, limit: int, everything: bool
) -> Made:
    """`inputs` has the articles to review. By default these are all, and are sought where they came from."""
    suffix = PurePosixPath(sheet).suffix.lower()
    if suffix not in SUFFIXES:
        raise UsageError(f"sheet {sheet!r}: name an .xlsx or a .csv file")
    try:
        output, file = existing_output(blurbs), Location.of(sheet)
        if file.exists():
            raise UsageError(f"{file} exists, and may hold an editor's work: choose another name")
        with exclusive(output.lock, str(output)):
            files = expand_inputs(inputs)
            worst, candidates = _worst(_within(output, files, options), limit, everything)
            if not worst:
                return Made(0, 0)
            articles = _articles_of(worst, files or _origins(output, worst), options)
            shown = [(blurb, _shown(blurb, articles[blurb.input_hash])) for blurb in _found(worst, articles)]
            edits, key = Edits(output.edits.read()), review_key(output)
            content = render_sheet(suffix, COLUMNS, (_cells(*pair, edits) for pair in shown))
            # First, so that there is never a sheet that cannot be applied.
            key.write({row.item: row for row in [*key.read(), *(row for _, row in shown)]}.values())
            file.sibling("").make_folder()
            file.write(content)
    except OSError as error:
        raise ScibriefError(f"cannot make {sheet} from {blurbs}: {error}") from None
    return Made(len(shown), candidates)


def _within(output: Output, files: Sequence[InputFile], options: ReadOptions) -> Iterator[Blurb]:
    """The blurbs that have an article, and one of those in `files` if there are any."""
    if files:
        require_readable(files, options)
    given = {input_hash(article) for article in _articles(files, options)}
    unreadable = others = found = 0
    for blurb in output.blurbs():
        if not blurb.input_hash:
            unreadable += 1
        elif files and blurb.input_hash not in given:
            others += 1
        else:
            found += 1
            yield blurb
    if others and not found:
        raise ScibriefError(f"{files[0].name} has none of the articles that {output} was made from")
    if others:
        log.info("Passed over %d blurbs whose articles are not in the input, or have changed.", others)
    if unreadable:
        log.warning("records that could not be read, and have no article to show: %d", unreadable)


def _worst(blurbs: Iterable[Blurb], limit: int, everything: bool) -> tuple[list[Blurb], int]:
    """Also gives the number that there would be without a limit."""
    counter = count()
    wanted = (blurb for blurb in blurbs if everything or doubts_of(blurb))
    worst = heapq.nsmallest(limit, (blurb for blurb, _ in zip(wanted, counter, strict=False)), key=rank_of)
    return worst, next(counter)


def _articles(files: Sequence[InputFile], options: ReadOptions) -> Iterator[Article]:
    return (
        one
        for file in fetched_ahead(files)
        for one in read_records(file, options)
        if isinstance(one, Article)
    )


def _origins(output: Output, blurbs: Sequence[Blurb]) -> list[InputFile]:
    """The last run's inputs, then the files of blurbs that it kept from earlier runs."""
    inputs = (output.report.read_document(FORMAT_VERSION) or {}).get("inputs", [])
    files: dict[str, InputFile] = {}
    for name in dict.fromkeys([*inputs, *(blurb.source.file for blurb in blurbs if blurb.source)]):
        with suppress(UsageError):  # it has moved, or is a file within an archive
            files |= {file.uri: file for file in expand_inputs([name])}
    return list(files.values())


def _articles_of(
    blurbs: Sequence[Blurb], files: Sequence[InputFile], options: ReadOptions
) -> dict[str, Article]:
    """By the hash of their text, so that each is what the model read."""
    wanted, articles = {blurb.input_hash for blurb in blurbs}, {}
    for article in _articles(files, options):
        if (text_hash := input_hash(article)) in wanted:
            articles[text_hash] = article
            if len(articles) == len(wanted):
                break
    return articles


def _found(blurbs: Sequence[Blurb], articles: dict[str, Article]) -> list[Blurb]:
    if lost := [blurb for blurb in blurbs if blurb.input_hash not in articles]:
        problem = (
            f"the articles of {len(lost):,} of {len(blurbs):,} blurbs were not found, such as "
            f"{lost[0].id[:100]!r} from {lost[0].source}. Name the catalogue after OUT, with the reading "
            "options that it was summarized with. If it has changed, run `summarize --update` first"
        )
        if len(lost) == len(blurbs):
            raise ScibriefError(problem)
        log.warning(problem)
    return [blurb for blurb in blurbs if blurb.input_hash in articles]


def _shown(blurb: Blurb, article: Article) -> Shown:
    return Shown(
        id=blurb.id,
        doi=blurb.doi,
        title=article.title,
        abstract=article.abstract,
        spans=tuple(article.spans),
        input_hash=blurb.input_hash,
        summary=blurb.summary,
        rejected=explain(blurb).rejected,
    )


def _cells(blurb: Blurb, shown: Shown, edits: Edits) -> dict[str, str]:
    reason = explain(blurb).reason
    if EDIT_OUTDATED in blurb.flags and (earlier := edits.of_article(blurb.id, blurb.doi)):
        reason += f" The editor wrote: {earlier[-1].summary}"
    return {
        ITEM: shown.item,
        "article": blurb.doi or blurb.id,
        "title": shown.title,
        "abstract": shown.abstract,
        "reason": reason,
        REJECTED: shown.rejected,
        BLURB: shown.summary,
    }
