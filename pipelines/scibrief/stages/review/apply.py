"""`scibrief review apply`: store the edits of filled sheets, and write the output again with them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

from scibrief.errors import ScibriefError
from scibrief.formats.inputs import InputFile, expand_inputs
from scibrief.formats.spreadsheets import is_unicode, read_sheet
from scibrief.guard.support import unsupported_terms
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.review.answers import Answer, UnclearAnswer, read_answer
from scibrief.stages.review.sheet import ACCEPT, BLURB, Shown, existing_output, review_key
from scibrief.stages.summarize.edits import Edit, Edits, Wording
from scibrief.stages.summarize.output import Output
from scibrief.stages.summarize.report import FORMAT_VERSION, Tally
from scibrief.stages.summarize.rows import Row, to_row

log = logging.getLogger(__name__)


@dataclass
class Applied:
    edits_file: str
    counts: Counter[str] = field(default_factory=Counter)  # of rows: edited, accepted, known, untouched
    problems: list[str] = field(default_factory=list)  # rows that were not applied, and why


def apply_sheets(blurbs: str, sheets: Sequence[str], encoding: str | None = None) -> Applied:
    """A row with a problem does not hold up the others. Doing it again changes nothing."""
    try:
        output, files = existing_output(blurbs), expand_inputs(sheets)
        applied = Applied(str(output.edits.file))
        with exclusive(output.lock, str(output)):
            edits = Edits(output.edits.read())
            for shown, origin, answer in _answers(output, files, encoding, applied):
                _record(shown, origin, answer, edits, applied)
            if edits:
                # First: after a crash from here on, any run that writes the output brings the edits in.
                output.edits.write(edits)
                _rewrite(output, edits)
    except OSError as error:
        raise ScibriefError(f"{blurbs}: {error}") from None
    return applied


def _answers(
    output: Output, files: Sequence[InputFile], encoding: str | None, applied: Applied
) -> Iterator[tuple[Shown, str, Answer]]:
    key = {shown.item: shown for shown in review_key(output).read()}
    if not key:
        raise ScibriefError(f"no sheet was made from {output}, or its key {output.review_key} is gone")
    by_article: defaultdict[tuple[str, str], list[tuple[Shown, str, Answer]]] = defaultdict(list)
    for file in files:
        for shown, origin, answer in _answers_of(file, encoding, key, applied):
            by_article[shown.id, shown.input_hash].append((shown, origin, answer))
    for answers in by_article.values():
        if len({answer.blurb.text for _, _, answer in answers}) == 1:
            yield answers[0]
        else:
            places = "; ".join(origin for _, origin, _ in answers)
            applied.problems.append(f"{places}: these give one article different blurbs, so none is applied")


def _answers_of(
    file: InputFile, encoding: str | None, key: Mapping[str, Shown], applied: Applied
) -> Iterator[tuple[Shown, str, Answer]]:
    owners = {shown.summary: shown for shown in key.values()}
    holds_everything = is_unicode(file)
    for row in read_sheet(file, [BLURB, ACCEPT], encoding):
        try:
            if row.problem:
                raise UnclearAnswer(row.problem)
            if (shown := key.get(row.item)) is None:
                if any(map(str.isalpha, row.cells[BLURB])):
                    raise UnclearAnswer(
                        f"item {row.item[:40]!r} is on no sheet that was made from this output"
                    )
            elif (answer := read_answer(row, shown, holds_everything)) is None:
                applied.counts["untouched"] += 1
            elif answer.accepted or _may_belong(shown, owners.get(answer.blurb.text)):
                yield shown, row.place, answer
            else:
                raise UnclearAnswer(
                    "this is another article's blurb; was one column sorted without the rest?"
                )
        except UnclearAnswer as problem:
            applied.problems.append(f"{row.place}: {problem}")


def _may_belong(shown: Shown, owner: Shown | None) -> bool:
    return owner is None or owner.id == shown.id or owner.title == shown.title


def _record(shown: Shown, origin: str, answer: Answer, edits: Edits, applied: Applied) -> None:
    text, html = answer.blurb.text, answer.blurb.to_html()
    replaced: tuple[Wording, ...] = ()
    if current := edits.find(shown.id, shown.doi, shown.input_hash):
        is_unaware = shown.summary != current.summary  # the sheet is older than the current edit
        is_superseded = is_unaware and any(earlier.summary == text for earlier in current.replaced)
        if is_superseded:
            log.warning(
                "%s: was applied before, and since replaced by %s. To go back, use a new sheet",
                origin,
                current.origin,
            )
        if is_superseded or (text == current.summary and (answer.accepted or html == current.summary_html)):
            applied.counts["known"] += 1
            return
        if is_unaware:
            log.warning("%s: replaces %r of %s", origin, current.summary, current.origin)
        replaced = (*current.replaced, Wording(**current.model_dump(include=set(Wording.model_fields))))
    if not answer.accepted and (terms := unsupported_terms(text, f"{shown.title} . {shown.abstract}")):
        log.warning("%s: applied, though the article lacks %s", origin, ", ".join(map(repr, terms)))
    edit = Edit(
        **shown.model_dump(include={"id", "doi", "title", "abstract", "input_hash"}),
        summary=text,
        summary_html=html,
        accepted=answer.accepted,
        origin=origin,
        applied=datetime.now(UTC).isoformat(timespec="seconds"),
        replaced=replaced,
    )
    edits.put(edit)
    applied.counts["accepted" if answer.accepted else "edited"] += 1


def _rewrite(output: Output, edits: Edits) -> None:
    """The report goes while the files are replaced, so a copy waits in the journal's folder."""
    spare = output.journal.folder / "report.json"
    report = output.report.read_document(FORMAT_VERSION) or spare.read_document(FORMAT_VERSION)
    output.journal.folder.make_folder()
    if report:
        spare.write_document(report, FORMAT_VERSION)
    edited, tally = edits.overlay(lambda: map(to_row, output.blurbs())), Tally()

    def rows() -> Iterator[Row]:
        every = map(edited, map(to_row, output.blurbs()))
        yield from islice(every, report.get("kept", 0) if report else 0)  # the report does not count these
        yield from tally.counting(every)

    output.publish(rows())
    if report:
        output.report.write_document(report | tally.fields() | {"files": output.sizes()}, FORMAT_VERSION)
    if output.journal.read_plan() is None:  # else it holds an interrupted job
        output.journal.discard()
