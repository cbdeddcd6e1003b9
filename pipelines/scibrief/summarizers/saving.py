"""Writing a model in transformers' format."""

from pathlib import Path
from typing import Any

from safetensors.torch import save_file


def save_transformers_model(model: Any, folder: Path) -> None:
    """The files of `save_pretrained`, which would import DeepSpeed and draw a progress bar to write them."""
    model.config.architectures, model.config.dtype = [type(model).__name__], model.dtype
    model.config.save_pretrained(folder)
    if model.can_generate():
        model.generation_config.save_pretrained(folder)
    # A tied weight is stored once, under its first name.
    first_names = dict(model.named_parameters()) | dict(model.named_buffers())
    tensors = {name: value.contiguous() for name, value in model.state_dict().items() if name in first_names}
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
