"""The output of `scibrief summarize`."""

from collections.abc import Iterator
from itertools import chain

from scibrief.records import Blurb
from scibrief.stages.resumable.output import JobOutput
from scibrief.stages.summarize.files import CSV, JSON_LINES, PARQUET

_FORMATS = {".jsonl": JSON_LINES, ".csv": CSV, ".parquet": PARQUET}


class Output(JobOutput):
    def __init__(self, uri: str) -> None:
        super().__init__(uri, "blurbs", _FORMATS)

    def blurbs(self) -> Iterator[Blurb]:
        return chain.from_iterable(map(_FORMATS[self.suffix].load, self.files()))
