"""Reading ELMo as it is published: an options.json, and the weights in HDF5."""

from collections.abc import Iterator
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.storage import resolve
from scibrief.summarizers.recurrent.elmo import Elmo, ElmoOptions

_MAX_OPTIONS_BYTES = 100_000


def read_options(uri: str) -> ElmoOptions:
    with _open(uri) as file:
        content = file.read(_MAX_OPTIONS_BYTES + 1)
    if len(content) > _MAX_OPTIONS_BYTES:
        raise UsageError(f"{uri}: too large for ELMo's options: the limit is {_MAX_OPTIONS_BYTES:,} bytes")
    try:
        return ElmoOptions.model_validate_json(content.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "not ELMo's options"
        raise UsageError(f"{uri}: {place}: {problem['msg']}") from None


def read_weights(elmo: Elmo, uri: str) -> None:
    import h5py

    with _open(uri) as file:
        try:
            with h5py.File(file) as stored:
                for name, values in _translated(stored, elmo.options):
                    parameter = elmo.get_parameter(name)
                    if values.shape != parameter.shape:
                        raise ValueError(f"{name} is {list(values.shape)}, not {list(parameter.shape)}")
                    parameter.copy_(values)
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            raise ScibriefError(
                f"{uri}: not the HDF5 weights of an ELMo with these options: {error}"
            ) from None


def _open(uri: str) -> Any:
    filesystem, path = resolve(uri)
    try:
        return filesystem.open_input_file(path)
    except OSError as error:
        raise UsageError(f"{uri}: cannot be read: {error}") from None


def _translated(stored: Any, options: ElmoOptions) -> Iterator[tuple[str, Tensor]]:
    """Our parameters' names, with TensorFlow's tensors in torch's layout."""

    def read(name: str) -> Tensor:
        return torch.from_numpy(stored[name][...])

    def dense(ours: str, group: str, part: str) -> Iterator[tuple[str, Tensor]]:
        yield f"{ours}.weight", read(f"{group}/W_{part}").T
        yield f"{ours}.bias", read(f"{group}/b_{part}")

    yield "words.characters.weight", read("char_embed")
    for number in range(len(options.char_cnn.filters)):
        yield f"words.filters.{number}.weight", read(f"CNN/W_cnn_{number}").squeeze(0).permute(2, 1, 0)
        yield f"words.filters.{number}.bias", read(f"CNN/b_cnn_{number}")
    for number in range(options.char_cnn.n_highway):
        for part in ("carry", "transform"):
            yield from dense(f"words.highways.{number}.{part}", f"CNN_high_{number}", part)
    yield from dense("words.projection", "CNN_proj", "proj")
    for direction, stack in enumerate(["forwards", "backwards"]):
        for depth in range(options.lstm.n_layers):
            ours, cell = f"{stack}.layers.{depth}", f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"
            from_input, from_output = read(f"{cell}/W_0").T.chunk(2, 1)
            yield f"{ours}.from_input.weight", from_input
            yield f"{ours}.from_input.bias", read(f"{cell}/B")
            yield f"{ours}.from_output.weight", from_output
            yield f"{ours}.projection.weight", read(f"{cell}/W_P_0").T
