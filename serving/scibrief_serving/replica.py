"""One copy of a model, which gathers the items of many requests into batches."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ray import serve

from scibrief.errors import ScibriefError
from scibrief_serving.logs import log_failure
from scibrief_serving.loopback import keep_to_loopback
from scibrief_serving.metrics import ModelMetrics
from scibrief_serving.models import Model, Row, load_model
from scibrief_serving.settings import ReplicaSettings

_Result = TypeVar("_Result")

_STUCK_SECONDS = 600
# Of a batch's time: about what its callers need to come back through the proxy and the ingress.
_WAIT_SHARE = 0.06
_MODEL_AT_FAULT = {"model_error", "linker_error"}


class ModelFailure(Exception):
    """Tells the ingress that this replica could not answer. It holds no text of the caller's."""


class ModelRunner:
    """Runs a model in a thread of its own, so that the event loop goes on, and knows whether it is well."""

    def __init__(self, load: Callable[[], Model]) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._model = self._thread.submit(load).result()
        # Also warms the model up, before Serve sends it any traffic.
        self._thread.submit(self._model.check).result()
        self._fault: str | None = None
        self._busy_since: float | None = None

    async def answer(self, items: list[Any]) -> list[list[Row]]:
        self._busy_since = time.monotonic()
        try:
            answers = await self._in_thread(self._model.answer, items)
            if any(row["reason"] in _MODEL_AT_FAULT for rows in answers for row in rows):
                await self._in_thread(self._model.check)  # the item's fault, or a lost GPU?
        except ScibriefError as error:
            self._fault = str(error)
            raise ModelFailure from None
        except Exception as error:
            log_failure(error)
            raise ModelFailure from None
        finally:
            self._busy_since = None
        return answers

    def fault(self) -> str | None:
        if self._busy_since is not None and time.monotonic() - self._busy_since > _STUCK_SECONDS:
            return f"a batch has run for over {_STUCK_SECONDS} seconds"
        return self._fault

    async def _in_thread(self, function: Callable[..., _Result], *arguments: object) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)


class ModelReplica:
    def __init__(self, kind: str, settings: ReplicaSettings) -> None:
        keep_to_loopback()
        self._runner = ModelRunner(lambda: load_model(settings))
        self._metrics = ModelMetrics(kind, settings.name)
        self._between_batches = asyncio.Event()
        self._between_batches.set()
        self._settings = settings
        # Not a decorator, whose queue would belong to the class and its sizes to the code.
        self._batched = serve.batch(
            max_batch_size=settings.max_batch, batch_wait_timeout_s=settings.batch_wait_ms / 1000
        )(self._answer_batch)

    async def answer(self, item: object) -> list[Row]:
        # Serve counts a batch's wait from its oldest item. Were that one queued during the last batch, the
        # next would start at once, and the callers just answered would never share a batch with it.
        if self._settings.max_batch > 1:
            await self._between_batches.wait()
        return list(await self._batched(item))

    async def _answer_batch(self, items: list[object]) -> list[list[Row]]:
        started = time.monotonic()
        self._between_batches.clear()
        try:
            answers = await self._runner.answer(items)
        finally:
            self._between_batches.set()
        seconds = time.monotonic() - started
        self._metrics.record_batch(answers, seconds)
        if least := self._settings.batch_wait_ms / 1000:
            self._batched.set_batch_wait_timeout_s(max(least, _WAIT_SHARE * seconds))
        return answers

    async def is_well(self) -> bool:
        return self._runner.fault() is None

    async def check_health(self) -> None:
        """Serve calls this, and replaces a replica that raises."""
        if fault := self._runner.fault():
            raise ScibriefError(fault)
