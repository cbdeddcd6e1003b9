"""The page's files, and the two calls that it makes."""

import asyncio
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from pydantic import Field
from starlette.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

from scibrief_serving import examples
from scibrief_serving.bodies import JsonAnswer, read_request
from scibrief_serving.client import Choice
from scibrief_serving.models import SummaryItem
from scibrief_serving.page.highlights import article_view, paper_view
from scibrief_serving.schemas import ArticleInput, LinkRequest, PaperInput, SummarizeRequest

_STATIC = Path(__file__).parent / "static"
_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class _OneArticle(SummarizeRequest):
    articles: list[ArticleInput] = Field(min_length=1, max_length=1)


class _OnePaper(LinkRequest):
    papers: list[PaperInput] = Field(min_length=1, max_length=1)


def add_page(api: FastAPI, summarizers: Choice, linkers: Choice) -> None:
    routes = APIRouter(include_in_schema=False)
    index = (_STATIC / "index.html").read_bytes()

    @routes.get("/")
    async def page() -> Response:
        return HTMLResponse(index, headers={"Content-Security-Policy": _POLICY})

    @routes.get("/static/examples.json")
    async def example() -> Response:
        return JsonAnswer({"article": examples.ARTICLE, "paper": examples.PAPER})

    @routes.post("/page/summarize")
    async def summarize(request: Request) -> Response:
        asked = await read_request(request, _OneArticle)
        [blurb] = await summarizers.pick(asked.model).answer([SummaryItem(asked.articles[0], asked.words)])
        view = await asyncio.to_thread(article_view, asked.articles[0], blurb["summary"])
        return JsonAnswer({"blurb": blurb, **view})

    @routes.post("/page/link")
    async def link(request: Request) -> Response:
        asked = await read_request(request, _OnePaper)
        links = await linkers.pick(asked.linker).answer(asked.papers)
        return JsonAnswer({"links": links, "sentences": await asyncio.to_thread(paper_view, asked.papers[0])})

    api.include_router(routes)
    api.mount("/static", StaticFiles(directory=_STATIC))
