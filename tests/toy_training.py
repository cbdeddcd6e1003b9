"""A few articles, and a bare training loop for checking tasks without the trainer."""

import shutil

from pydantic import TypeAdapter

from scibrief.records import Article
from scibrief.summarizers import sources
from scibrief.training.tasks import ModelSettings, OptimizerSettings, build_task

SCRATCH = {"width": 32, "layers": 2, "heads": 2, "feed_forward": 64, "vocabulary": 500}
ARTICLES = [
    Article(id=title, title=title, abstract=abstract, reference_summaries=[summary])
    for title, abstract, summary in [
        (
            "Bright films",
            "We grew β-Ga2O3 films, 3.5 µm thick, on sapphire. They glow under ultraviolet light.",
            "Films of β-Ga2O3 that are 3.5 µm thick glow.",
        ),
        (
            "A mild coupling",
            "InBr3 couples (E)-1,2-dichloroethene with thiols in water. The catalyst survives ten runs, "
            "and the products need no column.",
            "In water, InBr3 couples thiols with (E)-1,2-dichloroethene.",
        ),
        (
            "Sleepy flies",
            "Flies that lack one channel sleep twice as long.",
            "One channel keeps flies awake.",
        ),
    ]
]


def make_task(kind, seed=0, **model):
    settings = TypeAdapter(ModelSettings).validate_python({"kind": kind, "dropout": 0.0} | model)
    return build_task(settings, OptimizerSettings(learning_rate=1e-2), seed, lambda: ARTICLES)


def batch_of(task, articles=ARTICLES):
    return task.collate([pair for article in articles for pair in task.encode(article)])


def fit(task, steps, articles=ARTICLES):
    model, batch = task.build_model(), batch_of(task, articles)
    plan = task.build_optimizer(model, steps)
    for step in range(1, steps + 1):
        for group, learning_rate in zip(plan.optimizer.param_groups, plan.learning_rates, strict=True):
            group["lr"] = learning_rate(step)
        plan.optimizer.zero_grad()
        model(**batch)[0].backward()
        plan.optimizer.step()
    return model


def save(task, model, folder):
    trained = {name: value.detach() for name, value in model.named_parameters() if value.requires_grad}
    task.save(trained, folder, {"data_hash": "0123abcd", "config": {}, "results": {"steps": 3}})
    return folder


def serve_from_hub(folder, tmp_path, monkeypatch):
    """A hub id whose one revision, c0ffee, is this folder."""
    snapshot = shutil.copytree(folder, tmp_path / "c0ffee")
    monkeypatch.setattr(sources, "_download", lambda repo, revision: snapshot)
    return "acme/tiny"
