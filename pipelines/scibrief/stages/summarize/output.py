"""The output of `scibrief summarize`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from scibrief.formats.inputs import InputFile
from scibrief.formats.storage import resolve
from scibrief.records import Blurb
from scibrief.stages.resumable.output import JobOutput
from scibrief.stages.stored_lines import StoredLines
from scibrief.stages.summarize.edits import FORMAT_VERSION, Edit
from scibrief.stages.summarize.files import CSV, JSON_LINES, PARQUET

_FORMATS = {".jsonl": JSON_LINES, ".csv": CSV, ".parquet": PARQUET}


class Output(JobOutput):
    def __init__(self, uri: str) -> None:
        super().__init__(uri, "blurbs", _FORMATS)
        self.edits = StoredLines(self._companion("edits.jsonl"), Edit, FORMAT_VERSION)
        self.review_key = self._companion("review-key.jsonl")

    def without_own_files(self, files: Sequence[InputFile], inputs: Sequence[str]) -> list[InputFile]:
        """The files of a review read like catalogues."""
        own = (self.edits.file.path, self.review_key.path)
        return super().without_own_files([file for file in files if resolve(file.uri)[1] not in own], inputs)

    def blurbs(self) -> Iterator[Blurb]:
        return chain.from_iterable(map(_FORMATS[self.suffix].load, self.files()))
