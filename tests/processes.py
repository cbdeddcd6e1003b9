"""For tests that start, watch and kill processes of their own."""

import os
import time

import psutil


def users_environment(**variables):
    """Without what an embedded Ray in this process has set, so that a child must look after itself."""
    ours = ("RAY_", "GLOO_", "NCCL_", "MALLOC_")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(ours) and not name.lower().endswith("_proxy")
    }
    return kept | {name: str(value) for name, value in variables.items()}


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
