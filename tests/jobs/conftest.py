import logging
import sys

import pytest

from scibrief_jobs.cli import main


@pytest.fixture
def scibrief(monkeypatch, capsys):
    """Run the command in this process. Gives its exit status, standard output and standard error."""
    for logger in map(logging.getLogger, ["scibrief", "scibrief_jobs", "scibrief_serving"]):
        for name in ("handlers", "propagate", "level"):
            monkeypatch.setattr(logger, name, getattr(logger, name))  # restores what the command sets

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["scibrief", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return (ending.value.code, *capsys.readouterr())

    return run
