"""How a job tells of an interruption, and of the records that failed."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from scibrief.errors import ScibriefError, UsageError

log = logging.getLogger(__name__)

DEFAULT_MAX_FAILED = 0.05


def _fraction(value: float) -> float:
    if not 0 <= value <= 1:  # typer's own bounds let nan through
        raise UsageError(f"--max-failed {value}: must be a fraction from 0 to 1")
    return value


MaxFailed = Annotated[
    float,
    typer.Option(metavar="FRACTION", callback=_fraction, help="Exit with status 1 if a larger share fails."),
]


@contextmanager
def interruptible() -> Iterator[None]:
    """For a job that resumes."""
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. The same command finishes what is missing.", file=sys.stderr)
        raise typer.Exit(130) from None


def warn_of_first_failure(place: str, reason: str, detail: str, report_file: str) -> None:
    cause = detail.removeprefix(f"{place}: ")
    log.warning("the first failure is at %s: %s: %.300s (see %s)", place, reason, cause, report_file)


def require_few_failures(failed: int, total: int, max_failed: float, *, what: str, advice: str) -> None:
    if failed / max(total, 1) > max_failed:
        raise ScibriefError(
            f"{failed:,} of {total:,} {what}, more than --max-failed {max_failed:g} allows. {advice}"
        )
