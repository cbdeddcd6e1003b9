"""The summaries that a study compares: an output of ours, another program's table, or the authors' own."""

import logging
from collections.abc import Callable, Iterable

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all, require_readable
from scibrief.identity import input_hash, record_key
from scibrief.records import Article, BrokenRecord
from scibrief.stages.summarize.output import Output
from scibrief.text.sentences import with_full_stop

log = logging.getLogger(__name__)

AUTHORS = "authors"
# Readers take a table for one of articles if it has abstracts.
_AS_SUMMARIES = ReadOptions(columns={"abstract": "summary", "summary": "summary"})

System = Callable[[Article], str]  # gives nothing for an article that it has no summary of


def load_system(source: str) -> System:
    if source == AUTHORS:
        # A missing full stop would give the authors away.
        return lambda article: with_full_stop(next(iter(article.reference_summaries), ""))
    if not (output := _own_output(source)):
        return _from_table(source)
    # An edited blurb is not the system's, and one that was made from another text is not this article's.
    summaries = {blurb.input_hash: blurb.summary for blurb in output.blurbs() if blurb.status != "edited"}
    return lambda article: summaries.get(input_hash(article), "")


def _own_output(source: str) -> Output | None:
    try:
        output = Output(source)
    except UsageError:  # a kind of file that `summarize` never writes
        return None
    return output if output.report.exists() else None


def _from_table(source: str) -> System:
    files = expand_inputs([source])
    try:
        require_readable(files, _AS_SUMMARIES)
    except ScibriefError as error:
        cause = str(error).replace(", which --column names for the abstract", "")
        raise ScibriefError(f"{cause}. A system's table needs summary, and id or doi") from None
    summaries = _by_name(read_all(files, _AS_SUMMARIES))
    return lambda article: summaries.get(record_key(article.id, article.doi)) or summaries.get(article.id, "")


def _by_name(records: Iterable[Article | BrokenRecord]) -> dict[str, str]:
    """By DOI and by id. A name that has two different summaries gets none."""
    summaries: dict[str, str] = {}
    broken = 0
    for record in records:
        if isinstance(record, BrokenRecord):
            if (broken := broken + 1) == 1:
                log.warning("%s cannot be read, and maybe others: %s", record.source, record.detail)
            continue
        summary = next(iter(record.reference_summaries), "")
        for name in {record.id, record_key(record.id, record.doi)}:
            summaries[name] = summary if summaries.get(name, summary) == summary else ""
    return summaries
