"""The columns of a review sheet, and the key that says what each of its rows showed."""

from scibrief.errors import UsageError
from scibrief.formats.spreadsheets import ITEM, Column, item_code
from scibrief.records import Span
from scibrief.settings import Settings
from scibrief.stages.stored_lines import StoredLines
from scibrief.stages.summarize.output import Output

FORMAT_VERSION = 1

REJECTED, BLURB, ACCEPT = "rejected", "blurb", "accept"
COLUMNS = [
    Column(ITEM, 14),
    Column("article", 16),
    Column("title", 28),
    Column("abstract", 75),
    Column("reason", 26),
    Column(REJECTED, 32),
    Column(BLURB, 42, "Change the text here, or write a new one."),
    Column(ACCEPT, 9, "Put yes if the blurb is right as it stands."),
]


class Shown(Settings):
    """One row of a sheet. A sheet's own copy cannot be relied on: saving can change its characters."""

    id: str
    doi: str | None
    title: str
    abstract: str
    spans: tuple[Span, ...]
    input_hash: str
    summary: str
    rejected: str

    @property
    def item(self) -> str:
        return item_code([self.id, self.doi, self.input_hash, self.summary, self.rejected])


def review_key(output: Output) -> StoredLines[Shown]:
    """Holds the rows of every sheet that was made from the output."""
    return StoredLines(output.review_key, Shown, FORMAT_VERSION)


def existing_output(uri: str) -> Output:
    output = Output(uri)
    if not output.files():
        raise UsageError(f"{uri}: no output of `scibrief summarize` is there")
    return output
