import json
import shutil

import pytest
from lxml import html
from tests.catalogues import read_lines
from tests.documents import jats, reference, xref

from scibrief.errors import ScibriefError, UsageError
from scibrief.stages.link.job import LinkJob, run_job

TWIN = "On the melting of very soft metals"


def link(inputs, output, **options):
    return run_job(LinkJob(inputs=[str(inputs)], output=str(output), linker="bm25", workers=1, **options))


@pytest.fixture(scope="module")
def linked(examples, tmp_path_factory, ray_cluster):
    folder = tmp_path_factory.mktemp("full-texts")
    shutil.copytree(examples / "full-texts", folder / "in")
    references = (
        reference(1, TWIN) + reference(2, doi="10.5555/EXAMPLE.films") + reference(3, doi="10.5555/zinc")
    )
    body = f"<p>Soft [{xref(1)}]. Hydrogen evolution &lt;script&gt; is cut [{xref(2)}]. We [{xref(3)}].</p>"
    twins = "".join(jats(title=TWIN, doi=f"10.5555/twin{number}") for number in (1, 2))
    (folder / "in" / "set").write_text(f"<set>{jats(body=body, references=references)}{twins}</set>")
    (folder / "in" / "truncated.xml").write_text(jats()[:400])
    paper = {"id": "plain", "text": "Tin creaks. Zinc melts.", "citances": ["Tin creaks when bent."]}
    (folder / "in" / "z.json").write_text(json.dumps(paper))
    return folder, link(folder / "in", folder / "links.jsonl", html=str(folder / "in" / "pages")).report


def test_every_marker_and_reference_is_accounted_for(linked):
    assert linked[1].citations == {
        **{"full_texts": 6, "cited_papers": 1, "citances": 5, "markers": 10, "unresolved_markers": 1},
        **{"references": 7, "by_doi": 2, "by_title": 1, "ambiguous": 1, "not_in_input": 3},
    }


def test_each_citing_sentence_gets_its_link(linked):
    plain, *films, broken = read_lines(linked[0] / "links.jsonl")
    assert (plain["paper_id"], plain["status"]) == ("plain", "ok")
    assert {link["paper_id"] for link in films} == {"10.5555/example.films"}
    assert [link["citance_id"].removeprefix("10.5555/") for link in films] == [
        *["example.heat#2", "example.heat#3", "example.review#2", "example.review#3", "zinc#3"]
    ]
    starts = [link["sentences"][0].split()[0] for link in films]
    assert starts == ["Coated", "Above", "Coated", "Zinc", "The"]
    assert (broken["reason"], "truncated.xml" in broken["detail"]) == ("broken_xml", True)


def test_the_page_shades_sentences_by_their_citances_and_keeps_text_as_text(linked):
    pages = linked[0] / "in" / "pages"
    most_cited = html.parse(pages / "index.html").xpath("//tbody//a/@href")[0]
    page = html.parse(pages / most_cited)
    cited = {one.findtext("summary").strip(): one for one in page.xpath("//details")}
    links = read_lines(linked[0] / "links.jsonl")[1:-1]
    for sentence, shown in cited.items():
        count = sum(sentence in link["sentences"] for link in links)
        assert (len(shown.findall(".//q")), shown.get("class")) == (count, f"cited shade-{count}")
    assert set(cited) == {sentence for link in links for sentence in link["sentences"]}
    assert page.xpath("//q[contains(., '<script>')]") and not page.xpath("//script")
    assert page.xpath("//dd") and page.xpath("//span[@class='tag']")


def test_a_finished_job_is_not_disturbed_by_its_own_pages(linked):
    folder, _ = linked
    assert link(folder / "in", folder / "links.jsonl", html=str(folder / "in" / "pages")).already_finished


def test_texts_without_references_give_an_empty_output(examples, tmp_path, ray_cluster):
    report = link(examples / "full-texts" / "films.xml", tmp_path / "links.jsonl").report
    assert (report.links, report.citations["full_texts"], read_lines(tmp_path / "links.jsonl")) == (0, 1, [])


def test_refusals_come_before_any_work(tmp_path):
    (tmp_path / "feed.xml").write_text("<rss><item/></rss>")
    with pytest.raises(ScibriefError, match=r"feed\.xml:1: the file is not a full text"):
        link(tmp_path / "feed.xml", tmp_path / "links.jsonl")
    (tmp_path / "index.html").write_text("Mine")
    with pytest.raises(UsageError, match="did not write"):
        link(tmp_path / "feed.xml", tmp_path / "links.jsonl", html=str(tmp_path))
