"""SumBasic (Nenkova and Vanderwende 2005)."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scibrief.summarizers.extractive import ExtractiveMethod
from scibrief.text.words import content_stems


class SumBasic(ExtractiveMethod):
    """Takes the sentence whose words are the likeliest, and squares the probabilities of those words."""

    def rank(self, sentences: Sequence[str]) -> Iterator[int]:
        left = dict(enumerate(map(content_stems, sentences)))
        counts = Counter(word for words in left.values() for word in words)
        total = counts.total()
        probabilities = {word: count / total for word, count in counts.items()}

        def mean_probability(place: int) -> float:
            return sum(probabilities[word] for word in left[place]) / max(len(left[place]), 1)

        while left:
            best = max(left, key=mean_probability)
            yield best
            for word in left.pop(best):
                probabilities[word] *= probabilities[word]
