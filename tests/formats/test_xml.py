import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.documents import deletion, jats, pubmed, pubmed_article, tei

from scibrief.formats.files.content import HEAD_BYTES, Content
from scibrief.formats.problems import MAX_RECORD_CHARS


def paragraph(text, prolog=""):
    return prolog + jats(abstract=f"<abstract><title>Abstract</title><p>{text}</p></abstract>")


def test_jats_fields(read):
    (article,) = read(jats(title='Soft H<sub>2</sub>O<xref ref-type="fn" rid="n">*</xref>'))
    assert (article.id, article.doi, article.title) == ("10.5555/zinc", "10.5555/zinc", "Soft H2O")
    assert (article.journal, article.year, len(article.spans)) == ("Metals", 2020, 1)
    assert read(jats(doi=None))[0].id == "own-Okafor"


TEX_DOCUMENT = r"\documentclass[12pt]{minimal}\usepackage{amsmath}\begin{document}$$10^{6}$$\end{document}"
MATHML = "<mml:math>\n<mml:msup><mml:mn>10</mml:mn>\n<mml:mn>6</mml:mn></mml:msup></mml:math>"


@pytest.mark.parametrize(
    "formula",
    [
        MATHML,
        f"<tex-math>{TEX_DOCUMENT}</tex-math>",
        "\n<tex-math>\n<?CDATA $10^6$?>\n</tex-math>\n<!-- <mml:mn>7</mml:mn> -->\n<inline-graphic/>\n",
        f"<alternatives><tex-math><![CDATA[{TEX_DOCUMENT}]]></tex-math>{MATHML}<graphic/></alternatives>",
        "<inline-graphic><alt-text>10⁶</alt-text></inline-graphic>",
    ],
)
def test_a_formula_is_read_once(read, formula):
    assert (
        read(paragraph(f"(<inline-formula>{formula}</inline-formula>) cycles"))[0].abstract == "(10⁶) cycles"
    )


BLURB = "Zinc turns out to be soft."
MAIN = "<abstract><sec><title>Aim</title><p>Test it.</p></sec>{}</abstract>"


@pytest.mark.parametrize(
    "parts",
    [
        {"abstract": f'<abstract abstract-type="{kind}"><p>{BLURB}</p></abstract>' + MAIN.format("")}
        for kind in ("toc", "teaser", "graphical", "Graphical-Abstract", "impact-statement")
    ]
    + [
        {
            "abstract": MAIN.format("")
            + f"<abstract><title>Graphical Abstract</title><p>{BLURB}</p></abstract>"
        },
        {"abstract": MAIN.format(f"<sec><title>Graphic abstract</title><p>{BLURB}</p></sec>")},
        {
            "abstract": MAIN.format("<p><bold>DOI:</bold> 10.5555/zinc.001</p>")
            + '<abstract abstract-type="executive-summary"><p>A long digest.</p></abstract>'
            + '<abstract abstract-type="graphical"><title>Graphical Abstract</title><fig/></abstract>',
            "meta": "<custom-meta-group><custom-meta><meta-name>Author impact statement</meta-name>"
            f"<meta-value>{BLURB}</meta-value></custom-meta></custom-meta-group>",
        },
        {
            "abstract": '<abstract xml:lang="de"><p>Weich.</p></abstract>'
            + MAIN.format("")
            + f'<abstract abstract-type="toc"><fig><label>Fig. 1</label><caption><p>{BLURB}</p></caption>'
            "</fig></abstract>"
        },
    ],
)
def test_the_main_abstract_is_the_input_and_a_blurb_is_a_reference(read, parts):
    (article,) = read(jats(**parts))
    assert (article.abstract, article.reference_summaries) == ("Aim: Test it.", (BLURB,))


def test_entities_resolve_without_their_dtd(read):
    prolog = '<!DOCTYPE article SYSTEM "absent.dtd" [<!ENTITY metal "<italic>Zn</italic>&trade;">]>'
    source = paragraph("&OHgr; &agr; &b.beta; &minus;1 &metal; &madeup; <![CDATA[a & b]]> &lt; 2", prolog)
    assert read(source)[0].abstract == "Ω α β −1 Zn™ &madeup; a & b < 2"


def test_external_entities_and_dtds_are_never_opened(read, tmp_path):
    (tmp_path / "private.txt").write_text("hidden")
    (tmp_path / "private.dtd").write_text('<!ENTITY other "hidden">')
    prolog = (
        f'<!DOCTYPE article SYSTEM "{tmp_path}/private.dtd" [<!ENTITY file SYSTEM "{tmp_path}/private.txt">'
        f'<!ENTITY % more SYSTEM "{tmp_path}/private.dtd"> %more;]>'
    )
    assert read(paragraph("See &file; &other;", prolog))[0].abstract == "See &file; &other;"


