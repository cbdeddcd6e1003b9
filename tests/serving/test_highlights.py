import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief_serving.page.highlights import article_view
from scibrief_serving.schemas import ArticleInput


def marked(abstract, summary):
    return article_view(ArticleInput(abstract=abstract), summary)["abstract"]


@pytest.mark.parametrize(
    ("abstract", "summary", "html"),
    [
        ("CO<sub>2</sub> gives CO on Co.", "It makes CO.", "CO<sub>2</sub> gives <mark>CO</mark> on Co."),
        ("CO<sub>2</sub> or CO₂", "It uses CO2.", "<mark>CO<sub>2</sub></mark> or <mark>CO₂</mark>"),
        ("Ethanol, not methanol", "It makes ethanol.", "<mark>Ethanol</mark>, not methanol"),
        ("T1<T2 in NaCl", "Nothing chemical.", "T1&lt;T2 in NaCl"),
    ],
)
def test_only_the_blurbs_own_names_are_marked(abstract, summary, html):
    assert marked(abstract, summary) == html


@given(
    st.lists(st.sampled_from(["NaCl", "CO", "2", "<sub>", "</sub>", "<script>", "<", ">", "&lt;", " ", '"']))
)
def test_marking_changes_no_text_and_lets_no_other_tag_through(pieces):
    source = "".join(pieces)
    text = re.sub("</?(?:mark|sub)>", "", marked(source, "NaCl and CO2 and CO"))
    assert text == re.sub("</?sub>", "", marked(source, ""))
    assert not re.search('[<>"]', text)
