"""Replaying a step as a CUDA graph: one launch in place of several hundred."""

import functools
import logging
from collections.abc import Callable

import torch

Step = Callable[[], None]

logger = logging.getLogger(__name__)


def recorded(step: Step, device: torch.device) -> Step:
    """`step` must launch the same kernels on the same addresses at every call. A CPU just calls it."""
    if device.type != "cuda":
        return step
    replay: Step | None = None

    def run() -> None:
        nonlocal replay
        with torch.cuda.device(device):
            if replay is None:
                replay = _run_and_record(step, _side_stream(torch.cuda.current_device()))
            else:
                replay()

    return run


def _run_and_record(step: Step, stream: torch.cuda.Stream) -> Step:
    # Libraries set up their workspaces at a stream's first call, which a graph cannot hold.
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    try:
        # Recording runs nothing. "thread_local" leaves a server's other threads free to use the GPU.
        with (
            torch.cuda.stream(stream),
            torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"),
        ):
            step()
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        _warn_once(str(error).partition("\n")[0])
        return step
    return graph.replay


@functools.cache
def _side_stream(device_index: int) -> torch.cuda.Stream:
    """The same for every batch, since cuBLAS keeps a workspace for each stream."""
    return torch.cuda.Stream(device_index)


@functools.cache
def _warn_once(cause: str) -> None:
    logger.warning("Decoding without CUDA graphs, which is slower. One could not be recorded: %s", cause)
