"""What the walkers of element trees share."""

from typing import Any, TypeAlias

from scibrief.formats.problems import MAX_NESTING, nested_too_deep

# An element of lxml or of the standard library. They behave alike, but their declared types do not.
Node: TypeAlias = Any


def local_name(node: Node) -> str:
    """Without its namespace. Empty for a processing instruction."""
    tag = node.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise nested_too_deep()


def all_text(node: Node | None) -> str:
    """Without styles, for names, numbers and identifiers."""
    return "" if node is None else " ".join("".join(node.itertext()).split())
