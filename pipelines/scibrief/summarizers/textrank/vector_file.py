"""Word vectors from a GloVe file, or from a word2vec file as text or binary. Any may be gzipped.

gensim's loader reads a GloVe file twice, fails on the published words that hold a space, and names no line.
"""

import codecs
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from typing import Any

import numpy as np

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.storage import resolve

# The published files are ordered by frequency, so the rest are rare words.
MAX_WORDS = 500_000
MAX_WIDTH = 4096
_MAX_LINE_BYTES = 2**18
_MAX_WORD_BYTES = 2**12
_HEADER = re.compile(rb"\s*\d{1,12}[ \t]+(\d{1,9})\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMBERS_END_THE_LINE = re.compile(rb"[^\n]*[ \t][-+.\deE]*\d[ \t\r]*(?:\n|$)")

Entry = tuple[bytes, np.ndarray]


class VectorFile:
    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._filesystem, self._path = resolve(uri)
        if not self._filesystem.get_file_info(self._path).is_file:
            raise UsageError(f"{uri}: no such file of word vectors")

    def fingerprint(self) -> str:
        with self._open(compressed=True) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def most_bytes(self) -> int:
        """Of the vectors in memory. It reads the first of them, so a wrong file fails here."""
        [vector] = self.read(words=1).values()
        return MAX_WORDS * vector.nbytes

    def read(self, words: int = MAX_WORDS) -> dict[str, np.ndarray]:
        vectors: dict[str, np.ndarray] = {}
        with self._open() as stream:
            for word, vector in islice(_entries(stream), words):
                # word2vec cuts long words, even within a character.
                vectors.setdefault(word.decode(errors="replace"), vector)
        if not vectors:
            raise ScibriefError(f"{self._uri}: holds no word vectors")
        return vectors

    @contextmanager
    def _open(self, compressed: bool = False) -> Iterator[Any]:
        try:
            with self._filesystem.open_input_stream(self._path, compression=None) as stored:
                stream = io.BufferedReader(stored, _MAX_LINE_BYTES)
                if not compressed and stream.peek(2).startswith(b"\x1f\x8b"):
                    stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), _MAX_LINE_BYTES)
                yield stream
        except _Malformed as error:
            raise ScibriefError(f"{self._uri}, {error}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise ScibriefError(f"{self._uri}: cannot be read: {error}") from None


class _Malformed(Exception):
    """The place in the file, and the cause."""


def _entries(stream: Any) -> Iterator[Entry]:
    if stream.peek(3).startswith(codecs.BOM_UTF8):
        stream.read(3)
    if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _Malformed("line 1: the file is in UTF-16; save it as UTF-8")
    header = _HEADER.fullmatch(stream.peek(64).partition(b"\n")[0])
    if not header:
        return _text_entries(stream, first_line=1, width=None)
    stream.readline()
    width = _checked_width(int(header[1]), "line 1")
    head = stream.peek(_MAX_LINE_BYTES).lstrip(b"\r\n")
    if _NUMBERS_END_THE_LINE.match(head) and not _CONTROL_BYTE.search(head[:256]):
        return _text_entries(stream, first_line=2, width=width)
    return _binary_entries(stream, width)


def _text_entries(stream: Any, first_line: int, width: int | None) -> Iterator[Entry]:
    for number, line in enumerate(iter(lambda: stream.readline(_MAX_LINE_BYTES), b""), first_line):
        if len(line) == _MAX_LINE_BYTES:
            raise _Malformed(f"line {number}: longer than {_MAX_LINE_BYTES:,} bytes")
        if not line.strip():
            continue
        width = width or _checked_width(len(line.split()) - 1, f"line {number}")
        word, *numbers = line.rsplit(maxsplit=width)
        try:
            with np.errstate(over="ignore"):
                vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if len(vector) != width or not np.isfinite(vector).all():
            raise _Malformed(f"line {number}: expected a word and {width} finite numbers")
        yield word.strip(), vector


def _binary_entries(stream: Any, width: int) -> Iterator[Entry]:
    for number in count(1):
        word = bytearray()
        while (byte := stream.read(1)) not in (b"", b" ") and len(word) < _MAX_WORD_BYTES:
            word += byte
        if not byte and not word.strip():
            return
        values = stream.read(4 * width)
        if byte != b" " or len(values) < 4 * width or not np.isfinite(np.frombuffer(values, "<f4")).all():
            raise _Malformed(f"word {number}: expected a word and {width} finite numbers, in binary")
        yield bytes(word.strip()), np.frombuffer(values, "<f4")


def _checked_width(width: int, place: str) -> int:
    if not 2 <= width <= MAX_WIDTH:
        raise _Malformed(
            f"{place}: expected vectors of 2 to {MAX_WIDTH} numbers, as GloVe or word2vec writes"
        )
    return width
