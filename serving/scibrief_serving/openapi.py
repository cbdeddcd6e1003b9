"""What FastAPI cannot work out by itself, since the routes read their own bodies."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from scibrief_serving.refusal import STATUSES, Problem

_REFERENCE = "#/components/schemas/{model}"


def documented(schema: type[BaseModel], example: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments for the decorator of a route that takes this body."""
    content = {"schema": {"$ref": _REFERENCE.format(model=schema.__name__)}, "example": example}
    responses = {
        status: {"model": Problem, "description": _reasons(status)}
        for status in STATUSES.values()
        if status not in (404, 405)
    }
    body = {"required": True, "content": {"application/json": content}}
    return {"responses": responses, "openapi_extra": {"requestBody": body}}


def _reasons(status: int) -> str:
    return " or ".join(f"`{reason}`" for reason, its_status in STATUSES.items() if its_status == status)


def add_request_schemas(api: FastAPI, requests: Sequence[type[BaseModel]]) -> None:
    """Call once the routes are in place."""
    document = api.openapi()
    _, schemas = models_json_schema([(schema, "validation") for schema in requests], ref_template=_REFERENCE)
    document["components"]["schemas"] |= schemas["$defs"]
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    api.openapi = lambda: document  # type: ignore[method-assign]
