"""One run at a time on an output. A run that was killed never blocks the next."""

import fcntl
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from scibrief.errors import ScibriefError
from scibrief.stages.resumable.location import Location

_RENEW_SECONDS = 5.0
_MISSED_RENEWALS = 4


def exclusive(lock: Location, output: str) -> AbstractContextManager[None]:
    """Hold `lock`, or raise a ScibriefError that says who is writing `output`."""
    holder = f"process {os.getpid()} on {socket.gethostname()}"
    return (_kernel_lock if lock.is_local else _lease)(lock, output, holder)


def _taken(output: str, content: bytes | None) -> ScibriefError:
    holder = (content or b"").decode(errors="replace").partition("\n")[0] or "just starting"
    return ScibriefError(f"another run ({holder}) is writing {output}: wait for it, or stop it")


@contextmanager
def _kernel_lock(lock: Location, output: str, holder: str) -> Iterator[None]:
    path = Path(lock.path)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A run that ended just now may have removed the file between our opening and locking it.
            ours = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            ours = False
        if not ours:
            raise _taken(output, lock.read())
        file.truncate(0)
        print(holder, file=file, flush=True)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


@contextmanager
def _lease(lock: Location, output: str, holder: str) -> Iterator[None]:
    """Object stores have no locks: the holder keeps changing a file, and one that rests is abandoned."""

    def renew() -> bytes:
        content = f"{holder}\n{secrets.token_hex(8)}\n".encode()
        lock.write(content)
        return content

    def expect(content: bytes, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(_RENEW_SECONDS / 5)
            if (found := lock.read()) not in (content, None):
                raise _taken(output, found)

    def keep_renewing() -> None:
        while not released.wait(_RENEW_SECONDS):
            with suppress(OSError):  # the next renewal makes up for it
                renew()

    if (left_behind := lock.read()) is not None:
        expect(left_behind, _MISSED_RENEWALS * _RENEW_SECONDS)
    expect(renew(), _RENEW_SECONDS / 5)  # of two runs that start together, the later writer wins
    released = threading.Event()
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        lock.delete()