@pytest.mark.parametrize("levels", [7, 30])
def test_an_entity_bomb_is_refused(outcomes, levels):
    declared = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(levels))
    assert outcomes(paragraph("&e0;", f"<!DOCTYPE article [{declared}]>")) == ["oversized_record"]


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("ISO-8859-1", "cp1252"),
        ("UTF-16", "utf-8"),
        ("ISO-8859-1", "utf-8"),
    ],
)
def test_encodings(read, declared, saved):
    source = paragraph("3 µm – café", f'<?xml version="1.0" encoding="{declared}"?>')
    assert read(source.encode(saved))[0].abstract == "3 µm – café"


def test_an_undeclared_encoding_is_asked_for(read):
    source = paragraph("3 µm").encode("cp1252")
    assert "--encoding" in read(source)[0].detail
    assert read(source, encoding="cp1252")[0].abstract == "3 µm"


def test_many_articles_in_a_wrapper_inherit_its_namespaces(outcomes):
    first = jats(doi="10.5555/a", body="<own:note/>").replace("<article ", '<article xmlns="urn:jats" ')
    hidden, second = jats(doi="10.5555/hidden"), jats(doi="10.5555/b")
    source = f'<set xmlns:own="urn:own"><record>{first}</record><!-- {hidden} -->{second}</set>'
    assert outcomes(source) == ["10.5555/a", "10.5555/b"]


def test_an_error_names_its_line(read):
    (broken,) = read("<!-- one\ntwo -->\n" + jats(title="R & D"))
    assert (broken.reason, "at line 7:" in broken.detail) == ("broken_xml", True)


def test_tei(read):
    abstract = '<div><head>Aim</head><p><s>Take 10<hi rend="superscript">3</hi>.</s><s>Melt.</s></p></div>'
    first, second = read(f"<teiCorpus>{tei(abstract=abstract)}{tei(abstract='')}</teiCorpus>")
    assert (first.title, first.abstract, first.year) == ("Zinc melts", "Aim: Take 10³. Melt.", 2020)
    assert (second.abstract, second.source.position) == ("", 2)


@pytest.mark.parametrize("metal", ["<i>Zn</i>", "&lt;i&gt;Zn&lt;/i&gt;"])
def test_pubmed_fields(read, metal):
    sections = (
        f'<AbstractText Label="AIM">Melt {metal}.</AbstractText><AbstractText Label="EMPTY"/>'
        '<AbstractText Label="UNLABELLED">Done.</AbstractText>'
        "<CopyrightInformation>Ours</CopyrightInformation>"
    )
    one, other = read(pubmed(pubmed_article(1, sections, "10.5555/own"), deletion(9), pubmed_article(2)))
    assert (one.id, one.doi, one.journal, one.year) == ("1", "10.5555/own", "Metals", 1998)
    assert (one.abstract, len(one.spans)) == ("AIM: Melt Zn. Done.", 1)
    assert (other.doi, other.source.position) == (None, 2)


def test_a_pubmed_record_may_leave_its_mathml_prefix_to_the_dtd(read):
    power = "<mml:math><mml:msup><mml:mn>10</mml:mn><mml:mn>14</mml:mn></mml:msup></mml:math>"
    [article] = read(pubmed(pubmed_article(1, f"<AbstractText>Up to {power} atoms.</AbstractText>")))
    assert article.abstract == "Up to 10¹⁴ atoms."


@pytest.mark.parametrize(
    ("middle", "reason"),
    [
        (pubmed_article(2, "a < b"), "broken_xml"),
        (pubmed_article(2).replace("</PubmedArticle>", ""), "broken_xml"),
        (pubmed_article(2, "<i>" * 150 + "</i>" * 150), "nested_too_deep"),
        (pubmed_article(2, "<i>" * 5000 + "</i>" * 5000), "nested_too_deep"),
        (lambda: pubmed_article(2, "a" * 1_100_000), "oversized_record"),
        (lambda: pubmed_article(2, "a" * (MAX_RECORD_CHARS + 3_000_000)), "oversized_record"),
    ],
    ids=range(6),
)
def test_a_bad_record_costs_only_itself(outcomes, middle, reason):
    middle = middle() if callable(middle) else middle
    assert outcomes(pubmed(pubmed_article(1), middle, pubmed_article(3))) == ["1", reason, "3"]


@given(cut=st.integers(1, len(pubmed_article(2)) + len("</PubmedArticleSet>")))
def test_a_file_that_is_cut_off_anywhere_says_so(outcomes, cut):
    found = outcomes(pubmed(pubmed_article(1), pubmed_article(2)).rstrip()[:-cut])
    assert found[0] == "1"
    assert found[-1] in ("broken_xml", "damaged_file")


@pytest.mark.parametrize("size", [1, 7, 16, 333])
def test_records_are_the_same_wherever_the_chunks_end(read, monkeypatch, size):
    source = pubmed(pubmed_article(1, "é"), "<!-- <PubmedArticle> -->", deletion(5), pubmed_article(2))
    expected, chunks = read(source), Content.chunks
    monkeypatch.setattr(
        Content, "chunks", lambda content, asked: chunks(content, asked if asked == HEAD_BYTES else size)
    )
    assert read(source) == expected
    assert len(expected) == 2
