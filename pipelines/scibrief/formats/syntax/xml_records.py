"""Cutting XML into its records before it is parsed.

A parser stops for good at the first error. Cut first, a bad record costs only itself, an oversized one is
never held whole, and the parser never sees a DOCTYPE that could send it to a file or an address.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from scibrief.formats.fields.nodes import Node
from scibrief.formats.files.content import Content
from scibrief.formats.files.encoding import decode, unicode_encoding
from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, nested_too_deep, oversized_record
from scibrief.formats.syntax.entities import Entities

_OPENS_AS_XML = re.compile(r"\s*+<(?:\?xml|!|[A-Za-z][\w:.-]*+(?:/?>\s*+(?:<|\Z)|\s++[\w:]++\s*+=))")
_ROOT = re.compile(r"(?:<!--.*?(?:-->|\Z)|<[!?][^<>]*+|[^<]++)*+<([\w:.-]++)", re.DOTALL)
_DECLARED_ENCODING = re.compile(rb"""\s*+<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_NAMESPACE = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*("[^"<]+"|'[^'<]+')""")
# Files often leave these to their DTD. Only local names are ever looked at.
_USUAL_PREFIXES = (b"mml", b"xlink", b"xsi", b"ali", b"oasis", b"jats")
_LONGEST_TAG_BYTES = 256
_LONGEST_GAP_BYTES = 1_000_000
# Small enough to stay in the cache, and for the allocator to reuse.
_CHUNK_BYTES = 64 * 1024


def root_name(content: Content) -> str | None:
    """The name of the outermost element, with its prefix. None if the file is not XML."""
    if not _OPENS_AS_XML.match(content.head_text):
        return None
    root = _ROOT.match(content.head_text)
    return root[1] if root else ""


def has_element(content: Content, name: str) -> bool:
    """Whether the file is XML, with such an element near its top."""
    is_xml = root_name(content) not in (None, "html", "HTML")
    return is_xml and bool(re.search(rf"<(?:[\w.-]+:)?(?:{name})[\s>/]", content.head_text))


class RawRecord(NamedTuple):
    name: str
    xml: bytes  # in UTF-8
    first_line: int | None  # known for a file's first record only


class XmlRecords:
    """Yields every element that has one of the names, wherever it lies, except within another."""

    def __init__(self, content: Content, names: Sequence[str]) -> None:
        self._chunks = _utf8_chunks(content)
        self._root = (root_name(content) or "").encode()
        self._buffer, self._at = b"", 0
        self._boundary = re.compile(rb"<!--|<(/?)((?:[\w.-]+:)?(%b))(?=[\s/>])" % "|".join(names).encode())
        self._entities = Entities()
        self._namespaces = {prefix: b'"%b"' % prefix for prefix in _USUAL_PREFIXES}
        self._wrapper = b""
        self._lines: int | None = 1
        self._root_is_open = False
        self._parser = etree.XMLParser(
            resolve_entities=False, no_network=True, remove_comments=True, collect_ids=False
        )

    def __iter__(self) -> Iterator[RawRecord | Unreadable]:
        self._note_between(b"")
        while tag := self._next_boundary():
            self._at = tag.start()
            if tag[0] == b"<!--":
                self._skip_comment()
            elif tag[1]:
                self._at = tag.end()
                yield Unreadable("broken_xml", f"</{tag[2].decode()}> ends a record that never began")
            else:
                yield self._record(tag[2], tag[3].decode())
                self._lines = None
        if self._root_is_open:
            raise Unreadable("damaged_file", f"<{self._root.decode()}> is never closed: the file is cut off")

    def parse(self, record: RawRecord) -> Node:
        return self._parse(record, self._wrapper, b"</record>")[0]

    def parse_alone(self, record: RawRecord) -> Node:
        """Quicker for a small record, but it knows no namespace prefix that is declared around it."""
        return self._parse(record, b"", b"")

    def _parse(self, record: RawRecord, before: bytes, after: bytes) -> Node:
        try:
            xml = b"".join([before, self._entities.resolved(record.xml), after])
            return etree.fromstring(xml, self._parser)
        except etree.XMLSyntaxError as error:
            raise _problem(error, record) from None

    def _fill(self) -> bool:
        """Reads on, and lets go of what lies before the present place."""
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        return chunk is not None

    def _next_boundary(self) -> re.Match[bytes] | None:
        while not (tag := self._boundary.search(self._buffer, self._at)):
            if len(self._buffer) - self._at > _LONGEST_GAP_BYTES:
                self._note_between(self._buffer[self._at :])
                self._at, self._lines = len(self._buffer) - _LONGEST_TAG_BYTES, None
            if not self._fill():
                break
        between = self._buffer[self._at : tag.start() if tag else None]
        if self._lines is not None:
            self._lines += between.count(b"\n")
        if b"<" in between:
            self._note_between(between)
        return tag

    def _note_between(self, xml: bytes) -> None:
        """Takes what records inherit from the text around them."""
        self._entities.declare(xml)
        if len(self._namespaces) < 100:
            self._namespaces |= dict(_NAMESPACE.findall(xml))
        self._wrapper = b"<record %b>" % b" ".join(b"xmlns:%b=%b" % pair for pair in self._namespaces.items())
        for closes, is_empty in re.findall(rb"<(/?)%b(?:\s[^<>]*?)?(/?)>" % re.escape(self._root), xml):
            self._root_is_open = not (closes or is_empty)

    def _skip_comment(self) -> None:
        while (end := self._buffer.find(b"-->", self._at)) < 0:
            self._at = max(self._at, len(self._buffer) - 2)
            if not self._fill():
                raise Unreadable("broken_xml", "a comment is never closed")
        if self._lines is not None:
            self._lines += self._buffer.count(b"\n", self._at, end)
        self._at = end

    def _record(self, tag: bytes, name: str) -> RawRecord | Unreadable:
        """Goes from one mention of the name to the next, which is far quicker than any pattern."""
        searched, oversized = 1, False
        while True:
            buffer, start = self._buffer, self._at
            found = buffer.find(tag, start + searched + 1)
            end = buffer.find(b">", found, found + _LONGEST_TAG_BYTES) + 1 if found >= 0 else 0
            if found < 0 or (not end and len(buffer) - found < _LONGEST_TAG_BYTES):
                searched = max((len(buffer) - len(tag) if found < 0 else found) - start - 1, searched)
                if searched > MAX_RECORD_CHARS:
                    self._at, searched, oversized = start + searched - 2, 2, True
                if self._fill():
                    continue
                self._at, self._root_is_open = len(buffer), False
                return Unreadable("broken_xml", f"<{name}> is never closed: the file is cut off")
            searched = found - start
            if buffer[found + len(tag)] not in b"> \t\r\n":
                continue
            if buffer[found - 2 : found] == b"</" and end:
                self._at = end
                too_long = oversized or end - start > MAX_RECORD_CHARS
                return oversized_record() if too_long else RawRecord(name, buffer[start:end], self._lines)
            if buffer[found - 1 : found] == b"<" and not _is_quoted(buffer, start, found):
                self._at = found - 1
                return Unreadable("broken_xml", f"<{name}> is not closed before the next one begins")


