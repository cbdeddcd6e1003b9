"""Why a record or a file cannot be read, and the limits that readers enforce."""

from typing import Literal

MAX_RECORD_CHARS = 16_000_000
MAX_FIELD_CHARS = 1_000_000
MAX_NESTING = 100

# These codes are stored in outputs and reports, so they never change.
Reason = Literal[
    "bad_bytes",
    "broken_json",
    "damaged_file",
    "empty_file",
    "gzip_bomb",
    "lone_surrogate",
    "nested_too_deep",
    "newer_version",
    "not_an_object",
    "oversized_record",
    "ragged_row",
    "unclosed_quote",
    "unknown_columns",
    "unknown_encoding",
    "unreadable_file",
    "unsupported_format",
    "wrong_type",
]


class Unreadable(Exception):
    """A reader yields this in place of one record, and raises it when the rest of the file is beyond it."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


def oversized_record() -> Unreadable:
    return Unreadable("oversized_record", f"the record is longer than {MAX_RECORD_CHARS:,} characters")
