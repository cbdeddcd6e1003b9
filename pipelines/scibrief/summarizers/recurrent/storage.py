"""A recurrent model's files: its sizes, its vocabulary and its weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from scibrief.errors import ScibriefError
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.recurrent.architecture import Sizes
from scibrief.summarizers.recurrent.words import Vocabulary
from scibrief.summarizers.sources import ModelSource

_ARCHITECTURE, _VOCABULARY, _WEIGHTS = "network.json", "vocabulary.txt", "model-network.safetensors"

Architecture = TypeVar("Architecture", bound=Sizes)
Network = TypeVar("Network", bound=nn.Module)


def write_network(folder: Path, shape: Sizes, vocabulary: Vocabulary, network: nn.Module) -> None:
    (folder / _ARCHITECTURE).write_text(shape.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / _VOCABULARY).write_text("\n".join(vocabulary.words) + "\n", encoding="utf-8")
    save_file({name: value.contiguous() for name, value in network.state_dict().items()}, folder / _WEIGHTS)


def read_architecture(source: ModelSource, kind: type[Architecture]) -> Architecture:
    path = source.folder / _ARCHITECTURE
    return kind.checked(read_json_object(path), str(path))


def read_vocabulary(source: ModelSource) -> Vocabulary:
    with reading(source):
        return Vocabulary((source.folder / _VOCABULARY).read_text(encoding="utf-8").split())


def with_weights(network: Network, source: ModelSource) -> Network:
    with reading(source):
        weights = load_file(source.folder / _WEIGHTS)
        network.load_state_dict(weights)
        if damaged := [name for name, values in weights.items() if not values.isfinite().all()]:
            raise ValueError(f"{damaged[0]} holds NaN or infinity")
    return network


@contextmanager
def reading(source: ModelSource) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:300]
        raise ScibriefError(f"model {source.name!r} ({source.folder}) cannot be loaded: {cause}") from None
