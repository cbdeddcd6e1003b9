"""Download all that the default summarizer and linker need into HF_HOME, so that they run without the hub."""

import sys

from scibrief.errors import ScibriefError
from scibrief.linkage.registry import describe_linker
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model

if __name__ == "__main__":
    try:
        print("summarizer", describe_model("default", SummarySettings()).version)
        print("linker", describe_linker("default").version)
    except ScibriefError as error:
        sys.exit(f"error: {error}")
