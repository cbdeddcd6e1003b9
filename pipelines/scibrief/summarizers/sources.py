"""From `default`, a path or a hub id to files on this machine. No weights are loaded here."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.mirror import local_copy
from scibrief.identity import stable_hash
from scibrief.summarizers.folder import (
    ADAPTER_WEIGHTS_NAME,
    MANIFEST_NAME,
    Manifest,
    read_json_object,
    read_manifest,
)

DEFAULT_FOLDER = Path(__file__).parent / "default"
BERT_FILES = ("config.json", "tokenizer.json", "model.safetensors")

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+")
_MODEL_FILES = ("*.json", "*.txt", "*.model", "*.spm", "model*.safetensors", ADAPTER_WEIGHTS_NAME)
# All that some hub models have. transformers reads it as tensors only, and runs no code from it.
_OLD_WEIGHTS = "pytorch_model*.bin"


@dataclass(frozen=True, slots=True)
class ModelSource:
    name: str  # as the user gave it
    folder: Path
    manifest: Manifest | None  # None for a model that scibrief did not train
    revision: str | None = None  # the commit, for a model from the hub
    base: "ModelSource | None" = None  # set when `folder` holds only an adapter

    @property
    def whole(self) -> "ModelSource":
        """The source that holds the configuration, the tokenizer and the full weights."""
        return self.base.whole if self.base else self

    @property
    def weight_bytes(self) -> int:
        return sum(path.stat().st_size for path in _weight_files(self.whole.folder))

    def fingerprint(self) -> str:
        """Changes whenever the weights, the tokenizer or the model's settings do."""
        own = self.revision or {path.name: _file_hash(path) for path in _model_files(self.folder)}
        return stable_hash([own, self.base.fingerprint() if self.base else None])


def resolve_model(name: str, revision: str | None = None) -> ModelSource:
    """Find the model's files and those of its base, and download what is missing."""
    if name == "default":
        folder, revision = DEFAULT_FOLDER, None
    elif "://" in name:
        folder, revision = local_copy(name), None
    elif Path(name).expanduser().is_dir():
        folder, revision = Path(name).expanduser().resolve(), None
    elif _HUB_ID.fullmatch(name):
        folder = _download(name, revision)
        revision = folder.name
    else:
        raise UsageError(
            f"model {name!r} is not a built-in name (default, lead-2, sumbasic, textrank), a folder, "
            "or a hub id (owner/name)"
        )
    if not _weight_files(folder):
        hint = f"; did you mean {Path(name) / 'model'}?" if (folder / "model").is_dir() else ""
        raise UsageError(f"model {name!r} holds no weights{hint}")
    manifest = read_manifest(folder)
    if not (folder / ADAPTER_WEIGHTS_NAME).exists():
        return ModelSource(name, folder, manifest, revision)
    if manifest is None or manifest.base_model is None:
        raise UsageError(f"model {name!r} is an adapter, but no {MANIFEST_NAME} names its base model")
    return ModelSource(
        name, folder, manifest, revision, resolve_model(manifest.base_model, manifest.base_revision)
    )


def check_summarizer(source: ModelSource) -> None:
    """Refuse a model that cannot write text, before any worker tries to load it."""
    if source.manifest is None:
        config = read_json_object(source.folder / "config.json")
        if not config.get("is_encoder_decoder"):
            kind = config.get("model_type", "unknown")
            raise UsageError(f"model {source.name!r} (type {kind}) is not an encoder-decoder model")


def resolve_bert(name: str, revision: str | None, expected: str = "a BERT encoder") -> ModelSource:
    """Refuses one that the fast runtime cannot run."""
    source = resolve_model(name, revision)
    has_files = all((source.folder / file).exists() for file in BERT_FILES)
    config = read_json_object(source.folder / "config.json") if has_files else {}
    if config.get("model_type") != "bert" or config.get("hidden_act") not in ("gelu", "relu"):
        raise UsageError(f"{name!r} is not {expected}, with a tokenizer.json and a model.safetensors")
    return source


def _download(repo: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        try:
            # For a pinned commit that is cached, this asks no server.
            folder = Path(hf_hub_download(repo, "config.json", revision=revision)).parent
            if all((folder / name).exists() for name in ("tokenizer.json", "model.safetensors")):
                return folder
        except Exception:  # an adapter has no config.json; any other cause shows again below
            pass
        for patterns in (_MODEL_FILES, (_OLD_WEIGHTS,)):
            folder = Path(
                snapshot_download(
                    repo, revision=revision, allow_patterns=list(patterns), ignore_patterns="*/*"
                )
            )
            if _weight_files(folder):
                break
        return folder
    except Exception as error:  # the hub client's errors share no base class
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise ScibriefError(
            f"model {repo!r} is not a folder, and could not be fetched from the Hugging Face hub: {cause}"
        ) from None


def _weight_files(folder: Path) -> list[Path]:
    return list(folder.glob("*.safetensors")) or list(folder.glob(_OLD_WEIGHTS))


def _model_files(folder: Path) -> list[Path]:
    return sorted(
        {path for pattern in _MODEL_FILES for path in folder.glob(pattern)}.union(_weight_files(folder))
    )


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
