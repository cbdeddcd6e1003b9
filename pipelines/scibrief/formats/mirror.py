"""A local copy of a model folder that lies in an object store."""

import os
import tempfile
from pathlib import Path, PurePosixPath

from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.storage import resolve
from scibrief.identity import stable_hash


def local_copy(uri: str) -> Path:
    """Downloads once for each state of the folder, so a model that was written anew is fetched anew."""
    filesystem, root = resolve(uri)
    if isinstance(filesystem, fs.LocalFileSystem):
        return Path(root)
    try:
        files = _model_files(filesystem, root, uri)
        state = [root, *([name, file.size, file.mtime_ns] for name, file in files.items())]
        folder = _cache() / stable_hash(state)
        if not folder.exists():
            _download(filesystem, files, folder)
    except OSError as error:
        raise ScibriefError(f"{uri}: cannot be fetched: {error}") from None
    return folder


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "scibrief", "models")


def _model_files(filesystem: fs.FileSystem, root: str, uri: str) -> dict[str, fs.FileInfo]:
    """By their path within the folder. Refuses early to copy what is plainly no model, such as a bucket."""
    names = [
        entry.base_name for entry in filesystem.get_file_info(fs.FileSelector(root, allow_not_found=True))
    ]
    if not any(name.endswith(".json") for name in names):
        hint = f"; did you mean {uri.rstrip('/')}/model?" if "model" in names else ""
        raise UsageError(f"{uri} holds no model{hint}")
    entries = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
    files = {entry.path.removeprefix(root).lstrip("/"): entry for entry in entries if entry.is_file}
    # A key is any text, and must not lead out of the copy.
    return {name: files[name] for name in sorted(files) if ".." not in PurePosixPath(name).parts}


def _download(filesystem: fs.FileSystem, files: dict[str, fs.FileInfo], folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        for name, file in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files(
                file.path,
                str(draft / name),
                source_filesystem=filesystem,
                destination_filesystem=fs.LocalFileSystem(),
                chunk_size=2**24,
            )
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # else another worker of this machine was quicker
                raise
