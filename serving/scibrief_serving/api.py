"""The HTTP routes."""

import asyncio
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException

from scibrief_serving import examples, schemas
from scibrief_serving.bodies import JsonAnswer, read_request
from scibrief_serving.client import Choice
from scibrief_serving.gate import Gate
from scibrief_serving.metrics import cluster_metrics
from scibrief_serving.models import SummaryItem
from scibrief_serving.openapi import add_request_schemas, documented
from scibrief_serving.page.routes import add_page
from scibrief_serving.refusal import Problem, Refusal


def create_api(summarizers: Choice, linkers: Choice, key: str | None) -> FastAPI:
    api: FastAPI = FastAPIOffline(
        title="scibrief",
        version="1",
        summary="Table-of-contents blurbs and citation links.",
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
    )
    api.add_middleware(Gate, key=key)
    api.add_exception_handler(HTTPException, _no_route)
    api.include_router(_work_routes(summarizers, linkers))
    api.include_router(_operator_routes(summarizers, linkers))
    add_page(api, summarizers, linkers)
    add_request_schemas(api, [schemas.SummarizeRequest, schemas.LinkRequest])
    return api


async def _no_route(request: Request, error: Any) -> Response:
    if error.status_code == 405:
        raise Refusal("wrong_method", f"this path does not take {request.method}: see /docs")
    raise Refusal("not_found", "there is no such path: see /docs")


def _work_routes(summarizers: Choice, linkers: Choice) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.post(
        "/summarize",
        response_model=schemas.SummarizeResponse,
        **documented(schemas.SummarizeRequest, {"articles": [examples.ARTICLE], "words": 25}),
    )
    async def summarize(request: Request) -> Response:
        """A blurb for each article. One that cannot be summarized has its own `status` and `reason`."""
        asked = await read_request(request, schemas.SummarizeRequest)
        items = [SummaryItem(article, asked.words) for article in asked.articles]
        return JsonAnswer({"results": await summarizers.pick(asked.model).answer(items)})

    @routes.post(
        "/link",
        response_model=schemas.LinkResponse,
        **documented(schemas.LinkRequest, {"papers": [examples.PAPER]}),
    )
    async def link(request: Request) -> Response:
        """For each citance, the sentences of its paper that it refers to, and their facets."""
        asked = await read_request(request, schemas.LinkRequest)
        return JsonAnswer({"results": await linkers.pick(asked.linker).answer(asked.papers)})

    @routes.get("/models", responses={401: {"model": Problem}})
    async def models() -> schemas.ModelsResponse:
        """The summarizers and linkers that the operator loaded."""
        return schemas.ModelsResponse(models=list(summarizers.clients), linkers=list(linkers.clients))

    return routes


def _operator_routes(summarizers: Choice, linkers: Choice) -> APIRouter:
    routes = APIRouter()
    clients = [*summarizers.clients.values(), *linkers.clients.values()]

    @routes.head("/healthz", include_in_schema=False)
    @routes.get("/healthz", responses={503: {"model": Problem}})
    async def health() -> dict[str, str]:
        """200 while every model answers, busy or not. Needs no key."""
        if not all(await asyncio.gather(*(client.is_answering() for client in clients))):
            raise Refusal("model_unavailable", "a model does not answer")
        return {"status": "ok"}

    @routes.get("/metrics", response_class=Response, responses={401: {"model": Problem}})
    async def metrics() -> Response:
        """Prometheus metrics of all the replicas."""
        return Response(await cluster_metrics(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
