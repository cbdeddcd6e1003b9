import pytest
from tests.catalogues import article, read_lines, write_catalogue
from tests.documents import deletion, pubmed, pubmed_article

from scibrief.stages.summarize.output import Output
from scibrief.summarizers.method import SummarySettings


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def catalogue(tmp_path):
    return lambda records: write_catalogue(tmp_path / "in.jsonl", records)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out"])
def test_one_percent_new_is_one_percent_decoded(summarize, catalogue, tmp_path, name):
    records = [article(number) for number in range(198)]
    records[0] = article(0, id="=1+1", doi=None, title="-SH and '@home' in β-Ga2O3")
    summarize(catalogue(records), tmp_path / name)
    records.insert(50, article(500))
    records.append(article(501))
    report = summarize(catalogue(records), tmp_path / name, update=True).report
    assert (summarize.decoded, report.decoded, report.reused, report.kept) == ([50, 199], 2, 198, 0)
    summarize(tmp_path / "in.jsonl", tmp_path / "fresh.jsonl")
    assert list(Output(str(tmp_path / name)).blurbs()) == list(Output(str(tmp_path / "fresh.jsonl")).blurbs())


def test_what_is_decoded_again(summarize, catalogue, out):
    summarize(catalogue([*map(article, range(3)), article(3, doi=None), "{broken"]), out)
    blurbs = read_lines(out)
    write_catalogue(out, [blurbs[0] | {"status": "failed"}, *blurbs[1:]])
    changed = article(1, title="A new title")
    renamed = article(2, id="renamed", doi="https://doi.org/10.5555/a.2")
    report = summarize(
        catalogue([article(0), changed, renamed, article(3), article(4)]), out, update=True
    ).report
    assert (summarize.decoded, report.kept) == ([0, 1, 4], 0)
    assert [blurb["id"] for blurb in read_lines(out)] == ["a0", "a1", "renamed", "a3", "a4"]


def test_another_model_version_decodes_all_but_what_was_edited(summarize, catalogue, out):
    articles = catalogue(map(article, range(3)))
    summarize(articles, out)
    blurbs = read_lines(out)
    write_catalogue(out, [blurbs[0] | {"status": "edited", "summary": "Ours."}, *blurbs[1:]])
    summarize(articles, out, update=True, settings=SummarySettings(sentences=1))
    assert (summarize.decoded, read_lines(out)[0]["summary"]) == ([1, 2], "Ours.")


def test_next_months_file_alone_loses_no_earlier_blurb(summarize, catalogue, out):
    summarize(catalogue(map(article, range(3))), out)
    next_month = catalogue(map(article, [2, 3]))
    assert summarize(next_month, out, update=True).report.kept == 2
    assert [blurb["id"] for blurb in read_lines(out)] == ["a0", "a1", "a2", "a3"]
    report = summarize(next_month, out, update=True, overwrite=True).report
    assert (report.dropped, report.decoded, [blurb["id"] for blurb in read_lines(out)]) == (
        2,
        0,
        ["a2", "a3"],
    )


def test_records_that_share_a_key_keep_their_own_blurbs(summarize, catalogue, out):
    twins = [article(number, id="twin", doi=None) for number in range(3)]
    summarize(catalogue(twins), out)
    before = [blurb["summary"] for blurb in read_lines(out)]
    summarize(catalogue([twins[2], twins[0]]), out, update=True)
    assert summarize.decoded == []
    assert [blurb["summary"] for blurb in read_lines(out)] == [before[1], before[2], before[0]]


def test_an_interrupted_update_leaves_the_output_whole_and_resumes(summarize, catalogue, out):
    summarize(catalogue(map(article, range(5))), out)
    before, more = out.read_bytes(), catalogue(map(article, range(13)))
    summarize(more, out, update=True, interrupt_after=1)
    assert out.read_bytes() == before
    report = summarize(more, out, update=True).report
    assert (report.reused, report.resumed, summarize.decoded) == (5, 4, [5, 6, 7, 8])
    assert [blurb["id"] for blurb in read_lines(out)] == [f"a{number}" for number in range(13)]


def test_pubmed_revisions_and_deletions_reach_the_earlier_output(summarize, catalogue, tmp_path, out):
    def update_file(name, *parts):
        (tmp_path / name).write_text(pubmed(*parts))
        return tmp_path / name

    baseline = update_file("n1.xml", *(pubmed_article(pmid) for pmid in (1, 2, 3, 4)), deletion(4))
    report = summarize([catalogue([article(0, id="2")]), baseline], out).report
    assert (report.records, report.deleted) == (4, 1)

    revised = pubmed_article(1, "It is hard after all.", doi="10.5555/new")
    report = summarize(update_file("n2.xml", revised, deletion(2, 99)), out, update=True).report
    assert (report.decoded, report.deleted, report.kept) == (1, 1, 2)
    assert [(blurb["id"], blurb["doi"]) for blurb in read_lines(out)] == [
        ("2", "10.5555/A.0"),
        ("3", None),
        ("1", "10.5555/new"),
    ]

    report = summarize(update_file("n3.xml", deletion(3)), out, update=True).report
    assert (report.deleted, [blurb["id"] for blurb in read_lines(out)]) == (1, ["2", "1"])
