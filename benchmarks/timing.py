"""Timing on equal terms."""

import os
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import torch

from scibrief.allocator import KEEP_FREED_MEMORY

_Result = TypeVar("_Result")


def use_threads_as_a_worker(threads: int) -> None:
    """Gives all sides the allocator of scibrief's workers. That takes a restart of the process."""
    if any(name not in os.environ for name in KEEP_FREED_MEMORY):
        os.execve(sys.executable, sys.orig_argv, KEEP_FREED_MEMORY | os.environ)
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    torch.set_num_threads(threads)


def best_seconds(run: Callable[[], _Result], rounds: int) -> tuple[float, _Result]:
    times = []
    for _ in range(rounds):
        started, result = time.perf_counter(), run()
        times.append(time.perf_counter() - started)
    return min(times), result