def _is_quoted(buffer: bytes, start: int, place: int) -> bool:
    start = max(start, place - 4096)
    return any(
        buffer.rfind(opener, start, place) > buffer.rfind(closer, start, place)
        for opener, closer in [(b"<!--", b"-->"), (b"<![CDATA[", b"]]>")]
    )


def _utf8_chunks(content: Content) -> Iterator[bytes]:
    encoding = unicode_encoding(content.head, content.options.encoding) or _declared_encoding(content.head)
    if codecs.lookup(encoding).name == "utf-8":
        return content.chunks(_CHUNK_BYTES)
    return (
        text.encode(errors="surrogatepass") for text in decode(content.chunks(), encoding, allow_legacy=False)
    )


def _declared_encoding(head: bytes) -> str:
    declared = _DECLARED_ENCODING.match(head)
    try:
        encoding = codecs.lookup(declared[1].decode() if declared else "utf-8").name
        b"<".decode(encoding, "ignore")
    except LookupError:
        raise Unreadable("unknown_encoding", "its declared encoding is unknown; see --encoding") from None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if encoding.startswith(("utf-16", "utf-32", "ascii")):
        return "utf-8"
    if encoding not in ("iso8859-1", "cp1252"):
        return encoding
    # An editor that saves as UTF-8 leaves the declaration alone. Latin-1 is never valid UTF-8 by chance.
    is_utf8 = not head.isascii() and "\ufffd" not in head.decode(errors="replace")[:-1]
    return "utf-8" if is_utf8 else "cp1252"


def _problem(error: etree.XMLSyntaxError, record: RawRecord) -> Unreadable:
    line = error.lineno or 1
    place = f"line {line + record.first_line - 1}" if record.first_line else f"line {line} of the record"
    try:
        record.xml.decode()
    except UnicodeDecodeError:
        return Unreadable(
            "bad_bytes", f"{place} has bytes that are not text; name the encoding with --encoding"
        )
    if "Excessive depth" in error.msg:
        return nested_too_deep()
    if "XML_PARSE_HUGE" in error.msg:
        return Unreadable("oversized_record", f"{place} has a text or a value of more than 10 MB")
    cause = re.sub(r",? line \d+(?:, column \d+)?", "", error.msg)
    return Unreadable("broken_xml", f"not well-formed XML at {place}: {cause[:200]}")
