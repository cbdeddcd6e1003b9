"""Print the output of `scibrief summarize ... -o FILE.jsonl` as a table of contents."""

import json
import sys
import textwrap
from pathlib import Path

with Path(sys.argv[1]).open(encoding="utf-8") as lines:
    for blurb in map(json.loads, lines):
        note = "" if blurb["status"] == "ok" else f"[{blurb['status']}: {blurb['reason']}] "
        print(f"\n{blurb['title']}")
        print(textwrap.fill(note + blurb["summary"], 100, initial_indent="    ", subsequent_indent="    "))
