"""The bodies of requests and answers."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainValidator,
    field_validator,
    model_validator,
)
from pydantic_core import core_schema

from scibrief.records import Blurb, Link
from scibrief_serving import limits


@dataclass(frozen=True)
class _MaxChars:
    """Pydantic's own limit also refuses half a surrogate pair, which should fail only its own record."""

    chars: int

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        documented = {"pydantic_js_updates": {"maxLength": self.chars}}
        return core_schema.no_info_after_validator_function(self._check, handler(source), metadata=documented)

    def _check(self, text: str) -> str:
        if len(text) > self.chars:
            raise ValueError(f"is longer than {self.chars:,} characters")
        return text


def _identifier(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("must be text or a whole number")
    return str(value)


Id = Annotated[str, PlainValidator(_identifier, str | int), _MaxChars(limits.MAX_ID_CHARS)]
Title = Annotated[str, _MaxChars(limits.MAX_TITLE_CHARS)]
SentenceText = Annotated[str, _MaxChars(limits.MAX_SENTENCE_CHARS)]


class _Record(BaseModel):
    """Other keys are ignored, so that a catalogue's lines can be sent as they are."""

    model_config = ConfigDict(strict=True)


class SpanInput(_Record):
    field: Literal["title", "abstract"]
    start: int = Field(ge=0, le=limits.MAX_ABSTRACT_CHARS)
    end: int = Field(ge=0, le=limits.MAX_ABSTRACT_CHARS)
    style: Literal["sub", "sup", "italic"]


class ArticleInput(_Record):
    """The text may hold inline HTML, JATS or MathML. With `spans`, it is taken as plain text."""

    id: Id | None = Field(None, description="By default the DOI, else a hash of the text.")
    doi: Id | None = None
    title: Title | None = None
    abstract: Annotated[str, _MaxChars(limits.MAX_ABSTRACT_CHARS)] | None = None
    spans: list[SpanInput] = Field([], max_length=limits.MAX_SPANS, fail_fast=True)


class SentenceInput(_Record):
    id: int | None = Field(None, gt=-(10**18), lt=10**18, description="By default its place, from 0.")
    text: SentenceText
    section: Title | None = None


class CitanceInput(_Record):
    """A sentence of another paper that cites this one."""

    id: Id | None = Field(None, description="By default its place, from 1.")
    text: SentenceText
    citing_paper_id: Id | None = None


class PaperInput(_Record):
    """The cited paper, as `sentences` or as plain `text`, whose sentences are then numbered from 0."""

    id: Id | None = None
    doi: Id | None = None
    title: Title | None = None
    sentences: list[SentenceInput] | None = Field(None, max_length=limits.MAX_SENTENCES, fail_fast=True)
    text: Annotated[str, _MaxChars(limits.MAX_PAPER_CHARS)] | None = None
    citances: list[CitanceInput] = Field(max_length=limits.MAX_CITANCES, fail_fast=True)

    @model_validator(mode="after")
    def _has_a_body(self) -> Self:
        if self.sentences is None and self.text is None:
            raise ValueError("needs sentences or text")
        return self


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class SummarizeRequest(_Request):
    articles: list[ArticleInput] = Field(max_length=limits.MAX_ARTICLES)
    model: str | None = Field(None, description="One of `GET /v1/models`. By default the first.")
    words: int | None = Field(None, ge=5, le=200, description="Length to aim for.")


class LinkRequest(_Request):
    papers: list[PaperInput] = Field(max_length=limits.MAX_PAPERS)
    linker: str | None = Field(None, description="One of `GET /v1/models`. By default the first.")

    @field_validator("papers")
    @classmethod
    def _few_citances(cls, papers: list[PaperInput]) -> list[PaperInput]:
        if sum(len(paper.citances) for paper in papers) > limits.MAX_CITANCES:
            raise ValueError(f"hold more than {limits.MAX_CITANCES} citances in all")
        return papers


class SummarizeResponse(BaseModel):
    results: list[Blurb] = Field(description="One for each article, in order.")


class LinkResponse(BaseModel):
    results: list[Link] = Field(description="One for each citance, in order.")


class ModelsResponse(BaseModel):
    """The names that a request may give. The first of each is the default."""

    models: list[str]
    linkers: list[str]
