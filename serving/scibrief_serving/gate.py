"""What every request passes: the key, the one shape of errors, and the metrics."""

import time

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.routing import get_route_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scibrief_serving.access import shows_key
from scibrief_serving.bodies import JsonAnswer
from scibrief_serving.logs import log_failure
from scibrief_serving.metrics import RequestMetrics
from scibrief_serving.refusal import Refusal

# All else needs the key, so that a new route is never open by oversight.
_OPEN_PATHS = frozenset(["/", "/healthz", "/docs", "/openapi.json"])
_OPEN_FOLDERS = ("/static/", "/docs/")
_CALLER_LEFT = 499


class Gate:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key
        self._metrics = RequestMetrics()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.monotonic(), _CALLER_LEFT

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if refusal := await self._pass_on(scope, receive, send_and_note):
                self._metrics.record_refusal(refusal.reason)
                await JsonAnswer(refusal.body, refusal.status, refusal.headers)(scope, receive, send_and_note)
        finally:
            # The route and not the path, or callers could make up any number of series.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.record_request(route, status, time.monotonic() - started)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> Refusal | None:
        if not self._may_enter(scope):
            return Refusal("unauthorized", "send the service's key as `Authorization: Bearer KEY`")
        try:
            await self._app(scope, receive, send)
        except Refusal as refusal:
            return refusal.with_traceback(None)  # whose frames hold the body
        except ClientDisconnect:
            pass
        except Exception as error:
            log_failure(error)
            return Refusal("internal_error", "the service's log has the cause, under this X-Request-ID")
        return None

    def _may_enter(self, scope: Scope) -> bool:
        path = get_route_path(scope)
        if self._key is None or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return True
        return shows_key(Headers(scope=scope).get("authorization", ""), self._key)
