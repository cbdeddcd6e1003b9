import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.cleaning import clean_text, fold, tidy, tidy_offsets

messy = st.text("ab1µ−‐ \t\n\xa0\u2009\xad\u200b\x00\ud800") | st.text()


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("  two\r\n lines\t", "two lines"),
        ("3\u2009µm of α‐Fe2O3 at −5\xa0°C", "3 µm of α-Fe2O3 at −5 °C"),
        ("\ufeffcata\xadlyst\x00 \u200b half\ud800", "catalyst half"),
        ("NO, No and no; 10⁻³ and \u212b", "NO, No and no; 10⁻³ and \u212b"),
    ],
)
def test_cleaning(raw, cleaned):
    assert clean_text(raw) == cleaned


def test_printed_text_keeps_its_thin_spaces_and_hyphens():
    assert tidy(" 3\u2009µm  α‐phase\n") == "3\u2009µm α‐phase"


@given(messy)
def test_cleaning_is_idempotent_and_gives_one_encodable_line(text):
    cleaned = clean_text(text)
    assert clean_text(cleaned) == cleaned
    assert len(cleaned.encode().decode().splitlines()) <= 1


@given(messy)
def test_the_three_forms_share_their_offsets(text):
    assert len(tidy(text)) == len(clean_text(text)) == len(fold(tidy(text)))


@given(messy, messy)
def test_offsets_follow_their_characters(before, after):
    text = f"{before}MARK{after}"
    start, end = tidy_offsets(text, [len(before), len(before) + 4])
    assert tidy(text)[start:end] == "MARK"
