"""The door to every INPUT: list its files, then stream each file's records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from scibrief.errors import ScibriefError
from scibrief.formats.detection import find_reader
from scibrief.formats.fields.rows import to_broken
from scibrief.formats.files.archives import readable, unpacked
from scibrief.formats.files.content import Content
from scibrief.formats.files.fetching import fetched_ahead
from scibrief.formats.files.listing import InputFile, expand_inputs
from scibrief.formats.options import ReadOptions
from scibrief.formats.problems import Unreadable
from scibrief.formats.revisions import Revisions, Superseded, find_revisions, scan
from scibrief.records import Article, BrokenRecord, Source

__all__ = [
    "InputFile",
    "ReadOptions",
    "expand_inputs",
    "read_all",
    "read_contents",
    "read_records",
    "require_readable",
]

_Record = TypeVar("_Record")


class _Refusal(NamedTuple):
    """Stands for a file that gave no record at all."""

    record: BrokenRecord


def read_all(
    files: Sequence[InputFile], options: ReadOptions, revisions: Revisions | None = None
) -> Iterator[Article | BrokenRecord]:
    """The records of all the files in order, after PubMed's revisions and deletions."""
    revisions = revisions or find_revisions(files, options)
    for file in fetched_ahead(files):
        yield from read_records(file, options, revisions.superseded_in(file))


def read_records(
    file: InputFile, options: ReadOptions, superseded: Superseded | None = None
) -> Iterator[Article | BrokenRecord]:
    """One record for each in the file. If it cannot be read to its end, a last broken one says why."""

    def current(content: Content) -> Iterator[Article | BrokenRecord]:
        if not superseded or content.file.uri not in superseded:
            return _read(content)
        left_out = set(superseded[content.file.uri].tolist())
        return (record for place, record in enumerate(_read(content), 1) if place not in left_out)

    return read_contents(file, options, current)


def read_contents(
    file: InputFile, options: ReadOptions, read: Callable[[Content], Iterable[_Record]]
) -> Iterator[_Record | BrokenRecord]:
    """Applies `read` to the file, or to each file in it, and turns what it raises into a broken record."""
    for item in _contents(file, options, read):
        yield item.record if isinstance(item, _Refusal) else item


def require_readable(files: Sequence[InputFile], options: ReadOptions) -> None:
    """Raises if no file has a record to give, so that a job with nothing to do never starts."""
    problems = []
    for file in files:
        refusals = []
        for item in _contents(file, options, _read):
            if not isinstance(item, _Refusal):
                return
            refusals.append(f"{item.record.source.file}: {item.record.detail}")
        if not refusals and scan(file, options):
            return  # An update that only deletes.
        problems += refusals or [f"{file.name}: holds no records"]
    others = f"\nNone of the other {len(problems) - 1} files can be read either." if len(problems) > 1 else ""
    raise ScibriefError(problems[0] + others)


def _contents(
    file: InputFile, options: ReadOptions, read: Callable[[Content], Iterable[_Record]]
) -> Iterator[_Record | BrokenRecord | _Refusal]:
    for content in unpacked(Content(file, options)):
        if not isinstance(content, Content):
            yield _Refusal(to_broken(content[1], Source(content[0], 1)))
            continue
        last, name = None, content.file.name
        try:
            with readable():
                for last in read(content):
                    yield last
        except Unreadable as problem:
            if last is None:
                yield _Refusal(to_broken(problem, Source(name, 1)))
            else:
                source: Source | None = getattr(last, "source", None)
                rest = Unreadable(problem.reason, f"{problem.detail}; the rest of {name} was not read")
                yield to_broken(rest, Source(name, source.position + 1 if source else 1))


def _read(content: Content) -> Iterator[Article | BrokenRecord]:
    reader, record = find_reader(content), None
    for record in reader.read(content):
        yield record
    # Most readers pass over what they do not know, so a wrong --format would lose a file in silence.
    if record is None and content.options.format and not reader.recognises(content):
        raise Unreadable("unsupported_format", f"the file holds nothing of --format {content.options.format}")
