"""The articles that benchmarks run on."""

import random
from collections.abc import Sequence

from scibrief import Article
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all


def read_articles(inputs: Sequence[str]) -> list[Article]:
    return [
        record for record in read_all(expand_inputs(inputs), ReadOptions()) if isinstance(record, Article)
    ]


def sample_articles(inputs: Sequence[str], count: int) -> list[Article]:
    articles = read_articles(inputs)
    random.Random(0).shuffle(articles)
    return articles[:count]
