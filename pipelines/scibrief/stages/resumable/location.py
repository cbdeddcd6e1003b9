"""A file or folder on any of pyarrow's file systems."""

import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType

from scibrief.errors import ScibriefError
from scibrief.formats.storage import resolve


@dataclass(frozen=True, slots=True)
class Location:
    filesystem: FileSystem
    path: str
    shown: str  # as the user would write it

    @classmethod
    def of(cls, uri: str) -> Self:
        filesystem, path = resolve(uri)
        return cls(filesystem, path.rstrip("/") or "/", uri.rstrip("/") or "/")

    def __str__(self) -> str:
        return self.shown

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}", f"{self.shown}/{name}")

    def sibling(self, name: str) -> "Location":
        return Location(
            self.filesystem,
            self.path.removesuffix(self.name) + name,
            self.shown.removesuffix(self.name) + name,
        )

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_local(self) -> bool:
        return bool(self.filesystem.type_name == "local")

    def info(self) -> FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    def names(self) -> list[str]:
        """What the folder holds, sorted; nothing if it does not exist."""
        entries = self.filesystem.get_file_info(FileSelector(self.path, allow_not_found=True))
        return sorted(entry.base_name for entry in entries)

    def make_folder(self) -> None:
        self.filesystem.create_dir(self.path)

    def read(self) -> bytes | None:
        try:
            with self.filesystem.open_input_stream(self.path, compression=None) as file:
                return bytes(file.read())
        except FileNotFoundError:
            return None

    def open_for_writing(self) -> Any:
        """For a draft too large to hold in memory, which is moved into place afterwards."""
        return self.filesystem.open_output_stream(self.path, compression=None, buffer_size=2**20)

    def write(self, content: bytes) -> None:
        """All or nothing, whenever the process dies."""
        # An object store shows an object only once it is complete; a disk needs a rename for that.
        staging = self.sibling(f".{self.name}.{secrets.token_hex(4)}.tmp") if self.is_local else self
        with self.filesystem.open_output_stream(staging.path, compression=None) as file:
            file.write(content)
        if staging is not self:
            staging.move_to(self)

    def move_to(self, target: "Location") -> None:
        if self.is_local:
            # Without this, a power cut can leave the new name on an empty file.
            with open(self.path, "rb") as file:  # noqa: PTH123
                os.fsync(file.fileno())
        self.filesystem.move(self.path, target.path)

    def delete(self) -> None:
        kind = self.info().type
        with suppress(FileNotFoundError):
            if kind == FileType.Directory:
                self.filesystem.delete_dir(self.path)
            elif kind == FileType.File:
                self.filesystem.delete_file(self.path)

    def read_document(self, format_version: int) -> dict[str, Any] | None:
        """A JSON object written by `write_document`, or None if there is no such file."""
        if (content := self.read()) is None:
            return None
        try:
            document = json.loads(content)
            newer = document["format_version"] > format_version
        except (ValueError, KeyError, TypeError):
            raise ScibriefError(f"{self} is damaged, or was not written by scibrief: move it away") from None
        if newer:
            raise ScibriefError(
                f"{self} has format version {document['format_version']}, and this scibrief "
                f"reads up to {format_version}: upgrade scibrief"
            )
        return dict(document)

    def write_document(self, document: Mapping[str, Any], format_version: int) -> None:
        text = json.dumps({"format_version": format_version, **document}, indent=2, ensure_ascii=False)
        self.write(f"{text}\n".encode(errors="backslashreplace"))
