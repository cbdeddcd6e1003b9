"""`scibrief study make`: one blind sheet for each judge, and the key."""

import heapq
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all, require_readable
from scibrief.formats.spreadsheets import ITEM, Column, item_code, render_sheet
from scibrief.identity import record_key, split_fraction
from scibrief.metrics.study.scores import CRITERIA, HIGHEST_RATING
from scibrief.metrics.study.square import latin_square
from scibrief.records import Article, BrokenRecord
from scibrief.stages.resumable.location import Location
from scibrief.stages.study.key import FORMAT_VERSION, JUDGE_PREFIX, KEY, Item, Key
from scibrief.stages.study.systems import System, load_system
from scibrief.text.cleaning import tidy
from scibrief.text.sentences import count_words

log = logging.getLogger(__name__)

_SCALE = f"from 0 (worst) to {HIGHEST_RATING} (best)"
_COLUMNS = [
    Column(ITEM, 14),
    Column("title", 28),
    Column("abstract", 75),
    Column("summary", 42),
    *(Column(name, 17, f"{question} Rate {_SCALE}.", HIGHEST_RATING) for name, question in CRITERIA.items()),
]
_INSTRUCTIONS = (
    "Each row of your sheet has an article, and a summary of it for a journal's table of contents.\n"
    f"Read them, and give four ratings, each {_SCALE}:\n\n"
    + "".join(f"  {name}: {question}\n" for name, question in CRITERIA.items())
    + f"\nWork alone. You may sort the rows, but leave the column '{ITEM}' as it is. Save as .xlsx or CSV.\n"
)


class _Entry(NamedTuple):
    article: Article
    summaries: list[str]  # by system


def make_study(
    inputs: Sequence[str],
    sources: Mapping[str, str],
    output: str,
    options: ReadOptions,
    *,
    articles: int,
    seed: int,
    suffix: str,
) -> Key:
    """`sources` says where each system's summaries are. The articles are rounded down to whole batches."""
    if len(sources) < 2 or articles < len(sources):
        raise UsageError("a study needs at least two systems, and at least as many articles as systems")
    try:
        folder = _new_folder(output)
        files = expand_inputs(inputs, output=output)
        require_readable(files, options)
        systems = {name: load_system(source) for name, source in sources.items()}
        entries = _draw(read_all(files, options), systems, articles, seed)
        key = _design(entries, sources, seed)
        folder.make_folder()
        for judge in key.judges:
            rows = [_cells(code, item, entries) for code, item in key.items.items() if item.judge == judge]
            (folder / f"{judge}{suffix}").write(render_sheet(suffix, _COLUMNS, rows))
        (folder / "instructions.txt").write(_INSTRUCTIONS.encode())
        (folder / KEY).write_document(key.model_dump(), FORMAT_VERSION)
    except OSError as error:
        raise ScibriefError(f"cannot make the study in {output}: {error}") from None
    return key


def _new_folder(output: str) -> Location:
    if not output:
        raise UsageError("the output's name is empty")
    folder = Location.of(output)
    if folder.info().is_file or any(not name.startswith(".") for name in folder.names()):
        raise UsageError(f"{folder} is not a new or empty folder, and may hold judges' work: choose another")
    return folder


def _draw(
    records: Iterable[Article | BrokenRecord], systems: Mapping[str, System], wanted: int, seed: int
) -> list[_Entry]:
    """A seeded sample of the articles that every system has summarized, whatever their order."""
    left_out: Counter[str] = Counter()

    def eligible() -> Iterator[tuple[str, _Entry]]:
        seen = set()
        for record in records:
            if isinstance(record, BrokenRecord):
                left_out["unreadable"] += 1
            elif not record.abstract:
                left_out["without an abstract"] += 1
            elif (key := record_key(record.id, record.doi)) in seen:
                left_out["repeated"] += 1
            else:
                seen.add(key)
                summaries = {name: tidy(system(record)) for name, system in systems.items()}
                left_out.update(
                    f"without a summary by {name}" for name, text in summaries.items() if not text
                )
                if all(summaries.values()):
                    yield key, _Entry(record, list(summaries.values()))

    # The prefix keeps this draw apart from the one that splits the data.
    drawn = heapq.nsmallest(wanted, eligible(), key=lambda pair: split_fraction(f"study of {pair[0]}", seed))
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    if len(drawn) < len(systems):
        raise ScibriefError(
            f"{len(systems)} systems need as many articles that all have summarized, and there are "
            f"{len(drawn)}{reasons and f' (left out: {reasons})'}"
        )
    if reasons:
        log.warning("records left out of the draw: %s", reasons)
    if (count := len(drawn) - len(drawn) % len(systems)) < wanted:
        log.warning(
            "the study has %d articles, not %d: they must fill %d equal batches", count, wanted, len(systems)
        )
    return [entry for _, entry in drawn[:count]]


def _design(entries: Sequence[_Entry], sources: Mapping[str, str], seed: int) -> Key:
    names = list(sources)
    sheets = latin_square([list(map(count_words, entry.summaries)) for entry in entries], seed)
    judges = [f"{JUDGE_PREFIX}{number}" for number in range(1, len(names) + 1)]
    items = {}
    for judge, sheet in zip(judges, sheets, strict=True):
        for row, (place, system) in enumerate(sheet, 2):
            article, summary = entries[place].article, entries[place].summaries[system]
            code = item_code([seed, judge, row, article.id, summary])
            items[code] = Item(judge=judge, row=row, system=names[system], article=place, summary=summary)
    ids = [entry.article.id for entry in entries]
    return Key(seed=seed, systems=dict(sources), judges=judges, articles=ids, items=items)


def _cells(code: str, item: Item, entries: Sequence[_Entry]) -> dict[str, str]:
    article = entries[item.article].article
    return {ITEM: code, "title": article.title, "abstract": article.abstract, "summary": item.summary}
