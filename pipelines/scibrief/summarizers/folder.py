"""The manifest, `scibrief.json`, that makes a folder of weights a scibrief model."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from scibrief.errors import ScibriefError
from scibrief.settings import Settings

FORMAT_VERSION = 1
MANIFEST_NAME = "scibrief.json"
# peft's own names, so that peft loads the adapter too.
ADAPTER_CONFIG_NAME = "adapter_config.json"
ADAPTER_WEIGHTS_NAME = "adapter_model.safetensors"

Kind = Literal["seq2seq", "sciberta", "pgn", "rl-ea"]


class PromptFormat(Settings):
    """How an article is laid out for the model. It is fixed at training and read back at inference."""

    prefix: str = ""  # a task prefix, such as T5's "summarize: "
    title: bool = True
    length_control: bool = False
    max_input_tokens: int = Field(default=512, ge=16)


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    kind: Kind
    # What the model builds on. A folder that holds only an adapter loads this model, at this revision.
    base_model: str | None = None
    base_revision: str | None = None
    prompt: PromptFormat = PromptFormat()
    length_penalty: float = 1.0
    keyword_bonus: float = 0.0
    data_hash: str | None = None
    training: dict[str, Any] = Field(default_factory=dict)  # a record for people; never read back


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST_NAME).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None for a plain transformers folder."""
    path = folder / MANIFEST_NAME
    if not path.exists():
        return None
    values = read_json_object(path)
    version = values.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ScibriefError(
            f"{path}: model format {version} is newer than this scibrief reads ({FORMAT_VERSION}); "
            "upgrade scibrief"
        )
    return Manifest.checked(values, origin=str(path))


def read_json_object(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ScibriefError(f"{path}: cannot be read: {error}") from None
    if not isinstance(values, dict):
        raise ScibriefError(f"{path}: expected a JSON object")
    return values
