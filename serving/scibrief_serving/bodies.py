"""From bytes to a validated request, and from a result to bytes.

FastAPI's own parsing reads a body of any size, and repeats the caller's text in its errors.
"""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse

from scibrief_serving.limits import MAX_BODY_BYTES, MAX_BODY_SECONDS
from scibrief_serving.refusal import Refusal

_Schema = TypeVar("_Schema", bound=BaseModel)

_INLINE_BYTES = 50_000  # parsing this much is quicker than handing it to a thread
_NAMED_FIELDS = 10
_MESSAGES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "model_type": "must be a JSON object",
    "too_long": "has more than {max_length:,} items",
}


class JsonAnswer(JSONResponse):
    def render(self, content: Any) -> bytes:
        # An error may quote half a surrogate pair.
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


async def read_request(request: Request, schema: type[_Schema]) -> _Schema:
    body = await _read(request)
    if len(body) <= _INLINE_BYTES:
        return parse(body, schema)
    return await asyncio.to_thread(parse, body, schema)


async def _read(request: Request) -> bytes:
    too_large = Refusal("body_too_large", f"the body is larger than {MAX_BODY_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(MAX_BODY_SECONDS):
            async for chunk in request.stream():
                if len(body) + len(chunk) > MAX_BODY_BYTES:
                    raise too_large
                body += chunk
    except TimeoutError:
        raise Refusal("slow_body", f"the body did not arrive within {MAX_BODY_SECONDS} seconds") from None
    return bytes(body)


def parse(body: bytes, schema: type[_Schema]) -> _Schema:
    values = _decode(body)
    if isinstance(values, dict):
        # Each unknown key costs an error, and the first few say all there is to say.
        unknown = [key for key in values if key not in schema.model_fields][:_NAMED_FIELDS]
        values = {key: values[key] for key in [*schema.model_fields, *unknown] if key in values}
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = error.errors(include_input=False, include_url=False)[:_NAMED_FIELDS]
    fields = [_field(problem) for problem in problems]
    detail = "; ".join(
        f"{field} {_message(problem)}" for field, problem in zip(fields, problems, strict=True)
    )
    raise Refusal("invalid_field", detail, fields)


def _decode(body: bytes) -> object:
    try:
        return json.loads(body, strict=False)  # raw line breaks in a pasted abstract do no harm
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError as error:
        cause = f"byte {error.start + 1} is not UTF-8"
    except RecursionError:
        cause = "it nests too deep"
    except ValueError:
        cause = "a number is too large"
    raise Refusal("broken_json", f"the body is not valid JSON: {cause}")


def _field(problem: Mapping[str, Any]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:50]}" for part in problem["loc"])
    return "".join(parts).removeprefix(".") or "body"


def _message(problem: Mapping[str, Any]) -> str:
    if problem["type"] in _MESSAGES:
        return _MESSAGES[problem["type"]].format_map(problem.get("ctx", {}))
    return str(problem["msg"]).removeprefix("Value error, ").replace("Input should", "must", 1)
