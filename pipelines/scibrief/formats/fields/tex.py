"""TeX as styled text.

Abstracts are not documents that compile: "90%", "~5 K", "$3 a gram" and the authors' own macros are
common. A strict parser such as pylatexenc's drops them, and levels 10^{14} too. This one loses nothing.
"""

import re
from typing import Literal

from scibrief.formats.fields import formulas
from scibrief.formats.fields import tex_macros as macros
from scibrief.formats.fields.nodes import check_depth
from scibrief.formats.fields.styled import Piece, Style, composed, in_style

# math: all of it is a formula. formulas: TeX only between its delimiters. prose: TeX anywhere, as on
# arXiv. bibtex: the same, and bare braces only protect letter case.
TexUse = Literal["math", "formulas", "prose", "bibtex"]

_FORMULA = re.compile(
    r"\$\$((?:[^$\\]|\\.){1,2000}+)\$\$|\$((?:[^$\\]|\\.){1,2000}+)\$"
    r"|\\\(((?:[^\\]|\\[^()]){1,2000}+)\\\)|\\\[((?:[^\\]|\\[^\[\]]){1,2000}+)\\\]",
    re.DOTALL,
)
_FORMULA_START = re.compile(r"(?<!\\)\$|\\[(\[]")
_PRICES = re.compile(r" ?[\d.,]+[^\\^_{=<>]*[-–/\s(A-Z]", re.DOTALL)
_PROSE_BETWEEN = re.compile(r"[,.;)]?(?:\s+[a-z]{2,}){3}[^\\]*\s", re.DOTALL)
_ONE_WORD = re.compile(r"\$+[^\s$]+\$+(?!\d)")
_DOCUMENT = re.compile(r"\\begin\s*\{document\}")
_MACRO = re.compile(r"\\([A-Za-z]+|.?)", re.DOTALL)
_PROSE_RUN = re.compile(r"[^\\{}$^_~]+")
_MATH_ATOM = re.compile(r"[A-Za-z]+|[\d.]+|\s+|.", re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_SPACES = re.compile(r"\s*")
_OPTION = re.compile(r"\[([^\[\]]{0,40})\]")
_GROUP = re.compile(r"\{([^{}]*+)\}")
_TIE = re.compile(
    r"(?<=[A-Za-z]{2}|[A-Za-z]\.)~(?=[^\s\d])|(?<=[a-z]{3}|[a-z]{2}\.)~(?=\d)|(?<=[\d$}])~(?=[^\s\d])"
)
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”"}
_LIGATURE = re.compile(r"(?<![<-])---?(?![>-])|``|(?<!\d)''")
_SCRIPTS: dict[str, Style] = {"^": "sup", "_": "sub"}


def tex_pieces(source: str, use: TexUse) -> list[Piece]:
    if use == "formulas":
        return _between_formulas(source)
    if use == "math":
        # PubMed Central wraps each formula in a whole document.
        source = _DOCUMENT.split(source)[-1].strip()
    return _Parser(source, use == "bibtex", 0).sequence(math=use == "math")


def _formula_at(source: str, start: int) -> re.Match[str] | None:
    """None for a lone dollar sign, and for the first of two prices."""
    found = _FORMULA.match(source, start)
    if found and found[2] and _PRICES.fullmatch(found[2]) and source[found.end() :][:1].isdigit():
        return None
    # After a lost dollar sign, the prose between two formulas would be taken for one.
    return None if found and found[2] and _PROSE_BETWEEN.fullmatch(found[2]) else found


def _between_formulas(source: str) -> list[Piece]:
    pieces, done = [], 0
    for start in _FORMULA_START.finditer(source):
        found = _formula_at(source, start.start()) if start.start() >= done else None
        # Here dollars are money more often than not, so it takes a sign of TeX, or a single word.
        if found and (re.search(r"[\\^_=]", found[0]) or _ONE_WORD.match(source, found.start())):
            pieces += [Piece(source[done : found.start()]), *tex_pieces(found[0], "math")]
            done = found.end()
    return [*pieces, Piece(source[done:])]


class _Parser:
    def __init__(self, source: str, braces_protect: bool, depth: int) -> None:
        self._source, self._at = source, 0
        self._braces_protect = braces_protect
        self._depth = depth

    def sequence(self, math: bool, in_group: bool = False) -> list[Piece]:
        """Up to the end of the text, or past the brace that closes the group."""
        pieces: list[Piece] = []
        base: list[Piece] = []
        italic_from = None
        while sign := self._source[self._at : self._at + 1]:
            if sign == "}" and in_group:
                self._at += 1
                break
            name = macro[1] if (macro := _MACRO.match(self._source, self._at)) else ""
            if name in macros.ITALIC_SWITCHES and italic_from is None:
                italic_from = len(pieces)
            if sign in _SCRIPTS and (math or self._source.startswith(("{", "\\"), self._at + 1)):
                self._at += 1
                pieces += formulas.scripted(base, self._script(), _SCRIPTS[sign])
            elif name == "over":
                self._at += len(r"\over")
                self._take(_SPACES)
                return formulas.fraction(pieces, self._nested(math, in_group))
            else:
                atom = self._atom(math)
                pieces += formulas.after(pieces, atom) if name in macros.FRACTIONS else atom
                base = atom or base
        if italic_from is None:
            return pieces
        return [*pieces[:italic_from], *in_style(pieces[italic_from:], "italic")]

    def _nested(self, math: bool, in_group: bool) -> list[Piece]:
        self._depth += 1
        check_depth(self._depth)
        pieces = self.sequence(math, in_group)
        self._depth -= 1
        return pieces

    def _atom(self, math: bool) -> list[Piece]:
        sign = self._source[self._at]
        if not math and (formula := _formula_at(self._source, self._at)):
            self._at = formula.end()
            body = formula[formula.lastindex or 0].strip()
            return _Parser(body, False, self._depth)._nested(math=True, in_group=False)
        if sign == "\\":
            return self._macro(math)
        if sign == "{":
            return self._group(math)
        if math:
            text = self._take(_MATH_ATOM)
            if text.isspace() and self._source.startswith(("}", "^", "_"), self._at):
                return []
            return [Piece({"$": "", "~": " ", "&": " ", "}": ""}.get(text, text))]
        if run := self._take(_PROSE_RUN):
            return [Piece(composed(_LIGATURE.sub(lambda found: _LIGATURES[found[0]], run)))]
        is_tie = _TIE.match(self._source, self._at)
        self._at += 1
        return [Piece(" " if is_tie else sign)]

    def _group(self, math: bool) -> list[Piece]:
        start = self._at = self._at + 1
        pieces = self._nested(math, in_group=True)
        if math or self._braces_protect or self._source.startswith(("\\", "$", "}"), start):
            return pieces
        # In "{111} facets" the author means the braces.
        return [Piece("{"), *pieces, Piece("}" if self._source[self._at - 1] == "}" else "")]

    def _argument(self, math: bool) -> list[Piece]:
        self._take(_SPACES)
        sign = self._source[self._at : self._at + 1]
        if sign == "\\":
            self._depth += 1
            check_depth(self._depth)
            pieces = self._macro(math)
            self._depth -= 1
            return pieces
        if sign in "}":
            return []
        self._at += 1
        return self._nested(math, in_group=True) if sign == "{" else [Piece(sign)]

    def _script(self) -> list[Piece]:
        """Whoever writes 10^14 or s^-1 means the whole number, whatever TeX makes of it."""
        if number := self._take(_NUMBER):
            return [Piece(number)]
        self._take(_SPACES)
        macro = _MACRO.match(self._source, self._at)
        pieces = self._argument(math=True)
        # In T_\rm c, the font is not the script yet.
        return self._argument(math=True) if not pieces and macro and macro[1] in macros.SILENT else pieces

    def _macro(self, math: bool) -> list[Piece]:
        name = self._take(_MACRO)[1:]
        if name in macros.ACCENTS and not self._source.startswith("{}", self._at):
            return formulas.accented(self._argument(math), macros.ACCENTS[name])
        if name in macros.STYLES:
            return in_style(self._argument(math=False), macros.STYLES[name])
        if name in macros.TEXT_BOXES:
            return self._argument(math=False)
        if name == "ensuremath":
            return self._argument(math=True)
        if name in macros.FRACTIONS:
            return formulas.fraction(self._argument(math=True), self._argument(math=True))
        if name == "sqrt":
            index = self._take(_OPTION)[1:-1]
            return formulas.root(self._argument(math=True), [Piece(index)])
        if name in macros.CITATIONS:
            return [Piece(f"[{self._take(_GROUP)[1:-1]}]")]
        if name in macros.VERBATIM:
            return [Piece(self._take(_GROUP)[1:-1])]
        if name in macros.UNSEEN:
            self._take(_OPTION)
            self._take(_GROUP)
            name = "relax"
        if name in macros.SILENT or name in macros.ITALIC_SWITCHES or (math and name in "()[]"):
            self._take(_SPACES)
            if name in ("left", "right") and self._source.startswith(".", self._at):
                self._at += 1
            return self._argument(math) if self._source.startswith("{", self._at) else []
        return self._symbol(name, math)

    def _symbol(self, name: str, math: bool) -> list[Piece]:
        symbol = macros.symbols().get(name)
        if symbol is None and name.isalpha() and self._source.startswith("{", self._at):
            # An unknown macro with an argument is most likely a font or the like.
            return self._argument(math) or [Piece(name)]
        if symbol and len(symbol) == 1 and name.isalpha() and self._space_only_ends(name, symbol, math):
            self._take(_SPACES)
        return [Piece(name if symbol is None else symbol)]

    def _space_only_ends(self, name: str, symbol: str, math: bool) -> bool:
        """As in "Bj\\o rn", "\\mu m" and "1\\pm 2", but not in "1 \\pm 2" or "the \\alpha phase"."""
        if math:
            start = self._at - len(name) - 1
            return symbol.isalpha() or not self._source[start - 1 : start].isspace()
        return name in macros.LETTERS

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._source, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""
