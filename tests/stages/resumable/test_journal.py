import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.errors import ScibriefError
from scibrief.stages.resumable.journal import ORDER, PAGE_ROWS, Journal
from scibrief.stages.resumable.location import Location

RANGES = st.builds(lambda start, size: range(start, start + size), st.integers(0, 30), st.integers(1, 10))


def numbered(numbers):
    return pa.table({ORDER: list(numbers)})


def new_journal(folder):
    journal = Journal(Location.of(str(folder)))
    journal.tasks.folder.make_folder()
    journal.write_plan({})
    return journal


@given(done=st.lists(RANGES, max_size=6), asked=RANGES)
def test_results_come_once_and_in_order_however_they_overlap(tmp_path_factory, done, asked):
    journal = new_journal(tmp_path_factory.mktemp("journal"))
    for numbers in done:
        journal.results.write(numbers, numbered(numbers))
    covered = set().union(*done)
    assert [row[ORDER] for row in journal.results.rows()] == sorted(covered)
    assert [number for gap in journal.missing(asked) for number in gap] == sorted(set(asked) - covered)


def test_a_batch_may_span_pages(tmp_path):
    journal, count = new_journal(tmp_path), PAGE_ROWS + 5
    for page in (range(PAGE_ROWS), range(PAGE_ROWS, count)):
        journal.tasks.write(page, numbered(page))
    batch = range(PAGE_ROWS - 2, count)
    assert journal.read_tasks(batch, count) == numbered(batch)


def test_a_write_that_was_cut_short_is_no_result(tmp_path):
    journal = new_journal(tmp_path)
    (tmp_path / "results" / ".000000000000-000000000004.parquet.1a2b3c4d.tmp").write_bytes(b"PAR1")
    assert journal.missing(range(4)) == [range(4)]


def test_a_newer_journal_is_refused(tmp_path):
    (tmp_path / "plan.json").write_text('{"format_version": 99}')
    with pytest.raises(ScibriefError, match="upgrade scibrief"):
        Journal(Location.of(str(tmp_path))).read_plan()
