"""`scibrief study score`: the filled sheets, checked against the key and scored."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from scibrief.errors import ScibriefError
from scibrief.formats.inputs import InputFile, expand_inputs
from scibrief.formats.spreadsheets import SheetRow, read_sheet
from scibrief.metrics.study.scores import CRITERIA, HIGHEST_RATING, Rating, Scores, score_ratings
from scibrief.stages.resumable.location import Location
from scibrief.stages.study.key import JUDGE_PREFIX, Key, read_key

FORMAT_VERSION = 1
SCORES = "scores.json"

# No rating has a thousands separator, so a comma is a decimal one.
_NUMBER = re.compile(r"'?([+-]?(?:[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)(?:[Ee][+-]?[0-9]++)?)")


class Scored(NamedTuple):
    scores: Scores | None  # None if there is no valid rating
    problems: list[str]


def score_study(study: str, sheets: Sequence[str] = ()) -> Scored:
    """Writes the scores of the valid ratings. Without `sheets`, those in the study's folder are read."""
    try:
        folder = Location.of(study)
        key = read_key(folder)
        own = [str(folder / name) for name in folder.names() if name.lower().startswith(JUDGE_PREFIX)]
        problems: list[str] = []
        rows = _rows_by_item(expand_inputs(sheets or own), key, problems)
        ratings = list(_ratings(rows, key, problems))
        if not ratings:
            return Scored(None, problems)
        scores = score_ratings(ratings, list(key.systems), key.judges)
        listed = [rating._asdict() | {"article": key.articles[rating.article]} for rating in ratings]
        document = {**asdict(scores), "problems": problems, "ratings": listed}
        (folder / SCORES).write_document(document, FORMAT_VERSION)
    except OSError as error:
        raise ScibriefError(f"{study}: {error}") from None
    return Scored(scores, problems)


def _rows_by_item(files: Sequence[InputFile], key: Key, problems: list[str]) -> dict[str, list[SheetRow]]:
    """An item can have several rows, as when the blank workbook lies beside the CSV saved from it."""
    rows = defaultdict(list)
    for file in files:
        # Other rows, such as a judge's own averages, do no harm: an item that is lost is named later.
        known = [
            row
            for row in read_sheet(file, list(CRITERIA), needs_text=False)
            if row.problem or row.item in key.items
        ]
        if not known:
            problems.append(f"{file.name}: none of its items belongs to this study")
        for row in known:
            if row.problem:
                problems.append(f"{row.place}: {row.problem}")
            else:
                rows[row.item].append(row)
    return rows


def _ratings(rows: Mapping[str, list[SheetRow]], key: Key, problems: list[str]) -> Iterator[Rating]:
    for judge in key.judges:
        items = {code: item for code, item in key.items.items() if item.judge == judge}
        filled = {
            row.file for code in items for row in rows.get(code, ()) if any(map(row.cells.get, CRITERIA))
        }
        if not filled:
            problems.append(f"{judge}: no sheet has any of this judge's ratings")
            continue
        for code, item in items.items():
            if not (found := [row for row in rows.get(code, ()) if row.file in filled]):
                problems.append(f"{', '.join(sorted(filled))}: item {code} is gone; it was in row {item.row}")
                continue
            for criterion in CRITERIA:
                if isinstance(value := _rating(found, criterion), str):
                    problems.append(value)
                else:
                    yield Rating(judge, item.system, item.article, criterion, value)


def _rating(rows: Sequence[SheetRow], criterion: str) -> float | str:
    """The rating, or what is wrong with it."""
    values = {}
    for row in rows:
        if cell := row.cells[criterion]:
            number = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace(" ", ""))
            value = float(number[1].replace(",", ".")) if number else None
            if value is None or not 0 <= value <= HIGHEST_RATING:
                return f"{row.place}: {criterion} is {cell[:40]!r}, not a number from 0 to {HIGHEST_RATING}"
            values[value] = row.place
    if not values:
        return f"{rows[0].place}: {criterion} is missing"
    if len(values) > 1:
        return f"{'; '.join(values.values())}: these give one summary different ratings for {criterion}"
    return next(iter(values))
