"""report.html, for people who would not read report.json."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from scibrief.metrics.blurbs.plots import plot_rouge, plot_style
from scibrief.metrics.blurbs.report import ROUGE_LABELS, Corpus, Report, Run
from scibrief.metrics.blurbs.scoring import REFERENCE, UNGUARDED, usable_references
from scibrief.metrics.overlap import WORD, words_of
from scibrief.metrics.page import render_page
from scibrief.records import Article

# By rank, so that the examples show the range of quality and nobody picks them.
_PLACES = {"best": 1.0, "upper quartile": 0.75, "median": 0.5, "lower quartile": 0.25, "worst": 0.0}
_GUARDED_EXAMPLES = 3
_LISTED_EXCLUSIONS = 10


def render_report(report: Report, corpus: Corpus, runs: Sequence[Run]) -> str:
    articles = corpus.scored_articles()
    models = [run for run in runs if run.model_version]
    return render_page(
        "blurbs.html",
        report=report,
        rouge=ROUGE_LABELS,
        unguarded=dict(zip(UNGUARDED, ROUGE_LABELS.values(), strict=True)),
        reference_row=REFERENCE,
        rouge_plot=plot_rouge(report),
        style_plot=plot_style(report, runs),
        examples=[_example(label, index, articles[index], models) for index, label in _choose(models[0])],
        exclusions=list(islice((entry for entry in corpus.entries if entry.exclusion), _LISTED_EXCLUSIONS)),
    )


def _choose(run: Run) -> list[tuple[int, str]]:
    outcomes = run.outcomes
    ranked = sorted(range(len(outcomes)), key=lambda index: outcomes[index].scores["rouge_1"] or 0)
    chosen: dict[int, str] = {}
    for label, place in _PLACES.items():
        chosen.setdefault(ranked[round(place * (len(ranked) - 1))], label)
    guarded = [
        index
        for index, outcome in enumerate(outcomes)
        if index not in chosen and (outcome.unsupported or outcome.status == "fallback")
    ]
    return [*chosen.items(), *((index, "first choice in doubt") for index in guarded[:_GUARDED_EXAMPLES])]


def _example(label: str, index: int, article: Article, models: Sequence[Run]) -> dict[str, Any]:
    known = set(words_of(f"{article.title} {article.abstract}"))
    return {
        "label": label,
        "article": article,
        "references": [list(_pieces(reference, known)) for reference in usable_references(article)],
        "blurbs": [
            (run.name, run.outcomes[index], list(_pieces(run.outcomes[index].summary, known)))
            for run in models
        ],
    }


def _pieces(text: str, known: set[str]) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it is a word that the article lacks."""
    position = 0
    for word in WORD.finditer(text):
        if word[0].casefold() not in known:
            yield text[position : word.start()], False
            yield word[0], True
            position = word.end()
    yield text[position:], False
