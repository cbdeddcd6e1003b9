"""A model as one folder that plain transformers loads, with any adapter merged into its weights."""

import tempfile
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from scibrief.errors import ScibriefError, UsageError
from scibrief.records import Article
from scibrief.summarizers.card import CARD_NAME, credits_section, read_credits
from scibrief.summarizers.folder import Manifest, write_manifest
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model
from scibrief.summarizers.saving import save_transformers_model
from scibrief.summarizers.seq2seq.pretrained import load_model, load_tokenizer, manifest_of
from scibrief.summarizers.seq2seq.prompt import prompt_text
from scibrief.summarizers.sources import ModelSource, resolve_model

_MAX_NEW_TOKENS = 128

_CARD = """\
# A scibrief summarizer, exported for transformers

Writes a table-of-contents blurb for a scientific article. {origin}

```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
prompt = f{prompt!r}
inputs = tokenizer(prompt, truncation=True, max_length={max_input_tokens}, return_tensors="pt")
blurb = tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True)
```

{notes}This is the raw model. scibrief's guard, which refuses names and numbers that the article lacks,
and its limits on length do not come with it. `scibrief summarize --model` takes this folder too.
"""


def export_model(model: str, output: Path) -> None:
    """`output` appears whole or not at all, and nothing is overwritten."""
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        raise UsageError(f"{output} already exists and is not an empty folder")
    if not describe_model(model, SummarySettings()).neural:
        raise UsageError(f"model {model!r} is a rule without weights, which transformers cannot run")
    source = resolve_model(model)
    if source.manifest and source.manifest.kind != "seq2seq":
        raise UsageError(f"model {model!r} is a {source.manifest.kind} model, which transformers cannot run")
    target = output.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as staging:
            folder = Path(staging) / "model"
            _write_folder(source, folder)
            folder.replace(target)
    except (OSError, SafetensorError) as error:
        raise ScibriefError(f"{output}: cannot be written: {error}") from None


def _write_folder(source: ModelSource, folder: Path) -> None:
    network, manifest = load_model(source), manifest_of(source)
    if source.manifest:  # a model trained elsewhere keeps its makers' settings
        _decode_like_scibrief(network.generation_config, manifest)
    save_transformers_model(network, folder)
    load_tokenizer(source).save_pretrained(folder)
    write_manifest(folder, manifest)
    (folder / CARD_NAME).write_text(_card(source, manifest), encoding="utf-8")


def _decode_like_scibrief(generation: Any, manifest: Manifest) -> None:
    generation.update(
        num_beams=SummarySettings().beams,
        no_repeat_ngram_size=3,
        length_penalty=manifest.length_penalty,
        early_stopping=True,
        min_length=0,
        max_length=_MAX_NEW_TOKENS + 1,
    )
    generation._from_model_config = False  # or transformers would rebuild it from config.json


def _card(source: ModelSource, manifest: Manifest) -> str:
    layout, words = manifest.prompt, SummarySettings().words
    base = manifest.base_model if source.manifest else source.name
    revision = manifest.base_revision if source.manifest else source.revision
    origin = f"It builds on `{base}`" if base else "It was trained from scratch"
    notes = ""
    if layout.length_control:
        notes += f'"{words} words" asks for a length: any multiple of 5, up to 100. '
    if layout.title:
        notes += "Without a title, leave out the title and the bar after it."
    card = _CARD.format(
        origin=f"{origin}, revision `{revision}`." if revision else f"{origin}.",
        prompt=prompt_text(layout, Article(id="", title="{title}", abstract="{abstract}"), words),
        max_input_tokens=layout.max_input_tokens,
        notes=f"{notes.strip()}\n\n" if notes else "",
    )
    return card + credits_section(read_credits(source))
