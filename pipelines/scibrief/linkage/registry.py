"""From a linker's name to a Linker. Only a neural linker makes this import torch."""

import os
from dataclasses import dataclass

from scibrief.errors import UsageError
from scibrief.identity import stable_hash
from scibrief.linkage.base import Linker

_BUILT_IN = ("bm25", "vsm")


@dataclass(frozen=True, slots=True)
class LinkerInfo:
    """What is known of a linker without loading it."""

    name: str
    version: str  # a hash of everything learned, and of the settings
    neural: bool
    memory_bytes: int  # the peak of one process that runs it


def describe_linker(linker: str) -> LinkerInfo:
    """Check the name, and download what is missing."""
    if linker not in _BUILT_IN:
        raise UsageError(f"linker {linker!r} is not a built-in name (bm25, vsm)")
    return LinkerInfo(linker, stable_hash([linker]), False, 2**29)


def load_linker(linker: str | os.PathLike[str] = "default", *, device: str = "auto") -> Linker:
    from scibrief.linkage.lexical import Lexical

    info = describe_linker(os.fspath(linker))
    return Linker(Lexical(info.name), info.name, info.version)
