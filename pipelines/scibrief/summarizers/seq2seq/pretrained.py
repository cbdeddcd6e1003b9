"""Loading a transformers model and its tokenizer from a resolved source."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from scibrief.errors import ScibriefError
from scibrief.summarizers.folder import (
    ADAPTER_CONFIG_NAME,
    ADAPTER_WEIGHTS_NAME,
    Manifest,
    PromptFormat,
    read_json_object,
)
from scibrief.summarizers.sources import ModelSource


def load_tokenizer(source: ModelSource) -> Any:
    with loading(source):
        return AutoTokenizer.from_pretrained(source.whole.folder)


def load_model(source: ModelSource) -> Any:
    """The model in fp32 and in evaluation mode, with the source's adapter merged into its weights."""
    if source.base is None:
        with loading(source):
            return AutoModelForSeq2SeqLM.from_pretrained(source.folder, dtype=torch.float32).eval()
    model = load_model(source.base)
    with loading(source):
        _merge_adapter(model, source)
    return model


def require_finite(model: torch.nn.Module, source: ModelSource) -> None:
    """In int8 a ruined model still writes something, and the guard's fallbacks would hide the rest."""
    for name, weights in model.named_parameters():
        if not weights.detach().sum().isfinite():
            raise ScibriefError(f"model {source.name!r} is damaged: {name} holds NaN or infinity")


def manifest_of(source: ModelSource) -> Manifest:
    """The source's own manifest, or one that suits a model trained elsewhere."""
    if source.manifest:
        return source.manifest
    with loading(source):
        config = AutoConfig.from_pretrained(source.folder)
    task = (getattr(config, "task_specific_params", None) or {}).get("summarization", {})
    layout = PromptFormat(
        prefix=task.get("prefix", ""),
        title=False,  # a model trained on news copies whatever comes first
        max_input_tokens=min(getattr(config, "max_position_embeddings", 512), 1024),
    )
    return Manifest(kind="seq2seq", prompt=layout)


@torch.no_grad()
def _merge_adapter(model: Any, source: ModelSource) -> None:
    """W += scale * B A. Importing peft for this one line would cost every worker seconds."""
    config = read_json_object(source.folder / ADAPTER_CONFIG_NAME)
    scale = config["lora_alpha"] / config["r"] ** (0.5 if config.get("use_rslora") else 1)
    tensors = load_file(source.folder / ADAPTER_WEIGHTS_NAME)
    for name in [name for name in tensors if name.endswith(".lora_A.weight")]:
        down, up = tensors.pop(name), tensors.pop(name.replace(".lora_A.", ".lora_B."))
        layer = model.get_submodule(name.removeprefix("base_model.model.").removesuffix(".lora_A.weight"))
        layer.weight.addmm_(up.float(), down.float(), alpha=scale)
    if tensors:
        raise ValueError(f"the adapter holds {min(tensors)}, which is not a LoRA weight")


@contextmanager
def loading(source: ModelSource) -> Iterator[None]:
    """Keep transformers' progress bar off the terminal, and name the model in any failure."""
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise ScibriefError(f"model {source.name!r} ({source.folder}) cannot be loaded: {cause}") from error
    finally:
        if had_bars:
            logging.enable_progress_bar()
