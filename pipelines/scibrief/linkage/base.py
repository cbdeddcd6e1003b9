"""The Linker, which jobs, endpoints and evaluation all call. No bad paper makes it raise."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from scibrief.linkage.digest import make_digest
from scibrief.linkage.document import Document, prepare_text, sentences_of
from scibrief.linkage.method import Choice, FacetModel, Method
from scibrief.records import Citance, Digest, Facet, Link, Paper

log = logging.getLogger(__name__)

MAX_SENTENCES = 10_000
MAX_PAPER_CHARS = 2_000_000
# A method compares a group of citances with the whole paper at once, so this bounds its memory.
GROUP_CITANCES = 128

_Fields = dict[str, Any]  # of a Link


class Linker:
    """Get one from `load_linker`. Papers never affect each other's links."""

    def __init__(self, method: Method, name: str, version: str) -> None:
        self._method = method
        self.name, self.version = name, version

    def link(self, papers: Iterable[Paper]) -> list[Link]:
        """One Link for each citance, in order."""
        return [
            self._record(paper, citance, fields)
            for paper in papers
            for citance, fields in zip(paper.citances, self._answers(paper), strict=True)
        ]

    def digest(self, paper: Paper, links: Iterable[Link] | None = None) -> Digest:
        """The paper's digest. Pass its links if you have them already."""
        return make_digest(paper.id, self.link([paper]) if links is None else links)

    def facets_of_gold(self, paper: Paper) -> list[tuple[Facet, ...]]:
        """Each citance's facets given the right sentences, which scores the facets by themselves."""
        return facets_of_gold(self._method.facets, paper, Document.of(paper))

    def _record(self, paper: Paper, citance: Citance, fields: _Fields) -> Link:
        return Link(
            paper_id=paper.id, citance_id=citance.id, linker=self.name, linker_version=self.version, **fields
        )

    def _answers(self, paper: Paper) -> list[_Fields]:
        if not paper.citances:
            return []
        try:
            document = linkable_document(paper)
            texts = [prepare_text(citance.text) for citance in paper.citances]
            choices = {"": Choice()}
            for group in citance_groups(texts):
                choices.update(zip(group, self._method.choose(document, group), strict=True))
            return [link_fields(self._method.facets, document, text, choices[text]) for text in texts]
        except Unlinkable as problem:
            return [_no_link(*problem.args)] * len(paper.citances)
        except Exception as error:  # one paper must not end a job or a batch
            log.debug("Linking %r failed", paper.id, exc_info=True)
            return [_no_link("failed", "linker_error", f"{type(error).__name__}: {error}")] * len(
                paper.citances
            )


class Unlinkable(Exception):
    """Its arguments are the status, the reason and the detail of every Link of the paper."""


def linkable_document(paper: Paper) -> Document:
    if (sum(len(sentence.text) for sentence in paper.sentences) or len(paper.text)) > MAX_PAPER_CHARS:
        raise Unlinkable("failed", "oversized_paper", f"the paper has over {MAX_PAPER_CHARS:,} characters")
    sentences = sentences_of(paper)
    if len(sentences) > MAX_SENTENCES:
        raise Unlinkable("failed", "oversized_paper", f"the paper has over {MAX_SENTENCES:,} sentences")
    for id, count in Counter(sentence.id for sentence in sentences).most_common(1):
        if count > 1:
            raise Unlinkable("failed", "repeated_sentence_id", f"{count} sentences have the id {id}")
    document = Document(sentences, paper.title)
    if not any(document.texts):
        raise Unlinkable("skipped", "empty_paper", "the paper has no text")
    return document


def citance_groups(texts: Sequence[str]) -> list[list[str]]:
    """The distinct texts that are not empty. Sorted, so that the order of citances changes no link."""
    distinct = sorted(set(texts) - {""})
    count = -(-len(distinct) // GROUP_CITANCES)
    return [distinct[start::count] for start in range(count)]


def link_fields(facets: FacetModel, document: Document, citance: str, choice: Choice) -> _Fields:
    if not citance:
        return _no_link("skipped", "empty_citance", "the citance has no text")
    if not choice.places:
        return _no_link("skipped", "no_match", "nothing in the paper is like the citance")
    sentences = [document.sentences[place] for place in choice.places]
    return {
        "status": "ok",
        "sentence_ids": tuple(sentence.id for sentence in sentences),
        "sentences": tuple(sentence.text for sentence in sentences),
        "scores": tuple(round(float(score), 4) for score in choice.scores),
        "facets": facets(document, citance, choice.places),
    }


def facets_of_gold(facets: FacetModel, paper: Paper, document: Document) -> list[tuple[Facet, ...]]:
    return [
        facets(document, prepare_text(citance.text), places)
        if (places := document.places_of(citance.gold_sentence_ids))
        else ()
        for citance in paper.citances
    ]


def _no_link(status: str, reason: str, detail: str) -> _Fields:
    return {"status": status, "reason": reason, "detail": detail}
