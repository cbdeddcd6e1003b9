"""Text that may hold inline HTML, JATS, MathML or TeX, as exports put it in a field.

Such text is seldom well-formed, and an HTML parser eats "T1<T<T3" and "<100> facets". So a tag counts
only if its name is known and it has a partner.
"""

import html
import re
from collections import defaultdict
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder

from scibrief.formats.fields import elements, mathml
from scibrief.formats.fields.nodes import Node
from scibrief.formats.fields.styled import Piece, StyledText, assemble, composed, plain_text
from scibrief.formats.fields.tex import TexUse, tex_pieces
from scibrief.text.cleaning import tidy
from scibrief.text.words import word_set

_KNOWN = {*elements.STYLES, *elements.BLOCKS, *elements.FORMULAS, *mathml.NAMES} | word_set(
    """a b strong bold u underline span font small sc scp tt code monospace roman xref ext-link uri img
    named-content styled-content tex-math tex"""
)
_PREFIXES = {"jats", "mml", "ce", "xhtml"}
_TAG = re.compile(
    r"<(?P<closes>/)?(?:(?P<prefix>\w{1,12}):)?(?P<name>[A-Za-z][\w-]{0,30})"
    r"""(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+\s*+(?P<empty>/)?>"""
)
# Only with its semicolon: "R&parameters" holds no paragraph sign.
_ENTITY = re.compile(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,32});")
# A terminal's colour codes, and the ends of an XML section of character data.
_WRAPPING = re.compile(r"\x1b\[[0-9;]{0,20}m|\A<!\[CDATA\[|\]\]>\Z")
_ATTRIBUTE = re.compile(r"""\s([\w-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_HAS_FORMULA = re.compile(r"\$|\\[(\[]")


def read_markup(source: str) -> StyledText:
    # Twice, since exports often escape what was escaped already.
    for _ in range(2 if "&" in source else 0):
        source = _ENTITY.sub(_entity_text, source)
    source = composed(source)
    if "[" in source:
        source = _WRAPPING.sub("", source)
    if "<" not in source:
        return StyledText(tidy(source))
    return assemble(elements.content_pieces(_tree(source)))


def read_element(element: Node | None) -> StyledText:
    """An element of an XML file. One without children may hold markup that was escaped."""
    if element is None:
        return StyledText("")
    if len(element) == 0:
        return read_markup(element.text or "")
    return assemble(elements.content_pieces(element))


def read_tex(source: str, use: TexUse) -> StyledText:
    """Text with TeX in it, and maybe with markup as well: reference managers mix the two."""
    pieces = tex_pieces(source, use)
    if _TAG.search(text := plain_text(pieces)) or _ENTITY.search(text):
        return read_markup("".join(map(_as_markup, pieces)))
    return assemble(pieces)


def read_formulas(source: str) -> StyledText:
    """Markup with formulas in TeX, as indexes pass them on from publishers."""
    if "tex-math" in source or not _HAS_FORMULA.search(source):
        return read_markup(source)
    return read_tex(source, "formulas")


def _as_markup(piece: Piece) -> str:
    text = f"<i>{piece.text}</i>" if piece.italic else piece.text
    return f"<{piece.script}>{text}</{piece.script}>" if piece.script else text


def _entity_text(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(f"{entity[1]};", entity[0])


def _tags(source: str) -> list[tuple[re.Match[str], bool]]:
    """The real tags in order, each with whether it has a partner."""
    tags = []
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(source):
        name = tag["name"].lower()
        if name not in _KNOWN and tag["prefix"] not in _PREFIXES:
            continue
        if tag["closes"] and unclosed[name]:
            tags += [(unclosed[name].pop(), True), (tag, True)]
        elif tag["closes"] or tag["empty"] or tag["name"] in ("br", "BR", "img"):  # not "I<Br>Cl"
            tags.append((tag, False))
        else:
            unclosed[name].append(tag)
    # A paragraph may go unclosed. A lone <sup> stays as text, for its extent is unknown.
    tags += [
        (tag, False) for name in elements.BLOCKS for tag in unclosed.get(name, []) if _opens_a_block(tag)
    ]
    return sorted(tags, key=lambda pair: pair[0].start())


def _opens_a_block(tag: re.Match[str]) -> bool:
    """In the middle of a sentence, <p> is a mean momentum."""
    before = tag.string[max(tag.start() - 10, 0) : tag.start()].rstrip()
    return bool(tag["prefix"]) or before[-1:] in ".:?!>"


def _tree(source: str) -> Element:
    """The standard library's tree, which unlike lxml's takes any character."""
    builder, done, opened = TreeBuilder(), 0, ["text"]
    builder.start("text", {})
    for tag, paired in _tags(source):
        builder.data(source[done : tag.start()])
        done, name = tag.end(), tag["name"].lower()
        if paired and tag["closes"]:
            builder.end(opened.pop())
            continue
        builder.start(name, {key: value[1:-1] for key, value in _ATTRIBUTE.findall(tag[0])})
        if paired:
            opened.append(name)
        else:
            builder.end(name)
    builder.data(source[done:])
    return builder.end("text")
