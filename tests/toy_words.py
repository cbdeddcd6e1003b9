"""Made-up articles for the recurrent models: each names a compound that no other has."""

import random

from pydantic import TypeAdapter

from scibrief.records import Article
from scibrief.training.tasks import ModelSettings, OptimizerSettings, build_task
from scibrief.training.tasks.recurrent.start import write_start

SIZES = {"vocabulary": 100, "embedding": 16, "hidden": 24}
_FILLERS = ["Rain fell all week.", "The lab was cold.", "Samples came by post.", "Nobody had tried."]


def toy_articles(count, seed=0):
    draw, articles = random.Random(seed), []
    for _ in range(count):
        name = f"Cd{draw.randint(2, 999)}Zn{draw.randint(2, 999)}Se"
        sentences = draw.sample(_FILLERS, 2)
        sentences.insert(draw.randint(0, 2), f"We found that {name} glows at night.")
        summary = f"Crystals of {name} glow."
        articles.append(
            Article(id=name, title="A find", abstract=" ".join(sentences), reference_summaries=[summary])
        )
    return articles


def start_of(folder, articles, **model):
    """Writes the model to start from, and gives a function that makes a task."""
    settings = TypeAdapter(ModelSettings).validate_python({"dropout": 0.0, "title_dropout": 0} | model)
    folder.mkdir()
    write_start(settings, 0, lambda: articles, folder)

    def task(start=folder, stage="", **optimizer):
        rates = OptimizerSettings(**{"learning_rate": 2e-2} | optimizer)
        return build_task(settings, rates, 0, list, str(start), stage)

    return task
