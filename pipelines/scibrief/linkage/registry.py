"""From a linker's name to a Linker. Only a neural linker makes this import torch."""

import importlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from safetensors import SafetensorError

from scibrief.errors import ScibriefError, UsageError
from scibrief.identity import stable_hash
from scibrief.linkage.base import Linker
from scibrief.linkage.folder import MANIFEST_NAME, LinkerManifest, read_files, read_linker_manifest
from scibrief.linkage.method import Method
from scibrief.linkage.neural.sources import encoder_memory_bytes, resolve_cross_encoder, resolve_encoders
from scibrief.linkage.ranker.settings import Encoder, RankerSettings
from scibrief.model_info import ModelInfo
from scibrief.summarizers.sources import ModelSource

DEFAULT_FOLDER = Path(__file__).parent / "default"

_LEXICAL = ("bm25", "vsm")
_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+")
_PYTHON_BYTES = 2**29
_UNZIPPED_SIZE = 8


@dataclass(frozen=True, slots=True)
class _Found:
    name: str
    folder: Path | None = None
    manifest: LinkerManifest | None = None
    encoders: tuple[ModelSource, ...] = ()

    def info(self) -> ModelInfo:
        own = [self.manifest.fingerprint()] if self.manifest else [] if self.encoders else [self.name]
        version = stable_hash([*own, *(encoder.fingerprint() for encoder in self.encoders)])
        if self.encoders:
            return ModelInfo(self.name, version, True, encoder_memory_bytes(self.encoders))
        stored = sum(path.stat().st_size for path in self.folder.glob("*.skops")) if self.folder else 0
        return ModelInfo(self.name, version, False, _PYTHON_BYTES + _UNZIPPED_SIZE * stored)


def describe_linker(linker: str) -> ModelInfo:
    """Check the name and the files, and download what is missing."""
    found = _find(linker)
    if found.folder and found.manifest:
        read_files(found.folder, found.manifest)
    return found.info()


def trained_on(linker: str) -> frozenset[str]:
    """The ids of the papers whose labels the linker has seen."""
    manifest = _find(linker).manifest
    return frozenset(manifest.trained_on if manifest else ())


def load_linker(linker: str | os.PathLike[str] = "default", *, device: str = "auto") -> Linker:
    """Load `default`, `bm25`, `vsm`, a linker folder or a hub id, to run in this process.

    A folder or a hub id may also name a plain cross-encoder. `device` is `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    found = _find(os.fspath(linker))
    try:
        return Linker(_load(found, device), found.name, found.info().version)
    except ScibriefError:
        raise
    except (KeyError, ValueError, TypeError, AttributeError, BadZipFile, SafetensorError) as error:
        raise ScibriefError(
            f"linker {found.name!r} cannot be loaded: {type(error).__name__}: {error}"
        ) from None


def _load(found: _Found, device: str) -> Method:
    if found.folder and found.manifest:
        module = importlib.import_module(f"scibrief.linkage.{found.manifest.kind}.method")
        return module.load_method(found.manifest, read_files(found.folder, found.manifest), device)
    if found.encoders:
        from scibrief.linkage.neural.reranking import Reranking

        return Reranking(found.encoders[0], device)

    from scibrief.linkage.lexical import Lexical

    return Lexical(found.name)


def _find(name: str) -> _Found:
    if name in _LEXICAL:
        return _Found(name)
    folder = _folder(name)
    if folder is None or not (folder / MANIFEST_NAME).exists():
        if folder is not None and not (folder / "config.json").exists():
            hint = f"; did you mean {name.rstrip('/')}/linker?" if (folder / "linker").is_dir() else ""
            raise UsageError(f"linker {name!r} holds no {MANIFEST_NAME}{hint}")
        return _Found(name, encoders=(resolve_cross_encoder(Encoder(name=name)),))
    manifest = read_linker_manifest(folder)
    if manifest.kind == "nudt":
        return _Found(name, folder, manifest)
    settings = RankerSettings.checked(manifest.settings, str(folder / MANIFEST_NAME))
    return _Found(name, folder, manifest, tuple(resolve_encoders(settings)))


def _folder(name: str) -> Path | None:
    """None for a hub id that is not a scibrief linker's."""
    if name == "default":
        return DEFAULT_FOLDER
    if "://" in name:
        from scibrief.formats.mirror import local_copy

        return local_copy(name)
    if name and Path(name).expanduser().is_dir():
        return Path(name).expanduser().resolve()
    if not _HUB_ID.fullmatch(name):
        raise UsageError(
            f"linker {name!r} is not a built-in name (default, bm25, vsm), a folder, or a hub id (owner/name)"
        )
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        commit = Path(hf_hub_download(name, MANIFEST_NAME)).parent.name
    except Exception:  # the hub client's errors share no base class; any other cause shows for the encoder
        return None
    try:
        return Path(snapshot_download(name, revision=commit))
    except Exception as error:
        raise ScibriefError(f"linker {name!r} could not be fetched from the hub: {error}") from None
