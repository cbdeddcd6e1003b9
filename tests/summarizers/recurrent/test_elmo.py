import json

import h5py
import pytest
import torch

from scibrief.errors import ScibriefError
from scibrief.summarizers.recurrent.elmo import Elmo
from scibrief.summarizers.recurrent.elmo_files import read_options, read_weights


@pytest.fixture(scope="module")
def published(corpora):
    elmo = Elmo(read_options(str(corpora / "elmo" / "options.json")))
    read_weights(elmo, str(corpora / "elmo" / "lm_weights.hdf5"))
    return elmo


@pytest.fixture(scope="module")
def lists(corpora):
    """Of sentences, each with AllenNLP's top layer, [direction, word, width]."""
    found = []
    for number, sentences in enumerate(json.loads((corpora / "elmo" / "sentences.json").read_text())):
        with h5py.File(corpora / "elmo" / f"lm_embeddings_{number}.hdf5") as file:
            found.append(
                [(text.split(), torch.tensor(file[str(n)][...])) for n, text in enumerate(sentences)]
            )
    return found


def test_a_padded_batch_gives_the_published_outputs(published, lists):
    firsts = [sentences[0] for sentences in lists]
    top = published([words for words, _ in firsts])[-1]
    for ours, (words, expected) in zip(top, firsts, strict=True):
        torch.testing.assert_close(ours[: len(words)], torch.cat(list(expected), 1), atol=1e-5, rtol=0)


@pytest.mark.parametrize("direction", [0, 1])
def test_with_the_state_carried_on_every_published_sentence_matches(published, lists, direction):
    model = [published.forwards, published.backwards][direction]

    def turned(states):
        return states.flip(0) if direction else states

    for sentences in lists:
        embedded = [turned(vectors) for vectors in published.embed([words for words, _ in sentences])]
        top = model(torch.cat(embedded)[None])[-1][0].split([len(vectors) for vectors in embedded])
        for ours, (_, expected) in zip(top, sentences, strict=True):
            torch.testing.assert_close(turned(ours)[1:-1], expected[direction], atol=1e-5, rtol=0)


def test_a_text_does_not_depend_on_its_neighbours_and_a_long_word_is_cut(examples):
    elmo = Elmo(read_options(str(examples / "tiny-elmo.json")))
    together = elmo([["µ" * 9, "films"], ["a", "far", "longer", "text"]])
    torch.testing.assert_close(together[:, :1, :2], elmo([["µ" * 40, "films"]]))


def test_wrong_files_are_named(examples, tmp_path):
    (tmp_path / "options.json").write_text('{"lstm": {}}')
    with pytest.raises(ScibriefError, match=r"options\.json: char_cnn: Field required"):
        read_options(str(tmp_path / "options.json"))

    elmo = Elmo(read_options(str(examples / "tiny-elmo.json")))
    with pytest.raises(ScibriefError, match=r"options\.json: not the HDF5 weights"):
        read_weights(elmo, str(tmp_path / "options.json"))
    with h5py.File(tmp_path / "other.hdf5", "w") as file:
        file["char_embed"] = torch.zeros(261, 3).numpy()
    with pytest.raises(ScibriefError, match=r"other\.hdf5: .* is \[261, 3\], not \[261, 8\]"):
        read_weights(elmo, str(tmp_path / "other.hdf5"))
