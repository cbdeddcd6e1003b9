"""Any cross-encoder as a linker: it reranks BM25's top twenty, and the best two are the answer."""

from collections.abc import Sequence

import numpy as np

from scibrief.decoding.kernels import choose_device, choose_kernels
from scibrief.linkage.document import Document
from scibrief.linkage.lexical import Lexical
from scibrief.linkage.method import Choice, FacetModel, always_method
from scibrief.linkage.neural.encoders import CrossEncoder
from scibrief.summarizers.bert import load_bert
from scibrief.summarizers.sources import ModelSource

CANDIDATES = 20
_TOP = 2


class Reranking:
    def __init__(self, source: ModelSource, device: str) -> None:
        self._encoder = CrossEncoder(load_bert(source), choose_kernels("auto", choose_device(device)))
        self.facets: FacetModel = always_method

    def choose(self, document: Document, citances: Sequence[str]) -> list[Choice]:
        choices = []
        for citance, found in zip(
            citances, Lexical("bm25", CANDIDATES).choose(document, citances), strict=True
        ):
            logits = self._encoder([(citance, document.texts[place]) for place in found.places])
            best = np.argsort(-logits, kind="stable")[:_TOP]
            choices.append(Choice([found.places[index] for index in best], logits[best].tolist()))
        return choices
