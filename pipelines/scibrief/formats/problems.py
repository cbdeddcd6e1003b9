"""Why a record or a file cannot be read, and the limits that readers enforce."""

from typing import Literal

MAX_RECORD_CHARS = 16_000_000
MAX_FIELD_CHARS = 1_000_000
MAX_NESTING = 100
MAX_EXPANSION = 256
MAX_ARCHIVE_DEPTH = 3

# These codes are stored in outputs and reports, so they never change.
Reason = Literal[
    "archive_bomb",
    "bad_bytes",
    "broken_entry",
    "broken_json",
    "broken_xml",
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


def oversized_field(field: str) -> Unreadable:
    return Unreadable("oversized_record", f"the {field} is longer than {MAX_FIELD_CHARS:,} characters")


def nested_too_deep() -> Unreadable:
    return Unreadable("nested_too_deep", f"the record nests deeper than {MAX_NESTING} levels")
