"""Facets from cue words and the place of the cited sentences: a logistic regression for each facet."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from scibrief.linkage.document import Document
from scibrief.linkage.method import FACETS, FacetExample
from scibrief.linkage.ranker.markers import without_markers
from scibrief.linkage.ranker.priors import CONTRIBUTION, FIRST_PERSON, SECTION_KINDS, matches
from scibrief.records import Facet
from scibrief.settings import Settings

# Counted in the cited sentences and in the citance. A weight for every word did no better.
_CUES = {
    "aim": r"(?:this|the present) (?:paper|work|article|study)\b|aim|goal|objective|purpose|address|explore"
    r"|investigate|focus",
    "hypothesis": r"hypothes|assum|believe|conjectur|expect|argue",
    "implication": r"suggest|impl[yi]|indicat|may|might|could|should|would|future|however|therefore|thus"
    r"|because",
    "method": r"us(?:e|es|ed|ing)\b|algorithm|method|approach|model|comput|defin|based on|features?\b",
    "result": r"result|accura|outperform|improv|achiev|perform|better|best|precision|recall"
    r"|f-?(?:score|measure)|show(?:s|ed|n)?\b|found|report|error rate|significant|state.of.the.art",
    "figure": r"\d{1,9}(?: ?%|\.\d)",
}
_SECTIONS = {kind: SECTION_KINDS[kind] for kind in ("abstract", "introduction", "related_work", "conclusion")}
_SECTIONS["results"] = r"result|evaluat|experiment|discuss"
_INVERSE_REGULARIZATION = 0.1
_FURTHER_FACET = 0.4  # the probability that a facet needs, unless it is the likeliest


class FacetWeights(Settings):
    weights: dict[Facet, dict[str, float]]  # by feature

    def __call__(self, document: Document, citance: str, places: Sequence[int]) -> tuple[Facet, ...]:
        features = _features(document, citance, places) | {"bias": 1.0}
        probabilities = {
            facet: expit(sum(weight * features[name] for name, weight in weights.items()))
            for facet, weights in self.weights.items()
        }
        least = min(max(probabilities.values()), _FURTHER_FACET)
        return tuple(facet for facet, probability in probabilities.items() if probability >= least)


def train_facet_weights(examples: Sequence[FacetExample]) -> FacetWeights:
    rows = [_features(example.document, example.citance, example.places) for example in examples]
    table = np.array([list(row.values()) for row in rows])
    mean, spread = table.mean(axis=0), np.maximum(table.std(axis=0), 1e-3)
    by_facet = {}
    for facet in FACETS:
        labels = [facet in example.facets for example in examples]
        if all(labels):
            by_facet[facet] = {"bias": 10.0}
        elif any(labels):
            model = LogisticRegression(C=_INVERSE_REGULARIZATION).fit((table - mean) / spread, labels)
            weights = model.coef_[0] / spread
            values = np.round([*weights, model.intercept_[0] - weights @ mean], 5).tolist()
            by_facet[facet] = dict(zip([*rows[0], "bias"], values, strict=True))
    return FacetWeights(weights=by_facet)


def _features(document: Document, citance: str, places: Sequence[int]) -> dict[str, float]:
    texts = [document.texts[place] for place in places]
    headings = [document.sentences[place].section[:200] for place in places]
    features = {kind: matches(pattern, headings).mean() for kind, pattern in _SECTIONS.items()} | {
        "position": np.mean(places) / len(document),
        "contribution": matches(CONTRIBUTION, texts).mean(),
        "first_person": matches(FIRST_PERSON, texts).mean(),
    }
    for name, cue in _CUES.items():
        # A mean over the sentences, since a linker gives more of them than an annotator.
        features[f"cited_{name}"] = np.log1p(np.mean([_count(cue, text) for text in texts]))
        features[f"citance_{name}"] = np.log1p(_count(cue, without_markers(citance)))
    return features


def _count(cue: str, text: str) -> int:
    return len(re.findall(rf"\b(?:{cue})", text, re.IGNORECASE))
