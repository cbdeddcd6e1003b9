"""The folder that an evaluation writes."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scibrief.errors import ScibriefError, UsageError
from scibrief.metrics.blurbs.html import render_report
from scibrief.metrics.blurbs.report import FORMAT_VERSION, Corpus, Report, Run, article_rows
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive


class ReportFolder:
    def __init__(self, uri: str) -> None:
        if not uri:
            raise UsageError("the output's name is empty")
        self._folder = Location.of(uri)
        self.document, self.page = self._folder / "report.json", self._folder / "report.html"
        self.scores = self._folder / "scores.jsonl"
        self.scratch = self._folder / ".evaluate"

    @property
    def log_file(self) -> Path:
        if self._folder.is_local:
            return Path(self._folder.path, "ray.log")
        return Path(tempfile.mkdtemp(prefix="scibrief-"), "ray.log")

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Find out now, rather than after hours of decoding, whether the report may be written here."""
        if self._folder.info().is_file:
            raise UsageError(f"{self._folder} is a file; the output is a folder")
        try:
            self._folder.make_folder()
            with exclusive(self._folder / ".evaluate.lock", str(self._folder)):
                self._refuse_foreign_files()
                yield
        except OSError as error:
            raise ScibriefError(f"cannot write the report to {self._folder}: {error}") from None

    def write(self, report: Report, corpus: Corpus, runs: Sequence[Run]) -> None:
        page = render_report(report, corpus, runs)
        self.write_files(asdict(report), FORMAT_VERSION, page, article_rows(corpus, runs))

    def write_files(
        self, document: Mapping[str, Any], format_version: int, page: str, rows: Iterable[Mapping[str, Any]]
    ) -> None:
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        contents = [(self.scores, "".join(lines)), (self.page, page)]
        # First, since it is what marks the other two as ours to replace.
        self.document.write_document(document, format_version)
        for file, text in contents:
            file.write(text.encode(errors="backslashreplace"))

    def _refuse_foreign_files(self) -> None:
        """An earlier evaluation is replaced; anything else with one of our names is not."""
        if (self.document.read_document(FORMAT_VERSION) or {}).get("task") in ("blurbs", "links"):
            return
        for file in (self.document, self.page, self.scores):
            if file.exists():
                raise UsageError(f"{file} is not from an evaluation: move it, or choose another folder")
