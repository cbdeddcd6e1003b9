"""Real exports, against what other parsers made of them."""

import json
import re

import pytest

from scibrief.formats.fulltext.reading import read_full_texts
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all
from scibrief.formats.revisions import find_revisions

KINDS = """arxiv_jsonl bibtex crossref grobid_tei jats medline openalex pubmed_xml ris scopus_csv wos_plain
wos_tab xlsx""".split()  # noqa: SIM905


def samples(corpora, kind):
    expected = json.loads((corpora / "formats" / "expected.json").read_text())
    found = [(name, facts) for name, facts in expected.items() if facts["format"] == kind]
    assert found
    return [(expand_inputs([str(corpora / "formats" / name)]), facts) for name, facts in found]


@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_is_read_exactly(corpora, kind):
    for files, facts in samples(corpora, kind):
        articles = list(read_all(files, ReadOptions()))
        assert len(articles) == facts["records"]
        assert sum(bool(article.abstract) for article in articles) == facts["with_abstract"]
        assert (articles[0].title, articles[0].doi) == (facts["first_title"], facts["first_doi"])
        after_heading = articles[0].abstract.removeprefix("Background: ")
        assert after_heading.startswith(facts.get("first_abstract_starts", ""))
        assert len(articles[0].reference_summaries) == facts.get("abstract_types_in_order", []).count(
            "teaser"
        )
        deletions = find_revisions(files, ReadOptions()).deletions
        assert list(map(str, deletions)) == facts.get("deleted_pmids", [])
        for article in articles:
            assert not re.search(r"\\|</\w|&\w+;|©|\ufffd|^Abstract\b", f"{article.abstract} {article.title}")


@pytest.mark.parametrize("kind", ["jats", "grobid_tei"])
def test_every_marker_and_reference_is_found(corpora, kind):
    for (file,), facts in samples(corpora, kind):
        (text,) = read_full_texts(file, ReadOptions())
        markers = facts["body_citation_markers"]
        assert (text.markers, len(text.references)) == (markers, facts["references"])
        assert text.markers - text.unresolved_markers == facts.get(
            "body_citation_markers_with_target", markers
        )
        if kind == "jats" and markers:  # A copy editor saw to it, and some lie only within ranges.
            assert all(reference.sentence_ids for reference in text.references)


def test_the_two_exports_of_web_of_science_agree(corpora):
    def texts(name):
        articles = read_all(expand_inputs([str(corpora / "formats" / name)]), ReadOptions())
        return [(one.id, one.doi, one.year, one.title, one.abstract) for one in articles]

    assert texts("wos_plain/savedrecs.txt") == texts("wos_tab/savedrecs_utf8.txt")
