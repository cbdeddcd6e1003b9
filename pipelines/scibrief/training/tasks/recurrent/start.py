"""The model folder that a recurrent model's training starts from.

It holds all that is learned or fetched just once: the vocabulary, word2vec's vectors, the frozen encoder.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import torch

from scibrief.errors import UsageError
from scibrief.summarizers.folder import Manifest, write_manifest
from scibrief.summarizers.recurrent import elmo_files
from scibrief.summarizers.recurrent.architecture import ContextShape, PgnArchitecture, RlEaArchitecture
from scibrief.summarizers.recurrent.context import store_bert, store_elmo
from scibrief.summarizers.recurrent.elmo import Elmo
from scibrief.summarizers.recurrent.pointer import PointerGenerator
from scibrief.summarizers.recurrent.rl_ea import RlEa
from scibrief.summarizers.recurrent.storage import write_network
from scibrief.summarizers.recurrent.words import RunningText, Vocabulary, Words
from scibrief.summarizers.sources import resolve_bert
from scibrief.text.cleaning import clean_text
from scibrief.training.config_file import locate_input
from scibrief.training.tasks import Articles
from scibrief.training.tasks.settings import FrozenEncoder, PgnSettings, RlEaScratch, RlEaSettings
from scibrief.training.tasks.summarization import cleaned, resolve_base


def write_start(settings: PgnSettings | RlEaSettings, seed: int, articles: Articles, folder: Path) -> None:
    if base := resolve_base(settings):
        for file in filter(Path.is_file, base.folder.iterdir()):
            shutil.copyfile(file, folder / file.name)
        return
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if settings.kind == "pgn":
            _write_pgn(settings, _Sentences(articles), folder)
        elif settings.scratch:
            _write_rl_ea(settings.scratch, seed, _Sentences(articles), folder)
    write_manifest(folder, Manifest(kind=settings.kind))


class _Sentences:
    """The training text as lists of words. word2vec reads it many times, and it is never held whole."""

    def __init__(self, articles: Articles) -> None:
        self._articles = articles

    def __iter__(self) -> Iterator[list[str]]:
        for article in self._articles():
            text = RunningText(cleaned(article))
            summaries = [text.sentences_of(clean_text(summary)) for summary in article.reference_summaries]
            for sentences in ([text.title], text.sentences, *summaries):
                yield from (Words.of(sentence).strings() for sentence in sentences)


def _write_pgn(settings: PgnSettings, sentences: _Sentences, folder: Path) -> None:
    scratch = settings.scratch
    assert scratch
    context = _store_context(scratch.context, folder) if scratch.context else None
    shape = PgnArchitecture(**scratch.sizes(), context=context)
    vocabulary = Vocabulary.learn(sentences, scratch.vocabulary)
    write_network(folder, shape, vocabulary, PointerGenerator(len(vocabulary), shape))


def _store_context(encoder: FrozenEncoder, folder: Path) -> ContextShape:
    if encoder.bert:
        try:
            return store_bert(resolve_bert(encoder.bert, encoder.revision), folder)
        except UsageError as error:
            raise UsageError(f"model.scratch.context.bert: {error}") from None
    assert encoder.elmo_options
    elmo = Elmo(elmo_files.read_options(locate_input(encoder.elmo_options)))
    if encoder.elmo_weights != "random":
        elmo_files.read_weights(elmo, str(encoder.elmo_weights))
    return store_elmo(elmo, folder)


@torch.no_grad()
def _write_rl_ea(scratch: RlEaScratch, seed: int, sentences: _Sentences, folder: Path) -> None:
    shape = RlEaArchitecture(**scratch.sizes(), filters=scratch.filters)
    vocabulary = Vocabulary.learn(sentences, scratch.vocabulary)
    network = RlEa(len(vocabulary), shape)
    if words := _word2vec(sentences, scratch, vocabulary, seed):
        ids, vectors = vocabulary.ids(words), torch.stack(list(words.values()))
        # As large as the random vectors of the other words, which the layers' own weights are made for.
        vectors = (vectors - vectors.mean(0)) / vectors.std()
        network.extractor.embeddings.weight[ids] = network.abstractor.embeddings.weight[ids] = vectors
    write_network(folder, shape, vocabulary, network)


def _word2vec(
    sentences: _Sentences, scratch: RlEaScratch, vocabulary: Vocabulary, seed: int
) -> dict[str, torch.Tensor]:
    from gensim.models import Word2Vec

    # One thread, since several make the result depend on their timing.
    model = Word2Vec(vector_size=scratch.embedding, min_count=2, sg=1, seed=seed, workers=1)
    model.build_vocab(sentences)
    if len(model.wv) < 2:
        return {}
    model.train(sentences, total_examples=model.corpus_count, epochs=scratch.word2vec_epochs)
    return {word: torch.tensor(model.wv[word]) for word in vocabulary.words if word in model.wv}
