"""The folder of HTML views that `link --html` writes. Only pages of its own are ever replaced."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scibrief.errors import UsageError
from scibrief.formats.inputs import InputFile
from scibrief.formats.storage import absolute_uri
from scibrief.records import Paper
from scibrief.stages.resumable.location import Location

_INDEX = "index.html"
_OWN_NAME = re.compile(r"index\.html|paper-\d{5,}\.html")
_OWN_MARK = b'<div class="brand">scibrief</div>'


class PageFolder:
    def __init__(self, uri: str) -> None:
        self._uri, self._folder = absolute_uri(uri), Location.of(uri)
        self.index = self._folder / _INDEX

    def holds(self, file: InputFile) -> bool:
        """So that the folder can lie within an input."""
        folder, _, name = file.uri.rpartition("/")
        return folder == self._uri and bool(_OWN_NAME.fullmatch(name))

    def refuse_foreign(self) -> None:
        if self._folder.info().is_file:
            raise UsageError(f"--html {self._folder}: is a file; name a folder")
        if _OWN_MARK not in (self.index.read() or _OWN_MARK):
            raise UsageError(f"--html {self._folder}: holds an {_INDEX} that scibrief did not write")

    def write(self, linked: Iterable[tuple[Paper, Mapping[str, Any]]], linker: str) -> None:
        """Each paper comes with its result: its `links` and its `digest`."""
        from scibrief.metrics.paper_view import PaperView, index_page  # It loads matplotlib.

        self._folder.make_folder()
        for name in filter(_OWN_NAME.fullmatch, self._folder.names()):
            (self._folder / name).delete()
        entries = []
        for number, (paper, result) in enumerate(linked, 1):
            view, name = PaperView(paper, result["links"], result["digest"]), f"paper-{number:05}.html"
            (self._folder / name).write(view.page(linker).encode(errors="replace"))
            entries.append(view.entry(name))
        self.index.write(index_page(entries, linker).encode(errors="replace"))
