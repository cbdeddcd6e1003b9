import pytest
from tests.documents import jats, reference, tei, xref

from scibrief.formats.fulltext.reading import read_full_texts
from scibrief.formats.inputs import ReadOptions, expand_inputs

EIGHT = "".join(reference(number) for number in range(1, 9))


@pytest.fixture
def full_text(tmp_path):
    def full_text(document):
        (tmp_path / "text").write_text(document)
        (text,) = read_full_texts(*expand_inputs([str(tmp_path)]), ReadOptions())
        return text

    return full_text


def citing(text):
    """The sentences that cite each reference, by its number."""
    return {
        number: [text.paper.sentences[id].text for id in reference.sentence_ids]
        for number, reference in enumerate(text.references, 1)
        if reference.sentence_ids
    }


@pytest.mark.parametrize(
    "markers",
    [
        f"[{xref(3)}–{xref(6)}]",
        f"[{xref(3)}]-[{xref(6)}]",
        f"{xref(3, '[3]')} − {xref(6, '[6]')}",
        xref(3, "[3–6]"),
        f"[{xref(3)}–6]",
        f"({xref(3, '3,4')}, {xref(5, '5-6')})",
        '<xref ref-type="bibr" rid="r3 r6">3–6</xref>',
        '<xref rid="r3 r4 r5 r6">Okafor and others</xref>',
        f"<sup>{xref(3)}−{xref(6)}</sup>",
        f"{xref(3, '<sup>3</sup>')}<sup>–</sup>{xref(6, '<sup>6</sup>')}",
    ],
)
def test_ranges_are_expanded(full_text, markers):
    text = full_text(jats(body=f"<p>Before. It melts at 420{markers}. After.</p>", references=EIGHT))
    assert list(citing(text)) == [3, 4, 5, 6]
    assert all(len(found) == 1 and found[0].startswith("It melts") for found in citing(text).values())
    assert text.unresolved_markers == 0


def test_a_range_goes_by_labels_where_there_are_any(full_text):
    references = "".join(reference(label, label=f"({label})") for label in (4, 9, 3, 5))
    assert list(citing(full_text(jats(body=f"<p>So {xref(3, '3–5')}.</p>", references=references)))) == [
        1,
        3,
        4,
    ]


@pytest.mark.parametrize(
    ("markers", "cited"),
    [
        (xref(99), []),
        ('<xref ref-type="bibr">[2]</xref>', []),
        (xref(7, "7–12"), [7]),
        (xref(5, "2–4"), [5]),
        (f"{xref(6)}–{xref(3)}", [3, 6]),
    ],
)
def test_what_cannot_be_resolved_is_counted_and_not_guessed(full_text, markers, cited):
    text = full_text(jats(body=f"<p>So {markers}.</p>", references=EIGHT))
    assert (list(citing(text)), text.unresolved_markers) == (cited, 1)


def test_years_are_no_range(full_text):
    text = full_text(
        jats(body=f"<p>Okafor ({xref(1, '2001')}–{xref(4, '2004')}) agrees.</p>", references=EIGHT)
    )
    assert (list(citing(text)), text.unresolved_markers) == ([1, 4], 0)


def test_a_marker_after_the_stop_belongs_to_the_sentence_before(full_text):
    body = f"<p>It takes 10<sup>3</sup> s.<sup>{xref(1)},{xref(2)}</sup> Tin is quicker.[{xref(3)}] So.</p>"
    first = "It takes 10³ s [1,2]."
    assert citing(full_text(jats(body=body, references=EIGHT))) == {
        1: [first],
        2: [first],
        3: ["Tin is quicker [3]."],
    }


def test_floats_are_taken_out_of_the_sentence_and_still_cite(full_text):
    figure = f"<fig><label>Fig. 1</label><caption><p>From [{xref(2)}].</p></caption></fig>"
    rows = f"<table-wrap><table><tr><td>Zn</td><td>[{xref(3)}]</td></tr><tr/></table></table-wrap>"
    body = f"<sec><title>Results</title><sec><p>It {figure}melts [{xref(1)}].{rows}</p></sec></sec>"
    text = full_text(jats(body=body, references=EIGHT))
    assert [(one.id, one.section, one.text) for one in text.paper.sentences] == [
        (0, "Title", "Zinc melts"),
        (1, "Abstract", "It is soft."),
        (2, "Results", "It melts [1]."),
        (3, "Results", "From [2]."),
        (4, "Results", "Zn [3]"),
    ]
    assert list(citing(text)) == [1, 2, 3]


def test_several_works_under_one_number(full_text):
    references = (
        '<ref id="r1"><mixed-citation id="r1a">Okafor A. One. (https://doi.org/10.5555/a(1)).</mixed-citation>'
        '<mixed-citation id="r1b">Okafor A. Two.</mixed-citation></ref>'
    )
    text = full_text(jats(body=f"<p>Both [{xref(1)}]. One [{xref('1b')}].</p>", references=references))
    assert citing(text) == {1: ["Both [1]."], 2: ["Both [1].", "One [1b]."]}
    assert [one.work.doi for one in text.references] == ["10.5555/a(1)", None]


def test_tei(full_text):
    body = (
        '<div><head>Methods</head><p>As in <ref type="bibr" target="#b0">[1–</ref>'
        '<ref type="bibr" target="#b2">3]</ref>. See <ref type="bibr">[4]</ref>,'
        '<ref type="figure">2</ref>.</p></div>'
    )
    text = full_text(tei(body=body, cited_titles="ABCD"))
    assert citing(text) == {number: ["As in [1–3]."] for number in (1, 2, 3)}
    assert (text.markers, text.unresolved_markers, text.paper.sentences[-1].section) == (3, 1, "Methods")
