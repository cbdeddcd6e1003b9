"""The door to every INPUT: list its files, then stream each file's records."""

import json
from collections.abc import Iterator, Sequence

from scibrief.formats.listing import InputFile, expand_inputs
from scibrief.formats.options import ReadOptions
from scibrief.formats.storage import resolve
from scibrief.records import Article, BrokenRecord, Source

__all__ = ["InputFile", "ReadOptions", "expand_inputs", "read_records", "require_readable"]


def read_records(file: InputFile, options: ReadOptions) -> Iterator[Article | BrokenRecord]:
    filesystem, path = resolve(file.uri)
    with filesystem.open_input_stream(path) as stream:
        lines = stream.read().splitlines()
    for number, line in enumerate(lines, 1):
        source = Source(file.name, number)
        try:
            row = json.loads(line)
        except ValueError as error:
            yield BrokenRecord(source=source, reason="broken_json", detail=str(error))
            continue
        yield Article(
            id=row.get("id") or row["paper_id"],
            title=row.get("title") or "",
            abstract=" ".join(row["source"]) if "paper_id" in row else row.get("abstract") or "",
            doi=row.get("doi"),
            reference_summaries=(row["summary"],) if "summary" in row else tuple(row.get("target", ())),
            source=source,
        )


def require_readable(files: Sequence[InputFile], options: ReadOptions) -> None:
    next(read_records(files[0], options))
