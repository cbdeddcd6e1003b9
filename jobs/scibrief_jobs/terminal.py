"""Tables and lists as plain text, for a terminal or a log."""

from collections.abc import Sequence

_PROBLEMS_SHOWN = 200


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """The first column holds labels."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for label, *cells in rows
    )


def format_problems(heading: str, problems: Sequence[str]) -> str:
    more = [f"and {len(problems) - _PROBLEMS_SHOWN:,} more"] if problems[_PROBLEMS_SHOWN:] else []
    return "\n  ".join([f"{heading}:", *problems[:_PROBLEMS_SHOWN], *more])
