"""From a linker's name to a Linker. Only a neural linker makes this import torch."""

import os

from scibrief.errors import UsageError
from scibrief.identity import stable_hash
from scibrief.linkage.base import Linker
from scibrief.summarizers.registry import ModelInfo

_BUILT_IN = ("bm25", "vsm")


def describe_linker(linker: str) -> ModelInfo:
    """Check the name, and download what is missing."""
    if linker not in _BUILT_IN:
        raise UsageError(f"linker {linker!r} is not a built-in name (bm25, vsm)")
    return ModelInfo(linker, stable_hash([linker]), False, 2**29)


def load_linker(linker: str | os.PathLike[str] = "default", *, device: str = "auto") -> Linker:
    from scibrief.linkage.lexical import Lexical

    info = describe_linker(os.fspath(linker))
    return Linker(Lexical(info.name), info.name, info.version)
