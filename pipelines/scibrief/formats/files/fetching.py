"""Small files from an object store, fetched ahead of their reader.

Readers open a file several times, and on a store each time costs two round trips.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from scibrief.formats.files.listing import InputFile
from scibrief.formats.storage import resolve

_SMALL_BYTES = 1_000_000
_AHEAD = 16


def fetched_ahead(files: Iterable[InputFile]) -> Iterator[InputFile]:
    """The same files in order, the small remote ones with their bytes."""
    with ThreadPoolExecutor(_AHEAD) as threads:
        waiting: deque[InputFile | Future[InputFile]] = deque()
        for file in files:
            is_wanted = file.uri.startswith("s3://") and file.size <= _SMALL_BYTES
            waiting.append(threads.submit(_fetched, file) if is_wanted else file)
            if len(waiting) > _AHEAD:
                yield _arrived(waiting.popleft())
        yield from map(_arrived, waiting)


def _arrived(file: InputFile | Future[InputFile]) -> InputFile:
    return file.result() if isinstance(file, Future) else file


def _fetched(file: InputFile) -> InputFile:
    filesystem, path = resolve(file.uri)
    try:
        with filesystem.open_input_file(path) as stored:
            # It may have been replaced since it was listed.
            return replace(file, fetched=stored.read()) if stored.size() <= _SMALL_BYTES else file
    except OSError:
        return file  # Its reader meets the same error, and reports it.
