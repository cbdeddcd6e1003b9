"""A summarizer or a linker, as something that answers a batch of validated items. No Ray here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple, Protocol

from scibrief.errors import ScibriefError
from scibrief.formats.fields.columns import Columns
from scibrief.formats.fields.rows import to_record
from scibrief.formats.papers.fields import BrokenPaper
from scibrief.formats.papers.paper_json import to_paper
from scibrief.linkage.registry import load_linker
from scibrief.records import Article, Blurb, BrokenRecord, Link, Paper, Source, Span
from scibrief.summarizers.registry import load_summarizer, with_words
from scibrief_serving import examples
from scibrief_serving.schemas import ArticleInput, PaperInput
from scibrief_serving.settings import LinkerSettings, ReplicaSettings, SummarizerSettings

Row = dict[str, Any]  # a Blurb or a Link

_COLUMNS: Columns = {"id": "id", "doi": "doi", "title": "title", "abstract": "abstract"}
_NO_FILE = Source("request", 1)


class Model(Protocol):
    def answer(self, items: Sequence[Any]) -> list[list[Row]]:
        """Each item's records. A bad item gets `failed` ones, and the others are none the worse."""
        ...

    def check(self) -> None:
        """Raise a ScibriefError unless the model can answer an ordinary item."""
        ...


def load_model(settings: ReplicaSettings) -> Model:
    device = "cuda" if settings.gpus else "cpu"
    if isinstance(settings, SummarizerSettings):
        return SummarizerModel(settings, device)
    assert isinstance(settings, LinkerSettings)
    return LinkerModel(settings, device)


class SummaryItem(NamedTuple):
    article: ArticleInput
    words: int | None = None


def read_article(given: ArticleInput) -> Article | BrokenRecord:
    """As the readers of files would, so that an article gets the same blurb here as in a job."""
    record = to_record(dict(given), _COLUMNS, _NO_FILE)
    if isinstance(record, BrokenRecord):
        return record
    if given.spans:
        spans = tuple(Span(**dict(span)) for span in given.spans)
        record = replace(record, title=given.title or "", abstract=given.abstract or "", spans=spans)
    return replace(record, source=None)


def read_paper(given: PaperInput) -> Paper | BrokenPaper:
    return to_paper(given.model_dump(exclude_none=True), _NO_FILE)


class SummarizerModel:
    def __init__(self, settings: SummarizerSettings, device: str) -> None:
        self._name = settings.name
        self._summarizer = load_summarizer(settings.model, device=device, **settings.blurbs.model_dump())

    def answer(self, items: Sequence[SummaryItem]) -> list[list[Row]]:
        places_by_length = defaultdict(list)
        for place, item in enumerate(items):
            places_by_length[item.words or self._summarizer.settings.words].append(place)
        blurbs: dict[int, Blurb] = {}
        for words, places in places_by_length.items():
            blurbs |= zip(
                places, self._blurbs([items[place].article for place in places], words), strict=True
            )
        return [[asdict(blurbs[place]) | {"model": self._name}] for place in range(len(items))]

    def _blurbs(self, articles: Sequence[ArticleInput], words: int) -> list[Blurb]:
        summarizer = with_words(self._summarizer, words)
        records = [read_article(article) for article in articles]
        written = iter(summarizer.summarize([record for record in records if isinstance(record, Article)]))
        blank = Blurb(id="", status="failed", model=self._name, model_version=summarizer.version)
        return [
            next(written)
            if isinstance(record, Article)
            else replace(blank, id=record.id, reason=record.reason, detail=record.detail)
            for record in records
        ]

    def check(self) -> None:
        article = read_article(ArticleInput.model_validate(examples.ARTICLE))
        assert isinstance(article, Article)
        [(blurb, draft)] = with_words(self._summarizer, 20).summarize_with_drafts([article])
        if draft is None:
            raise ScibriefError(f"model {self._name!r} fails on a test article: {blurb.detail}")
        # The fallback would hide this.
        if not any(map(str.strip, draft.candidates)):
            raise ScibriefError(f"model {self._name!r} writes nothing for a test article")


class LinkerModel:
    def __init__(self, settings: LinkerSettings, device: str) -> None:
        self._name = settings.name
        self._linker = load_linker(settings.model, device=device)

    def answer(self, items: Sequence[PaperInput]) -> list[list[Row]]:
        return [[asdict(link) | {"linker": self._name} for link in self._links(item)] for item in items]

    def _links(self, item: PaperInput) -> list[Link]:
        paper = read_paper(item)
        if isinstance(paper, Paper):
            return self._linker.link([paper])
        citance_ids = paper.citance_ids or [
            citance.id or str(number) for number, citance in enumerate(item.citances, 1)
        ]
        return [
            Link(
                paper_id=paper.id,
                citance_id=citance_id,
                status="failed",
                reason=paper.reason,
                detail=paper.detail,
                linker=self._name,
                linker_version=self._linker.version,
            )
            for citance_id in citance_ids
        ]

    def check(self) -> None:
        [link] = self._links(PaperInput.model_validate(examples.PAPER))
        if link.status == "failed":
            raise ScibriefError(f"linker {self._name!r} fails on a test paper: {link.detail}")
