"""Keeping Ray's messages off the terminal."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, TextIO

import ray.data  # noqa: F401  It sets up its loggers on import, which must happen before they are diverted.
from ray._private import worker as ray_worker

from scibrief.stages.temporary import replaced


@contextmanager
def ray_logs_to(log_file: Path) -> Iterator[None]:
    """Divert Ray's loggers, and what it relays from workers and the raylet, from the terminal."""
    log_file.parent.mkdir(parents=True, exist_ok=True)
    print_relayed = ray_worker.print_worker_logs
    with ExitStack() as stack:
        log = stack.enter_context(log_file.open("a", buffering=1, encoding="utf-8", errors="replace"))

        def relay(data: dict[str, Any], _terminal: Any, ignore_prefix: bool = False) -> None:
            # This actor of Ray Train complains every second that there is no dashboard.
            if data.get("actor_name") != "PlacementGroupCleaner":
                print_relayed(data, log, ignore_prefix)

        stack.enter_context(replaced(ray_worker, "print_worker_logs", relay))
        to_file = logging.StreamHandler(log)
        to_file.setLevel(logging.INFO)
        for logger in map(logging.getLogger, ["ray", "ray.data", "ray.train", "ray.tune", "py.warnings"]):
            kept = [handler for handler in logger.handlers if not isinstance(handler, logging.StreamHandler)]
            stack.enter_context(replaced(logger, "handlers", [*kept, to_file]))
            stack.enter_context(replaced(logger, "propagate", False))
        logging.captureWarnings(True)
        stack.callback(logging.captureWarnings, False)
        if sys.stderr is sys.__stderr__:
            stack.enter_context(_native_stderr_to(log))
        yield


@contextmanager
def _native_stderr_to(log: TextIO) -> Iterator[None]:
    """Ray's C++ core writes to descriptor 2 itself. That goes to the log, and `sys.stderr` stays put."""
    sys.stderr.flush()
    with (
        os.fdopen(
            os.dup(2), "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace"
        ) as terminal,
        redirect_stderr(terminal),
    ):
        os.dup2(log.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)
