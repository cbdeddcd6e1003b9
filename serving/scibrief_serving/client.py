"""The ingress's side of one model's deployment."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence

from ray.exceptions import RayActorError, RayError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError, RayServeException
from ray.serve.handle import DeploymentHandle

from scibrief_serving.models import Row
from scibrief_serving.refusal import Refusal
from scibrief_serving.replica import ModelFailure

_TRIES = 3
_HEALTH_SECONDS = 3
_RECENT_SECONDS = 30


class ModelClient:
    """Sends each item on its own. So queues and autoscaling count items, however callers bundle them,
    and one large request is shared among the replicas."""

    def __init__(self, name: str, handle: DeploymentHandle, timeout_seconds: float) -> None:
        self._name, self._handle, self._timeout_seconds = name, handle, timeout_seconds
        self._open_requests = 0
        self._answered_at = -math.inf
        self._is_closed = False

    async def answer(self, items: Sequence[object]) -> list[Row]:
        """The records of all the items, or a Refusal. A refused request's queued items are dropped."""
        if self._is_closed:
            raise Refusal("model_unavailable", "the service is stopping")
        calls = [asyncio.create_task(self._answer_one(item)) for item in items]
        self._open_requests += 1
        try:
            async with asyncio.timeout(self._timeout_seconds):
                return [row for rows in await asyncio.gather(*calls) for row in rows]
        except TimeoutError:
            raise Refusal("timed_out", f"no answer within {self._timeout_seconds:g} seconds") from None
        finally:
            self._open_requests -= 1
            for call in calls:
                call.cancel()

    async def _answer_one(self, item: object) -> list[Row]:
        for _ in range(_TRIES):
            response = self._handle.answer.remote(item)
            try:
                rows: list[Row] = await response
            except asyncio.CancelledError:
                response.cancel()
                raise
            except BackPressureError:
                raise Refusal("queue_full", f"{self._name} has too much work: try again shortly") from None
            except (RayActorError, ModelFailure):  # answering changes nothing, so another replica may try
                self._answered_at = -math.inf
            except DeploymentUnavailableError:
                break
            else:
                self._answered_at = time.monotonic()
                return rows
        raise Refusal("model_unavailable", f"{self._name} cannot answer now: try again shortly")

    async def is_answering(self) -> bool:
        if self._is_closed:
            return False
        # A question would only wait in the queue, behind work that proves the point.
        if self._open_requests and time.monotonic() - self._answered_at < _RECENT_SECONDS:
            return True
        response = self._handle.is_well.remote()
        try:
            async with asyncio.timeout(_HEALTH_SECONDS):
                return bool(await response)
        except (TimeoutError, RayError, RayServeException):
            response.cancel()
            return False

    async def close(self) -> None:
        """Take no more requests, and wait for the open ones."""
        self._is_closed = True
        while self._open_requests:
            await asyncio.sleep(0.05)


class Choice:
    """The models of one kind that the operator loaded. `field` is where a request names one."""

    def __init__(self, field: str, clients: Mapping[str, ModelClient]) -> None:
        self.field, self.clients = field, clients

    def pick(self, name: str | None) -> ModelClient:
        name = next(iter(self.clients), "") if name is None else name
        if name not in self.clients:
            loaded = f"must be one of: {', '.join(self.clients)}" if self.clients else "is not served here"
            raise Refusal("unknown_model", f"{self.field} {loaded}", [self.field])
        return self.clients[name]
