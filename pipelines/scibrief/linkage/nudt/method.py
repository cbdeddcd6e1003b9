"""A trained NUDT system, and its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from sklearn.ensemble import RandomForestClassifier

from scibrief.linkage.document import Document
from scibrief.linkage.folder import Files, LinkerManifest, json_file
from scibrief.linkage.method import Choice, FacetModel, always_method
from scibrief.linkage.nudt import facets, features
from scibrief.linkage.nudt.facets import FacetForests
from scibrief.linkage.nudt.features import NudtFeatures
from scibrief.linkage.nudt.forests import forest_votes
from scibrief.linkage.nudt.settings import Ensemble, NudtSettings
from scibrief.linkage.nudt.storage import dump_estimators, load_forests, load_topics
from scibrief.linkage.nudt.vectors import WordVectors
from scibrief.linkage.nudt.voting import Ballots


@dataclass(frozen=True)
class Nudt:
    featurize: NudtFeatures
    forests: Sequence[RandomForestClassifier]
    ensemble: Ensemble
    facets: FacetModel

    def choose(self, document: Document, citances: Sequence[str]) -> list[Choice]:
        pairs = self.featurize(document, citances)
        votes = np.stack([forest_votes(forest, pairs.features) for forest in self.forests])
        return pairs.choices(Ballots.of(pairs, votes).elect(self.ensemble), len(citances))

    def files(self) -> Files:
        files = {
            "vectors.safetensors": safetensors.numpy.save(self.featurize.vectors.to_arrays()),
            "topics.skops": dump_estimators(self.featurize.topics),
            "forests.skops": dump_estimators(list(self.forests)),
        }
        if isinstance(self.facets, FacetForests):
            files["facet-words.json"] = json_file(
                {str(facet): bag for facet, bag in self.facets.bags.items()}
            )
            files["facet-forests.skops"] = dump_estimators(
                [self.facets.forests[one] for one in facets.LEARNED]
            )
        return files


def load_method(manifest: LinkerManifest, files: Files, device: str) -> Nudt:
    vectors = WordVectors.from_arrays(safetensors.numpy.load(files["vectors.safetensors"]))
    settings = NudtSettings.model_validate(manifest.settings)
    facet_model: FacetModel = always_method
    if "facet-words.json" in files:
        forests = load_forests(files["facet-forests.skops"], facets.FEATURE_COUNT)
        bags = json.loads(files["facet-words.json"])
        facet_model = FacetForests(bags, dict(zip(facets.LEARNED, forests, strict=True)))
    return Nudt(
        NudtFeatures(vectors, load_topics(files["topics.skops"]), settings.features),
        load_forests(files["forests.skops"], features.FOREST_COLUMNS.stop),
        Ensemble.model_validate(manifest.selected),
        facet_model,
    )
