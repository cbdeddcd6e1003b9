import pytest
from benchmarks.guard import alarms, corruption_trials, with_abstracts
from hypothesis import given
from hypothesis import strategies as st

from scibrief.guard.support import unsupported_terms
from scibrief.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("source", "blurb", "term"),
    [
        ("MAPbBr3", "MAPbr3", "MAPbr3"),
        ("MAPbBr3", "MAPbBr", "MAPbBr"),
        ("Ca(OH)2", "Ca(OH)", "Ca(OH)"),
        ("Fe3+", "Fe2+", "Fe2+"),
        ("Cu(II)", "Cu(I)", "Cu(I)"),
        ("Pt/C and Pd", "Pd/C", "Pd/C"),
        ("MOF-74 in 5 steps", "MOF-5", "MOF-5"),
        ("MOF-74", "74 steps", "74"),
        ("NO", "No", "No"),
        ("NO", "no", "no"),
        ("CO", "Co", "Co"),
        ("Co", "CO", "CO"),
        ("SEM", "TEM", "TEM"),
        ("methanol", "ethanol", "ethanol"),
        ("sulfate", "sulfite", "sulfite"),
        ("2-methylpyridine and 3 others", "3-methylpyridine", "3-methylpyridine"),
        ("4-amino-2-methylpyridine", "2-methylpyridine", "2-methylpyridine"),
        ("1,2-dichloroethane", "2-dichloroethane", "2-dichloroethane"),
        ("sodium nitrate and zinc chloride", "sodium chloride", "sodium chloride"),
        ("formic acid", "acetic acid", "acetic acid"),
        ("the Heck reaction", "the Suzuki reaction", "Suzuki"),
        ("perovskite photocatalysts", "perovcatalysts", "perovcatalysts"),
        ("3 µm", "3 m", "3 m"),
        ("3 µm", "3 layers", "3"),
        ("3 µm", "3 \ufffdm", "\ufffdm"),
        ("5 mM and 2 mm", "5 mm", "5 mm"),
        ("15 nm or 0.5 nm", "5 nm", "5 nm"),
        ("−0.5 V", "0.5 V", "0.5 V"),
        ("10 mA cm−2", "10 mA cm2", "10 mA cm2"),
        ("10 mA cm−2", "10 mA", "10 mA"),
        ("2 × 10−3 M", "2 × 10−4 M", "2 × 10-4 M"),
        ("10³ cycles", "103 cycles", "103"),
        ("68–94%", "68–96%", "68-96%"),
        ("a 1:2 ratio", "a 2:1 ratio", "2:1"),
        ("three dyes", "four dyes", "four"),
        ("3 million years", "3 billion years", "3 billion years"),
        ("a tenfold gain", "a twofold gain", "twofold"),
    ],
)
def test_caught(source, blurb, term):
    assert term in unsupported_terms(f"We report {blurb} here.", f"They studied {source} there.")


@pytest.mark.parametrize(
    ("source", "blurb"),
    [
        ("a MOF and an alkene", "MOFs and alkenes"),
        ("CO2", "CO2-derived fuel"),
        ("α‐Fe2O3 and Pt/C", "α-Fe2O3, Fe2O3 and Pt"),
        ("Cu(II) and Fe3+", "Cu and Fe"),
        ("carbon dioxide", "carbon-dioxide capture"),
        ("aluminium sulphate", "aluminum sulfate"),
        ("CO₂ at 3\u2009\u00b5m", "CO2 at 3\u03bcm"),
        ("5–10 nm", "from 5 to 10 nm, or a 5-nm film"),
        ("10 mA cm−2 for 1,000 hours", "10 mA/cm2 for 1000 h"),
        ("3 dyes and a 10-fold gain", "three dyes and a tenfold gain"),
        ("two-dimensional sheets", "2D sheets"),
        ("DEEP NETS AND Re-ranking", "deep nets that don't need re-ranking"),
        ("phosphorylation", "phosphorylated sites"),
        ("dyes", "one colourful, photoswitchable nanomaterial, e.g. in vivo"),
        ("graphene and dyes", "dyes. Graphene helps. In air no dye fades. As expected"),
    ],
)
def test_allowed(source, blurb):
    assert unsupported_terms(f"We report {blurb} here.", f"They studied {source} there.") == []


pieces = [*" -−/.,()[]%×^'", " ", "10", "2", "nm", "Fe", "In", "two", "ethyl", "acid", "oxide", "Qz"]


@given(st.lists(st.sampled_from(pieces)).map("".join) | st.text())
def test_a_text_supports_itself(text):
    assert unsupported_terms(text, text) == []


def test_corruptions_of_the_examples_are_caught(examples):
    articles = with_abstracts(str(examples / "*.jsonl"))
    caught = [trial.caught for trial in corruption_trials(articles)]
    assert len(caught) > 200
    assert sum(caught) / len(caught) >= 0.98


def test_corruptions_of_a_real_catalogue_are_caught_and_its_own_sentences_are_not(corpora):
    articles = with_abstracts(str(corpora / "catalogue" / "chemistry.jsonl.gz"))[::3]
    caught = [trial.caught for trial in corruption_trials(articles)]
    assert len(caught) > 1000
    assert sum(caught) / len(caught) >= 0.98
    assert not any(alarms((article, split_sentences(article.abstract)) for article in articles))
