from tests.jobs.conftest import scibrief
from tests.stages.summarize.conftest import summarize

__all__ = ["scibrief", "summarize"]
