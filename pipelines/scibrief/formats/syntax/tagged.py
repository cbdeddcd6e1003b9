"""Records of tagged lines, as in RIS, MEDLINE and Web of Science's plain text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from scibrief.formats.files.content import Line
from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, oversized_record

_TAG_CHARS = 16


@dataclass(frozen=True, slots=True)
class TagSyntax:
    line: re.Pattern[str]  # matches up to the value, with the tag as its group
    first_tag: str
    last_tag: str | None


@dataclass(slots=True)
class TaggedRecord:
    line: int
    problem: Unreadable | None = None
    size: int = 0
    lines_by_tag: dict[str, list[list[str]]] = field(default_factory=dict)

    def all(self, *tags: str) -> list[str]:
        """Each value of the tags that is not empty, with its wrapped lines joined."""
        values = (" ".join(lines).strip() for tag in tags for lines in self.lines_by_tag.get(tag, []))
        return list(dict.fromkeys(filter(None, values)))

    def first(self, *tags: str) -> str | None:
        return next(iter(self.all(*tags)), None)


def tagged_records(lines: Iterable[Line], syntax: TagSyntax) -> Iterator[TaggedRecord]:
    """Whatever lies between records, such as numbers and links, is passed over."""
    record: TaggedRecord | None = None
    value: list[str] = []
    stray_line = None
    for number, line in lines:
        if isinstance(line, Unreadable):
            record = record or TaggedRecord(number)
            record.problem = line
            continue
        line = line.lstrip("\ufeff")  # Joined files leave these within.
        found = syntax.line.match(line[:_TAG_CHARS].replace("\xa0", " "))  # as pasted from a web page
        tag = found[1] if found else None
        if tag == syntax.first_tag:
            if record:
                yield record
            record = TaggedRecord(number)
        if tag and tag == syntax.last_tag:
            if record or stray_line:
                yield record or _headless(stray_line or number, syntax)
            record, stray_line = None, None
        elif record is None:
            stray_line = stray_line or (number if tag else None)
        elif (size := record.size + len(line)) > MAX_RECORD_CHARS:
            record.problem = oversized_record()
        elif found:
            record.size, value, stray_line = size, [line[found.end() :].strip()], None
            record.lines_by_tag.setdefault(found[1], []).append(value)
        elif not line.isspace():
            record.size = size
            value.append(line.strip())
    if record:
        if syntax.last_tag and not record.problem:
            record.problem = Unreadable(
                "broken_entry", f"no {syntax.last_tag} line ends it: the file is cut off"
            )
        yield record


def _headless(line: int, syntax: TagSyntax) -> TaggedRecord:
    return TaggedRecord(line, Unreadable("broken_entry", f"no {syntax.first_tag} line begins the record"))
