"""The content of stats.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from scibrief.about import package_version
from scibrief.metrics.corpus.tally import DENSITY_EDGES, SHARE_EDGES, Tally

FORMAT_VERSION = 1
WHOLE = "all"

_FREQUENT = 10
# The figures in the order shown, each with its label and its format.
FIGURES = {
    "records": ("Records", "{:,}"),
    "articles": ("Articles counted", "{:,}"),
    "without_summary": ("Articles without a summary", "{:,}"),
    "pairs": ("Pairs of article and summary", "{:,}"),
    "vocabulary": ("Different words", "{:,}"),
    "frequent_vocabulary": (f"Words seen more than {_FREQUENT} times", "{:,}"),
    "title_words": ("Words in a title", "{:.1f}"),
    "abstract_words": ("Words in an abstract", "{:.1f}"),
    "summary_words": ("Words in a summary", "{:.1f}"),
    "compression": ("Compression ratio", "{:.1f}"),
    "title_names": ("Chemical names in titles", "{:.1%}"),
    "abstract_names": ("Chemical names in abstracts", "{:.1%}"),
    "summary_names": ("Chemical names in summaries", "{:.1%}"),
    "one_novel_name": ("Summaries with a novel name", "{:.1%}"),
    "three_novel_names": ("Summaries with three or more", "{:.1%}"),
    "coverage": ("Coverage", "{:.2f}"),
    "density": ("Density", "{:.2f}"),
    "theta": ("Overlap θ", "{:.2f}"),
    "t80_pairs": ("Pairs with θ < 0.8", "{:,}"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Statistics:
    figures: dict[str, float | None]  # every one of FIGURES; None where it is undefined
    left_out: dict[str, int]  # records, by reason
    theta_histogram: list[int]
    fragment_histogram: list[list[int]]  # by coverage, then by density

    @classmethod
    def of(cls, tally: Tally) -> Self:
        counts, pairs = tally.counts, tally.counts["summary"]
        figures: dict[str, float | None] = {
            "records": tally.records,
            "articles": counts["abstract"],
            "without_summary": counts["without_summary"],
            "pairs": pairs,
            "vocabulary": tally.vocabulary.size(),
            "frequent_vocabulary": tally.vocabulary.size(more_than=_FREQUENT),
            "t80_pairs": counts["t80_pairs"],
        }
        for field in ("title", "abstract", "summary"):
            figures[f"{field}_words"] = _ratio(counts[f"{field}_words"], counts[field])
            figures[f"{field}_names"] = _ratio(counts[f"{field}_name_words"], counts[f"{field}_words"])
        for name in ("one_novel_name", "three_novel_names"):
            figures[name] = _ratio(counts[name], pairs)
        for name in ("compression", "coverage", "density", "theta"):
            figures[name] = _ratio(tally.sums[name], pairs)
        return cls(
            figures={name: figures[name] for name in FIGURES},
            left_out=dict(sorted(tally.reasons.items())),
            theta_histogram=tally.theta.tolist(),
            fragment_histogram=tally.fragments.tolist(),
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    scibrief_version: str
    files: list[str]
    splits: dict[str, Statistics]  # WHOLE, and those of an ingested input
    first_left_out: list[dict[str, str]]
    bin_edges: dict[str, list[float]]

    @classmethod
    def of(cls, files: Sequence[str], tallies: Mapping[str, Tally]) -> Self:
        return cls(
            scibrief_version=package_version(),
            files=list(files),
            splits={name: Statistics.of(tally) for name, tally in tallies.items()},
            first_left_out=[
                {"id": one.id, "source": one.source, "reason": one.reason, "detail": one.detail}
                for one in tallies[WHOLE].first_left_out
            ],
            bin_edges={"theta": SHARE_EDGES, "coverage": SHARE_EDGES, "density": DENSITY_EDGES},
        )

    def table(self) -> list[list[str]]:
        """The figures as text, with a column for each split, under a header."""
        rows = [["", *self.splits]]
        for name, (label, form) in FIGURES.items():
            values = (split.figures[name] for split in self.splits.values())
            rows.append([label, *("–" if value is None else form.format(value) for value in values)])
        return rows


def _ratio(part: float, whole: int) -> float | None:
    # Rounded, so that the order in which workers finish leaves no trace.
    return round(part / whole, 6) if whole else None
