"""The blurbs of a finished output, looked up by article for `--update`."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import TypeAdapter

from scibrief.formats.revisions import Revisions
from scibrief.identity import input_hash, record_key
from scibrief.records import Article, Blurb
from scibrief.stages.summarize.rows import to_row

_BLURB = TypeAdapter(Blurb)


class EarlierBlurbs:
    def __init__(
        self,
        blurbs: Iterable[Blurb],
        model_version: str,
        revisions: Revisions,
        pubmed_files: list[str] | None,
    ) -> None:
        """`pubmed_files` are the earlier sources that were PubMed XML. None if that is not known."""
        self._revisions = revisions
        self._pubmed_files = None if pubmed_files is None else set(pubmed_files)
        self.deleted: set[str] = set()
        # An empty name gives a temporary file that is gone with the process, so memory stays flat.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE blurbs (key, hash, reusable, blurb, superseded DEFAULT 0)")
        self._database.executemany(
            "INSERT INTO blurbs (key, hash, reusable, blurb) VALUES (?, ?, ?, ?)",
            (
                (record_key(b.id, b.doi), b.input_hash, _is_reusable(b, model_version), json.dumps(to_row(b)))
                for b in self._not_deleted(blurbs)
                if b.input_hash  # the others stand for lines that could not be read, not for articles
            ),
        )
        self._database.execute("CREATE INDEX by_hash ON blurbs (key, hash, reusable)")
        self._database.execute("CREATE INDEX by_state ON blurbs (key, superseded, hash)")

    def close(self) -> None:
        self._database.close()

    def take(self, article: Article) -> Blurb | None:
        """The article's earlier blurb if it still holds. Either way the article takes that blurb's place."""
        key, text_hash = record_key(article.id, article.doi), input_hash(article)
        # The same text under the bare id is the same article, before it was given its DOI.
        same_text, arguments = "key IN (?, ?) AND hash = ?", (key, article.id, text_hash)
        # Keys can repeat, so each article supersedes one blurb only: its own, if that can be told.
        if not self._supersede(same_text, arguments):
            self._supersede("key = ?", (key,))
        query = f"SELECT blurb FROM blurbs WHERE {same_text} AND reusable LIMIT 1"
        if (found := self._database.execute(query, arguments).fetchone()) is None:
            return None
        return replace(_BLURB.validate_json(found[0]), id=article.id, doi=article.doi, source=article.source)

    def not_taken(self) -> Iterator[Blurb]:
        rows = self._database.execute("SELECT blurb FROM blurbs WHERE NOT superseded ORDER BY rowid")
        blurbs = (_BLURB.validate_json(blurb) for (blurb,) in rows)
        # A revision may change an article's DOI together with its text.
        return (
            blurb for blurb in blurbs if not (self._is_of_pubmed(blurb) and self._revisions.gives(blurb.id))
        )

    def _not_deleted(self, blurbs: Iterable[Blurb]) -> Iterator[Blurb]:
        for blurb in blurbs:
            if self._revisions.deletes(blurb.id) and self._is_of_pubmed(blurb):
                self.deleted.add(blurb.id)
            else:
                yield blurb

    def _is_of_pubmed(self, blurb: Blurb) -> bool:
        """Another catalogue may have the same numbers for ids."""
        return self._pubmed_files is None or bool(blurb.source and blurb.source.file in self._pubmed_files)

    def _supersede(self, condition: str, arguments: tuple[str, ...]) -> bool:
        first = f"SELECT rowid FROM blurbs WHERE {condition} AND superseded = 0 LIMIT 1"
        update = f"UPDATE blurbs SET superseded = 1 WHERE rowid = ({first})"
        return self._database.execute(update, arguments).rowcount > 0


def _is_reusable(blurb: Blurb, model_version: str) -> bool:
    return blurb.status == "edited" or (blurb.status != "failed" and blurb.model_version == model_version)
