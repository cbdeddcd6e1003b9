"""Logging that cannot hold a caller's text."""

import logging
import traceback

# Serve stamps this logger's lines with the request's id, and writes them to the replica's log.
log = logging.getLogger("ray.serve")


def log_failure(error: BaseException) -> None:
    """Without the error's message, which may quote an article."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("Unexpected %s\n%s", type(error).__name__, frames)
