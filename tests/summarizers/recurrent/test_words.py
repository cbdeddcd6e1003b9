import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief import Article
from scibrief.summarizers.folder import PromptFormat
from scibrief.summarizers.recurrent.reranking import combine
from scibrief.summarizers.recurrent.rl_ea import read_sentences
from scibrief.summarizers.recurrent.words import BREAK, MARKERS, UNKNOWN, RunningText, Vocabulary, Words
from scibrief.summarizers.recurrent.writer import Written
from scibrief.text.cleaning import clean_text

ARTICLE = Article(
    id="a",
    title="Bright Films Release Nitric Oxide",
    abstract="Films of Cd1−xZnxSe release NO, but no nitric acid. Lewis acids help. "
    "No is unlike a Lewis acid.",
)
TEXT = st.text(st.sampled_from(list("abZ 12.,()-<>βµ'\"")), max_size=80).map(clean_text)


def test_only_the_capitals_that_mean_nothing_are_taken_off():
    text = RunningText(ARTICLE)
    assert text.title.startswith("bright films release nitric oxide")
    assert text.sentences == [
        "films of Cd1−xZnxSe release NO, but no nitric acid.",
        "Lewis acids help.",
        "No is unlike a Lewis acid.",
    ]


def test_a_prompt_holds_the_length_the_title_and_the_abstract():
    prompt = RunningText(ARTICLE).prompt(PromptFormat(length_control=True), 22)
    assert prompt.strings()[:2] + prompt.strings()[6:10] == [
        "<20>",
        "bright",
        "<break>",
        "films",
        "of",
        "Cd1−xZnxSe",
    ]
    assert all(prompt.text[start:end] == word for word, start, end in prompt.tokens if word not in MARKERS)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("films ( 3 µm ) glow , too . they fade .", "Films (3 µm) glow, too. They fade."),
        ("p-xylene reacts with E . coli .", "p-xylene reacts with E. coli."),
        ("it is 40 nm . graphene vs . gold helps .", "It is 40 nm. Graphene vs. gold helps."),
        ("yields are < 5 % .", "Yields are <5 %."),
    ],
)
def test_words_become_cased_and_spaced_text(words, text):
    assert Words.of("we saw E. coli, and yields of <5 %.").write(words.split()) == text


@given(TEXT)
def test_a_text_that_is_copied_whole_comes_back_whole(text):
    words = Words.of(text)
    assert words.write(words.strings()).lower() == text.lower()
    assert set(MARKERS).isdisjoint(Words.of(f"{text} <end> <30>").strings())


@given(TEXT, TEXT)
def test_every_word_of_a_source_has_an_id_and_no_other_unknown_word_has(common, source):
    vocabulary, words = Vocabulary.learn([Words.of(common).strings()], 30), Words.of(source).strings()
    extension = vocabulary.extended_by(words)
    assert extension.words(extension.ids(words)) == words
    assert extension.ids(["absent"]) == [UNKNOWN]


def test_rl_ea_reads_whole_sentences_as_far_as_there_is_room():
    article = read_sentences(RunningText(ARTICLE), PromptFormat(max_input_tokens=16), 30)
    assert (len(article.sentences), article.truncated) == (2, True)
    rows = article.rows(Vocabulary(MARKERS))
    assert [(len(row), row.count(BREAK), row[-1]) for row in rows] == [(n, 1, BREAK) for n in (6, 12, 5)]


def test_reranking_prefers_the_beams_that_repeat_least():
    first = [Written("Thin films glow.", -1.0), Written("Layers shine.", -3.0)]
    second = [Written("Thin films crack.", -1.0), Written("They crack.", -2.0)]
    assert combine([first, second], rerank=False)[0] == "Thin films glow. Thin films crack."
    reranked = combine([first, second], rerank=True)
    assert (reranked[0], reranked[-1]) == (
        "Thin films glow. They crack.",
        "Thin films glow. Thin films crack.",
    )


def test_many_sentences_do_not_make_the_combinations_explode():
    assert len(combine([[Written(f"Beam {n}.", -n) for n in range(32)]] * 10, rerank=True)) == 1024
