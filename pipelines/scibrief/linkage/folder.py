"""A linker's folder: `linker.json`, a card, and what was learned as JSON, safetensors and skops files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from scibrief.errors import ScibriefError
from scibrief.identity import stable_hash
from scibrief.settings import Settings
from scibrief.summarizers.folder import read_json_object

FORMAT_VERSION = 1
MANIFEST_NAME = "linker.json"

Files = dict[str, bytes]  # by name


class LinkerManifest(Settings):
    format_version: int = FORMAT_VERSION
    kind: Literal["nudt", "ranker"]
    settings: dict[str, Any]  # the sweep's `linker:` section, with the revisions of any hub models
    selected: dict[str, Any]  # the best trial's settings
    files: dict[str, str]  # the others of the folder, with their SHA-256
    data_hash: str
    trained_on: tuple[str, ...]  # the ids of the papers whose labels it has seen
    results: dict[str, Any] = Field(default_factory=dict)  # a record for people; never read back

    def fingerprint(self) -> str:
        return stable_hash([self.kind, self.settings, self.selected, self.files])


def checksums(files: Files) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def json_file(values: Mapping[str, Any]) -> bytes:
    return (json.dumps(values, indent=2) + "\n").encode()


def read_linker_manifest(folder: Path) -> LinkerManifest:
    path = folder / MANIFEST_NAME
    values = read_json_object(path)
    if isinstance(version := values.get("format_version"), int) and version > FORMAT_VERSION:
        raise ScibriefError(
            f"{path}: linker format {version} is newer than this scibrief reads ({FORMAT_VERSION}); "
            "upgrade scibrief"
        )
    return LinkerManifest.checked(values, origin=str(path))


def read_files(folder: Path, manifest: LinkerManifest) -> Files:
    """The version stands for these very bytes, so others are refused."""
    try:
        files = {name: (folder / Path(name).name).read_bytes() for name in manifest.files}
    except OSError as error:
        raise ScibriefError(f"{error.filename}: cannot be read: {error.strerror}") from None
    for name, checksum in checksums(files).items():
        if checksum != manifest.files[name]:
            raise ScibriefError(f"{folder / name} is damaged: it is not the file that {MANIFEST_NAME} lists")
    return files
