"""`scibrief sweep`: compute what the trials share, run them, and write the best as a linker."""

import functools
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any

from scibrief.about import package_version
from scibrief.errors import ScibriefError
from scibrief.linkage.folder import MANIFEST_NAME, Files, LinkerManifest, checksums, json_file
from scibrief.linkage.tuning.config import SweepConfig
from scibrief.linkage.tuning.labelled import TEST, LabelledPapers
from scibrief.metrics.links.html import heat_map_png, render_sweep
from scibrief.metrics.links.report import Report
from scibrief.stages.cluster import ray_session
from scibrief.stages.sharing import warn_of_local_paths
from scibrief.stages.sweep.data import read_labelled
from scibrief.stages.sweep.folder import FORMAT_VERSION, Cache, SweepFolder
from scibrief.stages.sweep.results import Results
from scibrief.stages.sweep.study import Study
from scibrief.stages.sweep.trials import Trial, run_trials


@dataclass(frozen=True, slots=True)
class Outcome:
    summary: dict[str, Any]
    reports: dict[str, Report]  # `cross_validation`, and `test` if there are test papers


def sweep(
    config: SweepConfig, output: str, *, overwrite: bool = False, address: str | None = None
) -> Outcome:
    """Whatever an earlier run into `output` finished is not done again."""
    folder, data = SweepFolder(output), read_labelled(config)
    try:
        with folder.claim(config, overwrite):
            study, trials = _search(config, data, folder, address)
            results = Results(study, data, trials, on_test=config.search.select_on == "test")
            summary = {
                "task": "sweep",
                "trials": len(trials),
                "selected_on": config.search.select_on,
                "selected": dict(results.best.point),
                "best_f1": results.best.f1(results.judges),
                "folds": {
                    paper.id: int(fold)
                    for paper, fold in zip(data.papers, data.folds, strict=True)
                    if fold != TEST
                },
            }
            reports, maps = results.reports(), results.heat_maps()
            page = render_sweep(summary, reports, maps).encode()
            others = {"trials.csv": results.table(), "heatmap.png": heat_map_png(maps), "report.html": page}
            folder.publish(config, _linker(config, study, data, results, reports), others)
            folder.report.write_document(
                summary | {name: asdict(one) for name, one in reports.items()}, FORMAT_VERSION
            )
    except OSError as error:
        raise ScibriefError(f"{output}: {error}") from None
    return Outcome(summary, reports)


def _search(
    config: SweepConfig, data: LabelledPapers, folder: SweepFolder, address: str | None
) -> tuple[Study, list[Trial]]:
    with ExitStack() as stack:

        @functools.cache
        def start_ray() -> None:
            stack.enter_context(ray_session(address, log_file=folder.log_file))
            warn_of_local_paths(str(folder.root))

        cache = Cache(folder.cache, start_ray)
        study = _study(config, data, cache)
        ledger = cache.entry("trials", study.identity, data.folds.tolist())
        return study, run_trials(config.points(), study.predictor, study.key, ledger, start_ray)


def _study(config: SweepConfig, data: LabelledPapers, cache: Cache) -> Study:
    if config.linker.kind == "nudt":
        from scibrief.stages.sweep.nudt import NudtStudy

        return NudtStudy(config, config.linker, data, cache)

    from scibrief.stages.sweep.ranker import RankerStudy

    return RankerStudy(config, config.linker, data, cache)


def _linker(
    config: SweepConfig, study: Study, data: LabelledPapers, results: Results, reports: dict[str, Report]
) -> Files:
    files = study.files(results.best.point, results.facets[TEST])
    seen = (data.folds != TEST) | results.judges
    manifest = LinkerManifest(
        kind=config.linker.kind,
        settings=study.settings(),
        selected=dict(results.best.point),
        files=checksums(files),
        data_hash=data.hash,
        trained_on=tuple(
            sorted({paper.id for paper, is_seen in zip(data.papers, seen, strict=True) if is_seen})
        ),
        results={
            name: round(one.systems[0].sentences["micro"]["f1"].mean, 4) for name, one in reports.items()
        },
    )
    return files | {
        MANIFEST_NAME: json_file(manifest.model_dump()),
        "README.md": _card(config, manifest).encode(),
    }


def _card(config: SweepConfig, manifest: LinkerManifest) -> str:
    encoders = [manifest.settings.get(role) for role in ("sentence_encoder", "cross_encoder")]
    facts = {
        "Kind": manifest.kind,
        "Builds on": ", ".join(f"`{encoder['name']}`" for encoder in encoders if encoder),
        "Labelled papers": f"{len(manifest.trained_on):,}",
        f"Selected on {config.search.select_on}": ", ".join(f"{k} {v}" for k, v in manifest.selected.items()),
        **{
            f"Task 1A micro F1, {part.replace('_', '-')}": f"{f1:.3f}"
            for part, f1 in manifest.results.items()
        },
        "Written by": f"scibrief {package_version()}",
    }
    lines = [
        "# A scibrief linker\n",
        "It finds the sentences that a citance refers to: `scibrief link INPUT -o OUT --linker FOLDER`.",
        "Its links are suggestions, and it knows only the field and the language of its training papers.\n",
        *(f"- {name}: {value}" for name, value in facts.items() if value),
        *([f"\n## Data\n\n{config.credits.strip()}"] if config.credits else []),
    ]
    return "\n".join(lines) + "\n"
