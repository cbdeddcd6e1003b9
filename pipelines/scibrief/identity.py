"""Stable hashes and keys. Stored outputs depend on them, so their results must never change."""

import hashlib
import json
import re
from dataclasses import astuple

from scibrief.records import Article

_DOI_PREFIX = re.compile(r"^(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:\s*)", re.IGNORECASE)


def stable_hash(value: object) -> str:
    """16 hex digits for any value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def bare_doi(doi: str) -> str:
    """The DOI without a resolver's address or a `doi:` label, in its own letter case."""
    return _DOI_PREFIX.sub("", doi.strip())


def record_key(record_id: str, doi: str | None) -> str:
    """What splits and updates go by: the normalised DOI, else the id."""
    return bare_doi(doi).lower() if doi else record_id


def input_hash(article: Article) -> str:
    """A hash of everything in the article that its blurb depends on."""
    return stable_hash([article.title, article.abstract, [astuple(span) for span in article.spans]])


def split_fraction(key: str, seed: int) -> float:
    """The key's fixed place in [0, 1), which decides its split whatever else the corpus holds."""
    return int(stable_hash([seed, key])[:13], 16) / 16**13
