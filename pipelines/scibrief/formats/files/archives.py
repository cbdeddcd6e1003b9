"""The files within zip and tar archives. Nothing is unpacked under a name that the archive chooses."""

import io
import lzma
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import IO, Any

from scibrief.formats.files.content import Allowance, Content, Opener
from scibrief.formats.files.listing import holds_no_records, natural_order
from scibrief.formats.problems import MAX_ARCHIVE_DEPTH, Unreadable

_TAR_MAGIC = re.compile(rb"(?s).{257}ustar(?:\x0000|  \x00)")
_EMPTY_ZIP = b"PK\x05\x06"
_WORKBOOK_PART = "xl/workbook.xml"
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
_IN_MEMORY_BYTES = 32_000_000
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)

# A file that cannot be opened comes as its name and the cause.
Member = Content | tuple[str, Unreadable]


def is_zip(content: Content) -> bool:
    return content.head.startswith((b"PK\x03\x04", _EMPTY_ZIP))


def is_archive(content: Content) -> bool:
    return is_zip(content) or bool(_TAR_MAGIC.match(content.head))


def unpacked(content: Content, depth: int = 0) -> Iterator[Member]:
    """The file itself, or if it is an archive the files in it. Each is open until the next is asked for."""
    try:
        with readable(), ExitStack() as stack:
            if is_zip(content) and not (folder := stack.enter_context(zip_folder(content))).is_document():
                members = folder.members()
            elif _TAR_MAGIC.match(content.head):
                members = _tar_members(content)
            else:
                yield content
                return
            if depth == MAX_ARCHIVE_DEPTH:
                raise Unreadable("nested_too_deep", f"archives lie more than {MAX_ARCHIVE_DEPTH} deep")
            member = None
            for member in members:
                yield from unpacked(member, depth + 1) if isinstance(member, Content) else [member]
            if member is None:
                raise _nothing_to_read()
    except Unreadable as problem:
        yield content.file.name, problem


@contextmanager
def readable() -> Iterator[None]:
    """Turns the system's complaints about a file into ours."""
    try:
        yield
    except OSError as error:
        raise Unreadable("unreadable_file", f"the file cannot be read ({error})") from None
    except UnicodeError as error:
        raise Unreadable(
            "unknown_encoding", f"the text cannot be decoded ({error}); see --encoding"
        ) from None


@contextmanager
def zip_folder(content: Content) -> Iterator["ZipFolder"]:
    if content.head.startswith(_EMPTY_ZIP):
        raise _nothing_to_read()
    with content.seekable() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (*_ZIP_DAMAGE, OSError) as error:
            raise Unreadable("damaged_file", f"the zip data is cut off or corrupt ({error})") from None
        with archive:
            yield ZipFolder(archive, content)


class ZipFolder:
    def __init__(self, archive: zipfile.ZipFile, content: Content) -> None:
        self._archive, self._content = archive, content
        content.allowance = content.allowance or Allowance(content.file.size)

    def names(self) -> list[str]:
        return self._archive.namelist()

    def is_workbook(self) -> bool:
        return _WORKBOOK_PART in self.names()

    def is_document(self) -> bool:
        """A workbook or another office file, which is a zip archive only technically."""
        return self.is_workbook() or not _OFFICE_PARTS.isdisjoint(self.names())

    def members(self) -> Iterator[Member]:
        entries = sorted(self._archive.infolist(), key=lambda entry: natural_order(entry.filename))
        for number, entry in enumerate(entries):
            if not entry.filename.endswith("/") and _is_wanted(entry.filename):
                yield self._member(entry, number)

    def content(self, name: str) -> Content:
        if name not in self.names():
            raise Unreadable("damaged_file", f"the workbook lacks its part {name!r}")
        part = self._member(self._archive.getinfo(name), 0)
        if not isinstance(part, Content):
            raise part[1]
        return replace(part, options=part.options.model_copy(update={"encoding": None}))

    def _member(self, entry: zipfile.ZipInfo, number: int) -> Member:
        @contextmanager
        def opened() -> Iterator[IO[bytes]]:
            if entry.flag_bits & 1:
                raise Unreadable("unreadable_file", "the file is locked with a password")
            # zipfile would expand a block of any other kind whole, however large it becomes.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unreadable("unsupported_format", "the file is packed with a method other than deflate")
            try:
                with self._archive.open(entry) as stream:
                    yield stream
            except _ZIP_DAMAGE as error:
                raise Unreadable("damaged_file", f"the zip data is cut off or corrupt ({error})") from None

        return _member(self._content, entry.filename, number, (entry.file_size, entry.compress_size), opened)


def _tar_members(content: Content) -> Iterator[Member]:
    """In one pass and in the archive's order, since a gzipped tar cannot be entered midway."""
    content.allowance = content.allowance or Allowance(content.file.size)
    stream: Any = _ChunkStream(content.chunks())
    try:
        with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
            for number, entry in enumerate(iter(archive.next, None)):
                archive.members.clear()  # type: ignore[attr-defined]  # It would remember millions.
                if not entry.isfile() or not _is_wanted(entry.name):
                    continue
                with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
                    member = _member(content, entry.name, number, (entry.size, entry.size), _rewinding(copy))
                    if isinstance(member, Content):
                        shutil.copyfileobj(archive.extractfile(entry) or io.BytesIO(), copy)
                    yield member
            # tarfile takes a broken or missing header for the end. The true end is a block of zeros more.
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("no end mark after the last file")
        while stream.read(1 << 20):
            pass  # gzip has its checksum at the very end.
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise Unreadable("damaged_file", f"the tar data is cut off or corrupt ({error})") from None


def _nothing_to_read() -> Unreadable:
    return Unreadable("empty_file", "the archive holds no file to read")


def _is_wanted(path: str) -> bool:
    """Packages of articles come with their PDFs, which would each count as a failure."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    return not (any(map(holds_no_records, parts)) or path.lower().endswith(".pdf"))


def _member(archive: Content, path: str, number: int, sizes: tuple[int, int], opener: Opener) -> Member:
    assert archive.allowance is not None
    size, packed_size = sizes
    name = f"{archive.file.name}/{posixpath.normpath(path).lstrip('/')}"
    try:
        Allowance(packed_size).spend(size)
        archive.allowance.spend(size)
    except Unreadable as problem:
        return name, problem
    file = replace(archive.file, uri=f"{archive.file.uri}/{number}", name=name, size=size)
    return Content(file, archive.options, opener, archive.allowance)


def _rewinding(copy: IO[bytes]) -> Opener:
    return lambda: nullcontext(_View(copy))


class _View(io.RawIOBase):
    """A place of its own in a shared file, since a reader may have two streams going at once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._place = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._place)
        self._place = self._file.seek(offset, whence)
        return self._place

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._place)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)


class _ChunkStream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self._current.read(size)):
            self._current = io.BytesIO(next(self._chunks, b""))
            data = self._current.read(size)
        return data
