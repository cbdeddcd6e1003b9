"""Progress on standard error: a bar on a terminal, a plain line now and then in a log."""

import time
from datetime import timedelta
from typing import Self

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 15


class Progress:
    """Use as `with Progress("Summarizing", total, "articles") as progress: progress.advance(n)`."""

    def __init__(self, label: str, total: int | None, unit: str, completed: int = 0) -> None:
        """`completed` is what earlier runs did: it counts towards the total, but not towards the rate."""
        self._label, self._total, self._unit = label, total, unit
        self._completed = self._completed_before = completed
        self._note = ""
        self._started = self._last_line = time.monotonic()
        self._console = Console(stderr=True)
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[status]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(label, total=total, completed=completed, status=self._status())

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        elif self._total is not None:
            self._print_line()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()

    def restart_clock(self, seconds_ago: float = 0) -> None:
        """Leave the time before that moment, such as that of loading a model, out of the rate."""
        self._started, self._completed_before = time.monotonic() - seconds_ago, self._completed

    def advance(self, count: int = 1, note: str = "") -> None:
        self._completed += count
        self._note = note
        self._bar.update(self._task, completed=self._completed, status=self._status())
        if not self._console.is_interactive and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._print_line()

    def _print_line(self) -> None:
        self._console.out(f"{self._label}: {self._status()}", highlight=False)
        self._last_line = time.monotonic()

    def _status(self) -> str:
        of_total = "" if self._total is None else f" of {self._total:,}"
        parts = [f"{self._completed:,}{of_total} {self._unit}"]
        if done := self._completed - self._completed_before:
            rate = done / max(time.monotonic() - self._started, 1e-9)
            parts.append(format_rate(rate))
            if self._total is not None:
                parts.append(f"{format_duration(max(self._total - self._completed, 0) / rate)} left")
        return ", ".join(filter(None, [*parts, self._note]))


def format_rate(per_second: float) -> str:
    return f"{per_second:,.0f}/s" if per_second >= 100 else f"{per_second:.3g}/s"


def format_duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
