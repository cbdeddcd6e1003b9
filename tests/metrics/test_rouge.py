import gzip
import json
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_metric import perl_cmd
from rouge_score.rouge_scorer import RougeScorer

from scibrief.metrics.rouge import MAX_SKIP, rouge, rouge_1, stems

# Summary, reference, and the F1 that ROUGE-1.5.5.pl prints with `-2 2 -u`.
PERL_SU = [
    ("police killed the gunman", "the gunman killed the policeman", 36.364),
    ("a b c d e f", "a e b f", 38.462),
    ("the acid and the base and the salt", "the salt and the acid", 42.105),
    ("zinc", "zinc", 0),
    ("zinc oxide", "zinc oxide", 100),
]

texts = st.lists(
    st.sampled_from(["catalysts", "Catalyst", "the", "H2O", "β-lactam", "running", "10.5%", "of"])
    | st.text(max_size=6),
    max_size=12,
).map(" ".join)


def perl_su(pairs, folder):
    """ROUGE-SU of each pair, from the Perl scorer."""
    probe = ["perl", "-MXML::Parser", "-MDB_File", "-e1"]
    if not shutil.which("perl") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("the Perl scorer needs perl with XML::Parser and DB_File (Debian: libxml-parser-perl)")
    # It stems in its own way, so it gets our stems, and its list of irregular words stays empty.
    shutil.copy(perl_cmd.ROUGE_SMART_COMMON_WORDS, folder)
    empty_list = 'tie %words, "DB_File", "WordNet-2.0.exc.db"'
    subprocess.run(["perl", "-MDB_File", "-e", empty_list], cwd=folder, check=True)
    for index, pair in enumerate(pairs):
        for role, text in zip(["summary", "reference"], pair, strict=True):
            (folder / f"{role}{index}").write_text(" ".join(stems(text)))
    (folder / "pairs").write_text("".join(f"./summary{i} ./reference{i}\n" for i in range(len(pairs))))
    options = f"-e . -a -d -x -r 10 -2 {MAX_SKIP} -u -z SPL pairs".split()
    printed = subprocess.check_output(["perl", perl_cmd.ROUGE_EXEC, *options], cwd=folder, text=True)
    scores = dict(re.findall(r"ROUGE-SU\d Eval (\d+)\.\S+ R:\S+ P:\S+ F:(\S+)", printed))
    return [100 * float(scores[str(number)]) for number in range(1, len(pairs) + 1)]


def test_known_scores():
    scores = rouge("Police killed the gunman.", ["The gunman kills the policeman"])
    assert scores == pytest.approx((200 / 3, 400 / 7, 400 / 9, 400 / 11))


@pytest.mark.parametrize(("summary", "reference", "expected"), PERL_SU)
def test_su_gives_the_values_recorded_from_the_perl_scorer(summary, reference, expected):
    assert rouge(summary, [reference]).rouge_su == pytest.approx(expected, abs=0.002)


def test_su_equals_the_perl_scorer(tmp_path):
    choose = random.Random(0)
    vocabulary = ["the", "of", "zinc", "oxide", "films", "film", "Cu2O", "β-phase", "grows", "1.5"]
    pairs = [pair[:2] for pair in PERL_SU] + [
        [" ".join(choose.choices(vocabulary, k=choose.randint(1, 30))) for _ in range(2)] for _ in range(100)
    ]
    ours = [rouge(summary, [reference]).rouge_su for summary, reference in pairs]
    assert ours == pytest.approx(perl_su(pairs, tmp_path), abs=0.002)


@given(texts, texts)
def test_cached_stems_change_nothing(summary, reference):
    plain = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True).score(reference, summary)
    scores = rouge(summary, [reference])
    assert scores[:3] == pytest.approx([100 * score.fmeasure for score in plain.values()])
    assert scores.rouge_1 == rouge_1(summary, [reference])
    assert 0 <= scores.rouge_su <= 100


def test_all_scores_come_from_the_reference_with_the_best_rouge_1():
    same_words, same_order = "gold binds thiols strongly", "strongly thiols binds copper"
    scores = rouge("strongly thiols binds gold", [same_order, same_words])
    assert (scores.rouge_1, scores.rouge_2) == (100, 0)


def test_an_empty_summary_scores_zero():
    assert rouge("", ["Gold binds thiols."]) == (0, 0, 0, 0)


@pytest.mark.parametrize("references", [[], "one text, not in a list"])
def test_references_must_be_a_list_of_texts(references):
    with pytest.raises(ValueError, match="one or more texts"):
        rouge("Gold.", references)


@pytest.mark.parametrize(
    ("corpus", "published"),
    [
        ("wiley_chemistry", (25.3, 10.8, 19.0)),
        ("advanced_science", (27.7, 11.9, 21.0)),
        ("elife", (32.2, 10.9, 24.1)),
        ("pmc_mixed", (35.3, 16.2, 27.8)),
    ],
)
def test_titles_score_as_the_corpus_says(corpora, corpus, published):
    with gzip.open(corpora / "blurbs" / f"{corpus}.jsonl.gz") as lines:
        scores = [rouge(record["title"], [record["summary"]]) for record in map(json.loads, lines)]
    assert np.mean(scores, axis=0)[:3] == pytest.approx(published, abs=0.05)
