import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.documents import deletion, pubmed, pubmed_article
from tests.formats.test_archives import tar_gzipped

from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all, require_readable
from scibrief.formats.revisions import find_revisions


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    def applied(*contents):
        folder = tmp_path_factory.mktemp("updates")
        for number, content in enumerate(contents, 9):
            (folder / f"n{number}").write_bytes(content.encode() if isinstance(content, str) else content)
        files = expand_inputs([str(folder)])
        require_readable(files, ReadOptions())
        revisions = find_revisions(files, ReadOptions())
        found = [
            (one.id, getattr(one, "abstract", None)) for one in read_all(files, ReadOptions(), revisions)
        ]
        return found, revisions.revised, len(revisions.deleted)

    return applied


def test_updates_apply_in_order_and_spare_other_formats(applied):
    baseline = pubmed(*(pubmed_article(pmid, "Old.") for pmid in (1, 2, 3, 777)))
    update = gzip.compress(pubmed(pubmed_article(1, "New."), deletion(2, 3, 4)).encode())
    found = applied("id,abstract\n2,A table.\n", baseline, update, pubmed(pubmed_article(3, "Back.")))
    assert found == ([("2", "A table."), ("777", "Old."), ("1", "New."), ("3", "Back.")], 2, 1)


def test_within_a_tar_the_names_give_the_order(applied):
    files = {"n10.xml": pubmed(pubmed_article(1, "New.")), "n9.xml": pubmed(pubmed_article(1, "Old."))}
    assert applied(tar_gzipped({name: text.encode() for name, text in files.items()}))[0] == [("1", "New.")]


def test_the_highest_version_stands_until_it_is_deleted(applied):
    versions = pubmed(pubmed_article(1, "Second.", version=2), pubmed_article(1, "First."))
    assert applied(versions)[0] == [("1", "Second.")]
    assert applied(versions, pubmed(deletion(1, version=2)))[0] == [("1", "First.")]


def test_a_broken_record_does_not_shift_what_is_left_out(applied):
    baseline = pubmed(
        pubmed_article(1).replace("</PubmedArticle>", ""), pubmed_article(2), pubmed_article(3, "Kept.")
    )
    assert applied(baseline, pubmed(deletion(2)))[0] == [("", None), ("3", "Kept.")]


def test_an_update_that_only_deletes_is_a_valid_input(applied):
    assert applied(pubmed(deletion(1))) == ([], 0, 0)


@given(
    st.lists(
        st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=1, max_size=5), min_size=1, max_size=3
    )
)
def test_the_result_is_that_of_replaying_every_event(applied, files):
    state, contents = {}, []
    for number, events in enumerate(files):
        parts = []
        for place, (pmid, deletes) in enumerate(events):
            state.pop(str(pmid), None)
            if not deletes:
                state[str(pmid)] = f"Text {number} {place}."
            parts.append(deletion(pmid) if deletes else pubmed_article(pmid, state[str(pmid)]))
        contents.append(pubmed(*parts))
    assert applied(*contents)[0] == list(state.items())
