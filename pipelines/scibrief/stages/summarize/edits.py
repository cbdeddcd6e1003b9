"""What editors wrote. It is stored beside the output, and laid over the blurbs whenever they are written."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from scibrief.identity import record_key
from scibrief.settings import Settings
from scibrief.stages.summarize.rows import Row

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
EDIT_OUTDATED = "edit_outdated"


class Wording(Settings):
    summary: str
    origin: str  # the sheet and its row
    applied: str  # a time in UTC


class Edit(Wording):
    """It has an article's fields, so that a file of edits can be trained on as it is."""

    id: str
    doi: str | None
    title: str
    abstract: str
    input_hash: str
    summary_html: str
    accepted: bool  # the editor approved the blurb without a change
    replaced: tuple[Wording, ...] = ()  # earlier edits of the same text, oldest first


class Edits:
    def __init__(self, edits: Iterable[Edit]) -> None:
        self._edits: list[Edit] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)  # by key, and by id
        for edit in edits:
            self.put(edit)

    def __iter__(self) -> Iterator[Edit]:
        return iter(self._edits)

    def __len__(self) -> int:
        return len(self._edits)

    def put(self, edit: Edit) -> None:
        """It takes the place of the edit that `find` gives, if there is one."""
        place = self._place(edit.id, edit.doi, edit.input_hash)
        if place is None:
            place = len(self._edits)
        self._edits[place : place + 1] = [edit]
        for name in {edit.id, record_key(edit.id, edit.doi)}:
            self._places[name].append(place)

    def find(self, record_id: str, doi: str | None, input_hash: str) -> Edit | None:
        """The edit of this article with this very text. It may have gained a DOI or a new id since."""
        place = self._place(record_id, doi, input_hash)
        return None if place is None else self._edits[place]

    def of_article(self, record_id: str, doi: str | None) -> list[Edit]:
        """The edits of any of the article's texts, oldest first."""
        key = record_key(record_id, doi)
        edits = map(self._edits.__getitem__, self._candidates(record_id, doi))
        # Another catalogue may have the same ids, so two DOIs that differ mean two articles.
        return [edit for edit in edits if not (doi and edit.doi) or record_key(edit.id, edit.doi) == key]

    def overlay(self, rows: Callable[[], Iterable[Row]]) -> Callable[[Row], Row]:
        """A function that gives each of these rows its edit, or a flag if that is of an earlier text."""
        if not self._edits:
            return lambda row: row
        used = {self._place(*_identity(row)) for row in rows()}
        unused = {edit for place, edit in enumerate(self._edits) if place not in used}
        # An edit of the article's present text has taken over from those of its earlier ones.
        in_use = {record_key(edit.id, edit.doi) for edit in self._edits if edit not in unused}
        if idle := [edit for edit in unused if record_key(edit.id, edit.doi) not in in_use]:
            log.warning(
                "edits whose articles have changed or are not in the output: %d. They stay stored, and "
                "`scibrief review make` shows the changed ones",
                len(idle),
            )

        def edited(row: Row) -> Row:
            if edit := self.find(*_identity(row)):
                return row | {
                    "summary": edit.summary,
                    "summary_html": edit.summary_html,
                    "status": "edited",
                    "reason": "accepted" if edit.accepted else None,
                    "detail": edit.origin,
                    "flags": [],
                }
            flags = set(row["flags"]) - {EDIT_OUTDATED}
            # An edit that is in use belongs to another article with the same id.
            if row["input_hash"] and not unused.isdisjoint(self.of_article(row["id"], row["doi"])):
                flags.add(EDIT_OUTDATED)
            return row | {"flags": sorted(flags)}

        return edited

    def _candidates(self, record_id: str, doi: str | None) -> Sequence[int]:
        return sorted({*self._places.get(record_key(record_id, doi), ()), *self._places.get(record_id, ())})

    def _place(self, record_id: str, doi: str | None, input_hash: str) -> int | None:
        places = self._candidates(record_id, doi)
        return next((place for place in places if self._edits[place].input_hash == input_hash), None)


def _identity(row: Row) -> tuple[str, str | None, str]:
    return row["id"], row["doi"], row["input_hash"]
