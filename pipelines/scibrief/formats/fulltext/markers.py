"""From citation markers to the references that they stand for, ranges included."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scibrief.formats.fulltext.records import Work

_DASHES = r"\-‐‑‒–—−"
_NUMERIC = re.compile(rf"[\s\[\](),;{_DASHES}]*+(?:\d{{1,3}}(?!\d)[\s\[\](),;{_DASHES}]*+)++")
_BETWEEN = re.compile(rf"[\s\[\](),;{_DASHES}]*+")
_UNTAGGED_END = re.compile(rf"\s?[{_DASHES}]{{1,2}}\s?\d{{1,3}}(?=\s?[\]),;])")
_NUMBER_OR_RANGE = re.compile(rf"(\d+)(?:[\s\])]*+[{_DASHES}]{{1,2}}[\s\[(]*+(\d+))?")
_LABEL = re.compile(r"\W*(\d{1,4})\W*")
_LONGEST_RANGE = 100


class Marker(NamedTuple):
    start: int
    end: int
    targets: tuple[str, ...]  # ids in the reference list


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of a reference list. Chemists put several works under one number, each with its own id."""

    id: str
    label: str
    works: Sequence[tuple[str, Work]]


class ReferenceList:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.works: list[Work] = []
        self._works_of: list[range] = []
        self._by_id: dict[str, tuple[int, Sequence[int]]] = {}
        self._by_label: dict[int, int] = {}
        for place, entry in enumerate(entries):
            works = range(len(self.works), len(self.works) + len(entry.works))
            self.works += [work for _, work in entry.works]
            self._works_of.append(works)
            self._by_id.setdefault(entry.id, (place, works))
            for (work_id, _), work in zip(entry.works, works, strict=True):
                self._by_id.setdefault(work_id, (place, [work]))
            if label := _LABEL.fullmatch(entry.label):
                self._by_label.setdefault(int(label[1]), place)

    def cited(self, text: str, markers: Sequence[Marker]) -> Iterator[tuple[Marker, set[int], bool]]:
        """For each marker of the text: the works that it cites, and whether all of it could be resolved."""
        for cluster in _clusters(text, markers):
            implied = self._implied(text, cluster)
            for marker in cluster:
                known = [self._by_id[target] for target in marker.targets if target in self._by_id]
                works = {work for _, of_target in known for work in of_target}
                is_resolved = bool(known) and len(known) == len(marker.targets)
                if marker is cluster[0]:
                    works.update(work for place in implied or () for work in self._works_of[place])
                    is_resolved &= implied is not None
                yield marker, works, is_resolved

    def _implied(self, text: str, cluster: list[Marker]) -> list[int] | None:
        """The entries that the cluster names by number only. None if their numbers cannot be trusted."""
        end = untagged.end() if (untagged := _UNTAGGED_END.match(text, cluster[-1].end)) else cluster[-1].end
        if not _NUMERIC.fullmatch(text, cluster[0].start, end):
            return []
        anchors: dict[int, int] = {}
        tagged: set[int] = set()
        for marker in cluster:
            numbers = [int(number) for number in re.findall(r"\d+", text[marker.start : marker.end])]
            places = [self._by_id[target][0] for target in marker.targets if target in self._by_id]
            if len(places) > 1 and len(numbers) > 1 and len(places) != len(numbers):
                anchors |= {numbers[0]: places[0], numbers[-1]: places[-1]}
            else:
                anchors |= dict(zip(numbers, places, strict=False))
            tagged.update(numbers[:1])
        implied: list[int] = []
        for found in _NUMBER_OR_RANGE.finditer(text, cluster[0].start, end):
            first, last = int(found[1]), int(found[2] or found[1])
            if not 0 <= last - first <= _LONGEST_RANGE:
                return None
            for number in set(range(first, last + 1)) - tagged - anchors.keys():
                if (place := self._place_of(number, first, last, anchors)) is None:
                    return None
                implied.append(place)
        return implied

    def _place_of(self, number: int, first: int, last: int, anchors: dict[int, int]) -> int | None:
        """A way of numbering counts only if the markers that do have targets bear it out."""
        if not anchors:
            return None
        if all(self._by_label.get(anchor) == place for anchor, place in anchors.items()):
            return self._by_label.get(number)
        if {first, last} <= anchors.keys() and anchors[last] - anchors[first] == last - first:
            return anchors[first] + number - first
        if all(place == anchor - 1 for anchor, place in anchors.items()) and 0 < number <= len(
            self._works_of
        ):
            return number - 1
        return None


def _clusters(text: str, markers: Sequence[Marker]) -> Iterator[list[Marker]]:
    """Markers with nothing but punctuation between them."""
    cluster: list[Marker] = []
    for marker in markers:
        if cluster and not _BETWEEN.fullmatch(text, min(cluster[-1].end, marker.start), marker.start):
            yield cluster
            cluster = []
        cluster.append(marker)
    if cluster:
        yield cluster
