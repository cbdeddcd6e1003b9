"""`scibrief ingest`: any input as Parquet shards in train, validation and test."""

import gc
import logging
from typing import TYPE_CHECKING, Annotated

import typer

from scibrief.formats.ingested.splits import SplitSettings
from scibrief_jobs import failures
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.ray_options import Address

if TYPE_CHECKING:
    from scibrief.formats.ingested.manifest import Manifest

log = logging.getLogger(__name__)

_DEFAULTS = SplitSettings()
_FILES_SHOWN = 10
# Records hold no cycles, and at Python's 700 the search for them takes a twentieth of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def ingest(
    inputs: Inputs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    validation: Annotated[
        float, typer.Option(metavar="FRACTION", help="Share of articles for validation.")
    ] = _DEFAULTS.validation,
    test: Annotated[
        float, typer.Option(metavar="FRACTION", help="Share of articles for test.")
    ] = _DEFAULTS.test,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the split.")] = _DEFAULTS.seed,
    shard_mb: Annotated[float, typer.Option(metavar="MB", min=0.01, max=1e4, help="Size of a shard.")] = 64,
    max_failed: failures.MaxFailed = failures.DEFAULT_MAX_FAILED,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a finished ingest in DIR.")] = False,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    address: Address = None,
) -> None:
    """Write articles as Parquet shards, split by a seeded hash of the DOI or id."""
    options = read_options(columns, encoding, delimiter, format)
    split_rule = SplitSettings.checked({"validation": validation, "test": test, "seed": seed}, "options")

    from scibrief.stages.ingest import job

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    manifest = job.ingest(
        inputs,
        output,
        options=options,
        split_rule=split_rule,
        shard_mb=shard_mb,
        overwrite=overwrite,
        address=address,
    )
    log.info("\n".join(_closing_lines(manifest, output.rstrip("/"))))
    failures.require_few_failures(
        manifest.rejected,
        manifest.records,
        max_failed,
        what="records were rejected",
        advice=f"{output} holds the rest",
    )


def _closing_lines(manifest: "Manifest", folder: str) -> list[str]:
    from scibrief.formats.ingested.manifest import REJECTS, REPEATS

    splits = ", ".join(f"{count:,} {split}" for split, count in manifest.splits.items())
    lines = [f"Ingested {manifest.articles:,} articles into {folder}: {splits}."]
    if manifest.without_abstract:
        lines.append(f"Kept {manifest.without_abstract:,} without an abstract.")
    if manifest.revised or manifest.deleted:
        lines.append(f"PubMed: {manifest.revised:,} replaced by a revision, {manifest.deleted:,} deleted.")
    if manifest.repeated:
        lines.append(f"Kept {manifest.repeated:,} with a repeated id or DOI: see {folder}/{REPEATS}")
    if manifest.rejected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in manifest.reasons.items())
        lines.append(f"Rejected {manifest.rejected:,} ({reasons}): see {folder}/{REJECTS}")
        affected = sorted((file for file in manifest.inputs if file.rejected), key=lambda file: file.articles)
        lines += [
            f"  {f.file}: {f.rejected:,} rejected, {f.articles:,} kept" for f in affected[:_FILES_SHOWN]
        ]
        if len(affected) > _FILES_SHOWN:
            lines.append(f"  and {len(affected) - _FILES_SHOWN:,} more files")
    return lines
