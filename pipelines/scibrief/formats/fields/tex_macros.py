"""What TeX's macros stand for. The symbols are pylatexenc's."""

from functools import cache

from scibrief.formats.fields.styled import Style
from scibrief.text.words import word_set

ACCENTS = {
    name: mark
    for names, mark in [
        ("` grave", "\u0300"),
        ("' acute", "\u0301"),
        ("^ hat widehat", "\u0302"),
        ("~ tilde widetilde", "\u0303"),
        ("= bar overline", "\u0304"),
        ("u breve", "\u0306"),
        (". dot", "\u0307"),
        ('" ddot', "\u0308"),
        ("r mathring", "\u030a"),
        ("H", "\u030b"),
        ("v check", "\u030c"),
        ("d", "\u0323"),
        ("c", "\u0327"),
        ("k", "\u0328"),
        ("not", "\u0338"),
        ("vec overrightarrow", "\u20d7"),
    ]
    for name in names.split()
}
STYLES: dict[str, Style] = {
    "emph": "italic",
    "textit": "italic",
    "textsl": "italic",
    "textsuperscript": "sup",
    "textsubscript": "sub",
}
ITALIC_SWITCHES = word_set("it em sl itshape")
LETTERS = word_set("aa ae AE dh DH dj DJ i j l L o O oe OE ss th TH")
FRACTIONS = word_set("frac dfrac tfrac nicefrac sfrac")
CITATIONS = word_set("cite citep citet")
VERBATIM = word_set("url path")
# Their argument is prose, even inside a formula.
TEXT_BOXES = word_set("text textrm textnormal textbf textsf texttt textsc textup mbox hbox")
# They vanish, and so does their first argument.
UNSEEN = word_set("label hspace vspace phantom color textcolor href begin end usepackage noopsort")
# They vanish, and what follows stays.
SILENT = word_set(
    """rm bf sf tt sc cal mit bfseries upshape normalfont mathrm mathbf mathit mathsf mathtt mathcal mathscr
    mathfrak mathbb Bbb frak bm boldsymbol boldmath pmb mathop mathrel mathbin operatorname underline left
    right big Big bigg Bigg bigl bigr Bigl Bigr displaystyle textstyle scriptstyle scriptscriptstyle limits
    nolimits nonumber relax protect xspace noindent small footnotesize tiny large - / ! @"""
)

_MORE_SYMBOLS = {
    **dict.fromkeys(["\\", " ", "\n", "\r", "\t", ",", ";", ":", "par", "newline", "quad", "qquad"], " "),
    **dict.fromkeys(["degree", "degr"], "°"),
    **dict.fromkeys(["lt", "less", "textless"], "<"),
    **dict.fromkeys(["gt", "greater", "textgreater"], ">"),
    # As the astronomy journals define them.
    "la": "≲",
    "ga": "≳",
    "sun": "☉",
    "arcsec": "″",
    "arcmin": "′",
    "micron": "μm",
    "prime": "′",
    "mathsemicolon": ";",
    "textunderscore": "_",
    "|": "‖",
}


@cache
def symbols() -> dict[str, str]:
    from pylatexenc.latex2text import get_default_latex_context_db  # Most catalogues hold no TeX.

    specs = get_default_latex_context_db().iter_macro_specs()
    known = {
        spec.macroname: text
        for spec in specs
        if isinstance(text := spec.simplify_repl, str) and text and "%" not in text
    }
    return known | _MORE_SYMBOLS
