"""The model card: a folder's README.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scibrief.summarizers.folder import MANIFEST_NAME, Manifest
from scibrief.summarizers.sources import ModelSource

CARD_NAME = "README.md"
_CREDITS_HEADING = "\n## Training data\n\n"


def write_card(
    folder: Path, manifest: Manifest, method: str, credits: str, results: Mapping[str, Any]
) -> None:
    facts = {
        "Method": method,
        "Base model": manifest.base_model,
        "Base revision": manifest.base_revision,
        "Data hash": manifest.data_hash,
        "Follows `--words`": "yes" if manifest.prompt.length_control else "no",
    }
    for name, value in results.items():
        if isinstance(value, int | float):
            facts[name.replace("_", " ").capitalize()] = f"{round(value, 4):,}"
    rows = "".join(f"| {name} | {value} |\n" for name, value in facts.items() if value)
    card = (
        "# A scibrief summarizer\n\n"
        "Writes a table-of-contents blurb from a scientific article's title and abstract. Like any\n"
        "abstractive model it can state what the article does not, so keep scibrief's guard on.\n\n"
        f"| | |\n| --- | --- |\n{rows}\n"
        f"`{MANIFEST_NAME}` holds the settings of the run that trained it.\n"
    )
    (folder / CARD_NAME).write_text(card + credits_section(credits), encoding="utf-8")


def credits_section(credits: str) -> str:
    """A card's last section."""
    return f"{_CREDITS_HEADING}{credits.strip()}\n" if credits.strip() else ""


def read_credits(source: ModelSource | None) -> str:
    """The data credits of a model that scibrief trained. Whatever is made from it owes them too."""
    if source is None or source.manifest is None or not (source.folder / CARD_NAME).exists():
        return ""
    card = (source.folder / CARD_NAME).read_text(encoding="utf-8", errors="replace")
    return card.partition(_CREDITS_HEADING)[2].strip()
