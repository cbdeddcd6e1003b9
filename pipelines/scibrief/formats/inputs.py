"""The door to every INPUT: list its files, then stream each file's records."""

from collections.abc import Iterator, Sequence

from scibrief.errors import ScibriefError
from scibrief.formats.detection import find_reader
from scibrief.formats.fields.rows import to_broken
from scibrief.formats.files.content import Content
from scibrief.formats.files.listing import InputFile, expand_inputs
from scibrief.formats.options import ReadOptions
from scibrief.formats.problems import Unreadable
from scibrief.records import Article, BrokenRecord, Source

__all__ = ["InputFile", "ReadOptions", "expand_inputs", "read_records", "require_readable"]


def read_records(file: InputFile, options: ReadOptions) -> Iterator[Article | BrokenRecord]:
    """One record for each in the file. If it cannot be read to its end, a last broken one says why."""
    last = None
    try:
        for last in _read(file, options):
            yield last
    except Unreadable as problem:
        position = last.source.position + 1 if last and last.source else 1
        if last is not None:
            problem = Unreadable(problem.reason, f"{problem.detail}; the rest of {file.name} was not read")
        yield to_broken(problem, Source(file.name, position))


def require_readable(files: Sequence[InputFile], options: ReadOptions) -> None:
    """Raises if no file has a record to give, so that a job with nothing to do never starts."""
    problems = []
    for file in files:
        try:
            if next(_read(file, options), None) is not None:
                return
            problems.append(f"{file.name}: holds no records")
        except Unreadable as problem:
            problems.append(f"{file.name}: {to_broken(problem, Source(file.name, 1)).detail}")
    others = f"\nNone of the other {len(problems) - 1} files can be read either." if len(problems) > 1 else ""
    raise ScibriefError(problems[0] + others)


def _read(file: InputFile, options: ReadOptions) -> Iterator[Article | BrokenRecord]:
    content = Content(file, options)
    try:
        yield from find_reader(content).read(content)
    except OSError as error:
        raise Unreadable("unreadable_file", f"the file cannot be read ({error})") from None
    except UnicodeError as error:
        raise Unreadable(
            "unknown_encoding", f"the text cannot be decoded ({error}); see --encoding"
        ) from None
