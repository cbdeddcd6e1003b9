"""From the outcomes of each article to the means, intervals and tests of report.json."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from scibrief.about import package_version
from scibrief.identity import record_key, stable_hash
from scibrief.metrics.blurbs.scoring import MEASURES, REFERENCE, ROUGE, Exclusion, Outcome
from scibrief.metrics.intervals import (
    Difference,
    Estimate,
    estimate_means,
    interval_settings,
    paired_differences,
)
from scibrief.metrics.rouge import rouge_settings
from scibrief.records import Article, BrokenRecord

FORMAT_VERSION = 1
ROUGE_LABELS = dict(zip(ROUGE, ["ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-SU"], strict=True))


class Entry(NamedTuple):
    record: Article | BrokenRecord
    exclusion: Exclusion | None


@dataclass(frozen=True, slots=True)
class Corpus:
    files: Sequence[str]
    entries: Sequence[Entry]  # every record, in input order

    def scored_articles(self) -> list[Article]:
        return [record for record, excluded in self.entries if isinstance(record, Article) and not excluded]

    def exclusions(self) -> dict[str, int]:
        return dict(Counter(excluded.reason for _, excluded in self.entries if excluded).most_common())


@dataclass(frozen=True, slots=True)
class Speed:
    articles_per_second: float  # of all the workers, without loading and scoring
    workers: int
    threads_per_worker: int
    gpus_per_worker: int


@dataclass(frozen=True, slots=True)
class Run:
    """One system over all the scored articles. A yardstick has no version and no speed."""

    name: str
    outcomes: Sequence[Outcome]
    model_version: str | None = None
    speed: Speed | None = None

    def table(self, measures: Sequence[str]) -> list[list[Any]]:
        return [[outcome.scores[measure] for measure in measures] for outcome in self.outcomes]


@dataclass(frozen=True, slots=True)
class Data:
    files: Sequence[str]
    hash: str
    records: int
    scored: int
    excluded: Mapping[str, int]
    without_title: int
    repeated: int


@dataclass(frozen=True, slots=True)
class System:
    name: str
    kind: Literal["model", "yardstick"]
    model_version: str | None
    signature: str
    scores: Mapping[str, Estimate | None]
    fallbacks: Mapping[str, int]
    failures: Mapping[str, int]
    speed: Speed | None


@dataclass(frozen=True, slots=True)
class Comparison:
    model: str
    against: str
    differences: Mapping[str, Difference]


@dataclass(frozen=True, slots=True)
class Regression:
    model: str
    measure: str
    difference: Difference


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    task: Literal["blurbs"] = "blurbs"
    scibrief_version: str
    data: Data
    settings: Mapping[str, Mapping[str, Any]]
    systems: Sequence[System]
    comparisons: Sequence[Comparison]
    baseline: str | None
    regressions: Sequence[Regression]

    @property
    def models(self) -> list[System]:
        return [system for system in self.systems if system.kind == "model"]


def build_report(
    corpus: Corpus, runs: Sequence[Run], blurb_settings: Mapping[str, Any], baseline: str | None
) -> Report:
    data = _describe_data(corpus)
    settings = {"blurbs": blurb_settings, "rouge": rouge_settings(), "statistics": interval_settings()}
    comparisons = list(_compare(runs, baseline))
    return Report(
        scibrief_version=package_version(),
        data=data,
        settings=settings,
        systems=[_aggregate(run, _signature(run, data, settings)) for run in runs],
        comparisons=comparisons,
        baseline=baseline,
        regressions=[
            Regression(comparison.model, measure, difference)
            for comparison in comparisons
            if comparison.against == baseline
            for measure, difference in comparison.differences.items()
            if difference.significant and difference.mean < 0
        ],
    )


def article_rows(corpus: Corpus, runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """One for each input record, scored or not."""
    outcomes = zip(*(run.outcomes for run in runs), strict=True)
    for record, excluded in corpus.entries:
        row: dict[str, Any] = {
            "id": record.id,
            "source": record.source and asdict(record.source),
            "excluded": excluded and excluded._asdict(),
        }
        if isinstance(record, Article):
            row |= {"title": record.title, "references": record.reference_summaries}
        if not excluded:
            row["systems"] = {run.name: asdict(one) for run, one in zip(runs, next(outcomes), strict=True)}
        yield row


def _describe_data(corpus: Corpus) -> Data:
    articles = corpus.scored_articles()
    texts = [stable_hash([one.title, one.abstract, list(one.reference_summaries)]) for one in articles]
    return Data(
        files=corpus.files,
        hash=stable_hash(sorted(texts)),  # the same whatever the order and format of the files
        records=len(corpus.entries),
        scored=len(articles),
        excluded=corpus.exclusions(),
        without_title=sum(not article.title.strip() for article in articles),
        repeated=len(articles) - len({record_key(article.id, article.doi) for article in articles}),
    )


def _aggregate(run: Run, signature: str) -> System:
    def reasons(status: str) -> dict[str, int]:
        found = Counter(outcome.reason or "unknown" for outcome in run.outcomes if outcome.status == status)
        return dict(found.most_common())

    return System(
        name=run.name,
        kind="model" if run.model_version else "yardstick",
        model_version=run.model_version,
        signature=signature,
        scores=dict(zip(MEASURES, estimate_means(run.table(MEASURES)), strict=True)),
        fallbacks=reasons("fallback"),
        failures=reasons("failed"),
        speed=run.speed,
    )


def _signature(run: Run, data: Data, settings: Mapping[str, Mapping[str, Any]]) -> str:
    """One line to quote beside a score."""
    model = {"model_version": run.model_version, **settings["blurbs"]} if run.model_version else {}
    parts = {**model, "data": data.hash, "n": data.scored, **settings["rouge"], **settings["statistics"]}
    return "|".join(f"{key}:{value}" for key, value in parts.items())


def _compare(runs: Sequence[Run], baseline: str | None) -> Iterator[Comparison]:
    """Each model against every row after it, with the baseline after the other models."""
    rows = [run for run in runs if run.name != REFERENCE]
    rows.sort(key=lambda run: (not run.model_version, run.name == baseline))
    for index, run in enumerate(rows):
        for other in rows[index + 1 :] if run.model_version else []:
            differences = paired_differences(run.table(ROUGE), other.table(ROUGE))
            yield Comparison(run.name, other.name, dict(zip(ROUGE, differences, strict=True)))
