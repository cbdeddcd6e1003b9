import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.metrics.overlap import copies_sentence, novel_share, overlap, words_of


def test_words_keep_greek_letters_and_lose_case():
    assert words_of("β-Lactams bind Zn2+, twice.") == ("β", "lactams", "bind", "zn2", "twice")


@pytest.mark.parametrize(("n", "expected"), [(1, 25), (2, 200 / 3), (3, 100), (5, None)])
def test_novel_ngrams_do_not_span_two_sources(n, expected):
    sources = [words_of("Porous gold"), words_of("binds thiols")]
    assert novel_share(words_of("Porous gold binds amines"), sources, n) == pytest.approx(expected)


def test_overlap_is_a_share_of_the_summary():
    assert overlap(words_of("gold binds"), words_of("Gold is a noble metal")) == 50
    assert overlap(words_of("gold binds"), ()) is None


@pytest.mark.parametrize(
    ("summary", "copied"),
    [("We know why. Gold binds Thiols!", True), ("Gold binds thiols well.", False), ("Gold binds.", False)],
)
def test_only_a_whole_sentence_counts_as_copied(summary, copied):
    assert copies_sentence(summary, ["Gold binds thiols.", "Silver does not."]) is copied


@given(st.text(), st.integers(1, 4))
def test_nothing_in_a_text_is_novel_to_itself(text, n):
    words = words_of(text)
    assert novel_share(words, [words], n) == (0 if len(words) >= n else None)
