"""The door to every INPUT of papers."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.catalogues import json_records
from scibrief.formats.files.content import Content
from scibrief.formats.files.listing import InputFile, expand_inputs
from scibrief.formats.options import ReadOptions
from scibrief.formats.papers import clscisumm, paper_json
from scibrief.formats.papers.clscisumm import PaperFolder
from scibrief.formats.papers.fields import broken_paper
from scibrief.formats.problems import Unreadable
from scibrief.records import BrokenRecord, Paper, Source


class PaperSource(Protocol):
    """Where a job gets its papers. Equal files and settings must give equal papers, in the same order."""

    @property
    def files(self) -> Sequence[InputFile]: ...

    @property
    def settings(self) -> Mapping[str, Any]:
        """Whatever else decides the papers, as JSON values."""

    def papers(self) -> Iterator[Paper | BrokenRecord]: ...


class PaperFiles:
    """Paper JSON and CL-SciSumm folders, in the order of their files."""

    def __init__(self, files: Sequence[InputFile], options: ReadOptions | None = None) -> None:
        self._options = options or ReadOptions()
        self._units = _group(files)
        self.files = [
            file for unit in self._units for file in (unit.files if isinstance(unit, PaperFolder) else [unit])
        ]
        self.loose_files = [unit for unit in self._units if not isinstance(unit, PaperFolder)]
        self.settings = {"encoding": self._options.encoding}

    def papers(self) -> Iterator[Paper | BrokenRecord]:
        for unit in self._units:
            if isinstance(unit, PaperFolder):
                yield from clscisumm.read(unit, self._options)
            else:
                yield from _read_file(Content(unit, self._options))


def read_papers(inputs: Sequence[str], options: ReadOptions | None = None) -> Iterator[Paper | BrokenRecord]:
    return PaperFiles(expand_inputs(inputs), options).papers()


def require_papers(source: PaperSource) -> None:
    """Raises if there is no paper to read, so that a job with nothing to do never starts."""
    first = None
    for record in source.papers():
        if isinstance(record, Paper):
            return
        first = first or record
    if first:
        raise ScibriefError(f"{first.source}: {first.detail}. No paper of the input can be read")
    raise ScibriefError(f"{source.files[0].name if source.files else 'the input'}: holds no papers")


def _read_file(content: Content) -> Iterator[Paper | BrokenRecord]:
    position = 0
    try:
        if not content.head_text.strip():
            raise Unreadable("empty_file", "the file is empty")
        if not json_records.recognises(content):
            raise Unreadable(
                "unsupported_format", "the file is not Paper JSON, nor part of a CL-SciSumm paper's folder"
            )
        for record in paper_json.read(content):
            position = record.source.position if record.source else position
            yield record
    except Unreadable as problem:
        yield broken_paper(problem, Source(content.file.name, position + 1))
    except (OSError, UnicodeError) as error:
        unreadable = Unreadable("unreadable_file", f"the file cannot be read ({error})")
        yield broken_paper(unreadable, Source(content.file.name, position + 1))


def _group(files: Sequence[InputFile]) -> list[InputFile | PaperFolder]:
    """Gather each corpus paper's files. What else its folder holds, such as PDFs, is passed over."""
    by_folder: dict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        by_folder[posixpath.dirname(file.uri)].append(file)
    roots = {_up(file.uri, 2) for file in files if _is_reference(file)}
    corpus_splits = {f"{_up(root, 2)}/splits.json" for root in roots}

    def part(reference: InputFile, name: str) -> list[InputFile]:
        if listed := by_folder.get(f"{_up(reference.uri, 2)}/{name}"):
            return listed
        try:  # the user named only the XML file
            return expand_inputs([f"{_up(reference.uri, 2)}/{name}"])
        except UsageError:
            return []

    units: list[InputFile | PaperFolder] = []
    for file in files:
        if _is_reference(file):
            units.append(PaperFolder(file, part(file, "annotation"), part(file, "summary")))
        elif _up(file.uri, 2) not in roots and file.uri not in corpus_splits:
            units.append(file)
    return units


def _is_reference(file: InputFile) -> bool:
    return _up(file.uri, 1).endswith("/Reference_XML") and file.uri.lower().endswith(".xml")


def _up(uri: str, levels: int) -> str:
    return uri.rsplit("/", levels)[0]
