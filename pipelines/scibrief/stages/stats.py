"""`scibrief stats`: Ray Data tallies each block of records, and the driver adds the tallies as they come."""

import math
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import ray.data

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.ingested.splits import SPLITS, Split
from scibrief.formats.inputs import InputFile, ReadOptions, expand_inputs, require_readable
from scibrief.formats.tables import table_to_records
from scibrief.metrics.corpus.report import FORMAT_VERSION, WHOLE, Report
from scibrief.metrics.corpus.tally import Tally
from scibrief.stages.cluster import ray_session
from scibrief.stages.progress import Progress
from scibrief.stages.reading import ingested_splits, read_dataset
from scibrief.stages.resumable.location import Location
from scibrief.stages.sharing import warn_of_local_paths

DOCUMENT, PAGE = "stats.json", "stats.html"

_BYTES_A_WORKER = 1_000_000  # less is counted before one more process has started
_WAITING_BYTES_A_WORKER = 24_000_000


def write_statistics(
    inputs: Sequence[str], output: str, options: ReadOptions, address: str | None = None
) -> Report:
    if not output:
        raise UsageError("the output's name is empty")
    folder = Location.of(output)
    files = expand_inputs(inputs, output=output)
    require_readable(files, options)
    try:
        _prepare(folder)
        logs = folder.path if folder.is_local else tempfile.mkdtemp(prefix="scibrief-")
        with ray_session(address, log_file=Path(logs, "ray.log")):
            warn_of_local_paths(output, inputs)
            report = Report.of([file.name for file in files], _tally_by_split(files, options))
        from scibrief.metrics.corpus.html import (
            render_report,
        )  # workers import this module, and need no plots

        # First, since it is what marks the page as ours to replace.
        (folder / DOCUMENT).write_document(asdict(report), FORMAT_VERSION)
        (folder / PAGE).write(render_report(report).encode(errors="backslashreplace"))
    except OSError as error:
        raise ScibriefError(f"cannot write the statistics to {folder}: {error}") from None
    except ray.exceptions.RayError as error:
        raise ScibriefError(f"Ray could not finish the job: {str(error).strip().splitlines()[-1]}") from None
    return report


def _prepare(folder: Location) -> None:
    if folder.info().is_file:
        raise UsageError(f"{folder} is a file; the output is a folder")
    if (folder / DOCUMENT).read_document(FORMAT_VERSION) is None and (folder / PAGE).exists():
        raise UsageError(f"{folder / PAGE} is not from scibrief: move it, or choose another folder")
    folder.make_folder()


def _tally_by_split(files: Sequence[InputFile], options: ReadOptions) -> dict[str, Tally]:
    splits = ingested_splits(files)
    totals = {name: Tally() for name in [WHOLE, *(split for split in SPLITS if split in splits)]}
    with Progress("Counting", None, "records") as progress:
        for split, tally in _tallies(files, options, splits):
            totals[WHOLE].add(tally)
            if split:
                totals[split].add(tally)
            progress.advance(tally.records)
    return totals


def _tallies(
    files: Sequence[InputFile], options: ReadOptions, splits: Sequence[Split | None]
) -> Iterator[tuple[Split | None, Tally]]:
    cpus = max(1, int(ray.cluster_resources().get("CPU", 0)))
    workers = max(1, min(cpus, math.ceil(sum(file.size for file in files) / _BYTES_A_WORKER)))
    # Asking for another share of a CPU keeps these tasks apart from the readers', so that all workers
    # count even one large file. It also leaves CPUs for the readers, which mostly wait.
    apart = {"compute": ray.data.TaskPoolStrategy(size=workers), "num_cpus": 0.5} if workers > 1 else {}
    dataset = read_dataset(files, options).map_batches(
        _tally_block, fn_args=(splits,), batch_size=None, batch_format="pyarrow", **apart
    )
    # Reading is far quicker than counting, and would otherwise fill the object store with the corpus.
    dataset.context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=workers * _WAITING_BYTES_A_WORKER
    )
    for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in table.to_pylist():
            yield row["split"], pickle.loads(row["tally"])


def _tally_block(table: pa.Table, splits: Sequence[Split | None]) -> pa.Table:
    by_split = defaultdict(list)
    places = zip(table["file_index"].to_pylist(), table["position"].to_pylist(), strict=True)
    for place, record in zip(places, table_to_records(table), strict=True):
        by_split[splits[place[0]]].append((place, record))
    tallies = [pickle.dumps(Tally(records)) for records in by_split.values()]
    return pa.table({"split": pa.array(list(by_split), pa.string()), "tally": pa.array(tallies, pa.binary())})
