"""A trained ranker, and its files."""

from collections.abc import Sequence
from dataclasses import dataclass

from scibrief.decoding.kernels import choose_device, choose_kernels
from scibrief.linkage.document import Document
from scibrief.linkage.folder import Files, LinkerManifest
from scibrief.linkage.method import Choice, FacetModel, always_method
from scibrief.linkage.neural.encoders import CrossEncoder, SentenceEncoder
from scibrief.linkage.neural.sources import resolve_encoders
from scibrief.linkage.ranker.facets import FacetWeights
from scibrief.linkage.ranker.features import RankerFeatures
from scibrief.linkage.ranker.model import Ranker, pick
from scibrief.linkage.ranker.settings import RankerSettings, Selection
from scibrief.summarizers.bert import load_bert


@dataclass(frozen=True)
class Ranking:
    featurize: RankerFeatures
    ranker: Ranker
    threshold: float
    facets: FacetModel

    def choose(self, document: Document, citances: Sequence[str]) -> list[Choice]:
        pairs = self.featurize(document, citances)
        return pairs.choices(pick(pairs, self.ranker.probabilities(pairs), self.threshold), len(citances))


def load_features(settings: RankerSettings, device: str) -> RankerFeatures:
    kernels = choose_kernels("auto", choose_device(device))
    for_sentences, *for_pairs = map(load_bert, resolve_encoders(settings))
    cross_encoder = CrossEncoder(for_pairs[0], kernels) if for_pairs else None
    return RankerFeatures(settings, SentenceEncoder(for_sentences, kernels), cross_encoder)


def load_method(manifest: LinkerManifest, files: Files, device: str) -> Ranking:
    return Ranking(
        load_features(RankerSettings.model_validate(manifest.settings), device),
        Ranker.model_validate_json(files["ranker.json"]),
        Selection.model_validate(manifest.selected).threshold,
        FacetWeights.model_validate_json(files["facets.json"]) if "facets.json" in files else always_method,
    )
