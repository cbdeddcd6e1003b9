"""What makes two runs the same job."""

from collections.abc import Mapping, Sequence
from typing import Any

from scibrief.formats.inputs import InputFile

Fingerprint = dict[str, Any]  # survives a trip through JSON unchanged


def fingerprint(files: Sequence[InputFile], settings: Mapping[str, Any]) -> Fingerprint:
    return {"files": [[file.uri, file.size, file.modified_ns] for file in files], "settings": dict(settings)}


def first_difference(then: Fingerprint, now: Fingerprint) -> str | None:
    """In words, or None for the same job."""
    for name in now["settings"] | then["settings"]:
        if (before := then["settings"].get(name)) != (after := now["settings"].get(name)):
            return f"{name} was {before!r}, and is now {after!r}"
    files_then, files_now = ({uri: state for uri, *state in job["files"]} for job in (then, now))
    for uri in files_now | files_then:
        if uri not in files_then:
            return f"{uri} was not among its inputs"
        if uri not in files_now:
            return f"{uri} is no longer among the inputs"
        if files_then[uri] != files_now[uri]:
            return f"{uri} has been modified since"
    return None if then["files"] == now["files"] else "its inputs were in another order"
