import asyncio
from types import SimpleNamespace

import pytest
from ray.exceptions import ActorDiedError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError

from scibrief_serving.client import ModelClient
from scibrief_serving.refusal import Refusal

NEVER = object()


def client_with(*outcomes, timeout_seconds=60):
    """Its handle's calls end in these ways, in turn. Also gives the calls."""
    calls, left = [], iter(outcomes)

    def remote(*_):
        calls.append(call := asyncio.get_running_loop().create_future())
        if (outcome := next(left)) is not NEVER:
            (call.set_exception if isinstance(outcome, Exception) else call.set_result)(outcome)
        return call

    method = SimpleNamespace(remote=remote)
    return ModelClient("m", SimpleNamespace(answer=method, is_well=method), timeout_seconds), calls


def test_an_item_whose_replica_died_is_sent_again_and_keeps_its_place():
    client, _ = client_with(ActorDiedError(), ["a"], ["b", "c"])
    assert asyncio.run(client.answer([1, 2])) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("outcomes", "reason"),
    [
        ([ActorDiedError()] * 3, "model_unavailable"),
        ([DeploymentUnavailableError("m")], "model_unavailable"),
        ([BackPressureError(num_queued_requests=1, max_queued_requests=1)], "queue_full"),
        ([NEVER], "timed_out"),
    ],
)
def test_a_refused_request_drops_its_other_items(outcomes, reason):
    client, calls = client_with(NEVER, *outcomes, timeout_seconds=0.2)

    async def scenario():
        with pytest.raises(Refusal, match=reason):
            await client.answer([1, 2])
        await asyncio.sleep(0)
        assert calls[0].cancelled()

    asyncio.run(scenario())


def test_a_busy_model_is_healthy_and_an_idle_one_is_asked():
    client, calls = client_with(["a"], NEVER, False)

    async def scenario():
        await client.answer([1])
        waiting = asyncio.create_task(client.answer([2]))
        await asyncio.sleep(0.01)
        assert await client.is_answering() and len(calls) == 2
        calls[1].set_result([])
        await waiting
        assert not await client.is_answering()

    asyncio.run(scenario())
