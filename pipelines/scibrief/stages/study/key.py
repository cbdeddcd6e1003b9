"""The key of a study: which system wrote the summary in each row. Judges must not see it."""

from pydantic import ValidationError

from scibrief.errors import ScibriefError, UsageError
from scibrief.settings import Settings
from scibrief.stages.resumable.location import Location

FORMAT_VERSION = 1
KEY = "key.json"
JUDGE_PREFIX = "judge-"


class Item(Settings):
    judge: str
    row: int  # on the sheet as it was made
    system: str
    article: int  # a place in the key's articles
    summary: str


class Key(Settings):
    seed: int
    systems: dict[str, str]  # where each one's summaries came from
    judges: list[str]
    articles: list[str]  # their ids
    items: dict[str, Item]  # by code


def read_key(folder: Location) -> Key:
    file = folder / KEY
    if folder.info().is_file or (document := file.read_document(FORMAT_VERSION)) is None:
        raise UsageError(f"{file} is missing: name the folder that `scibrief study make` wrote")
    try:
        return Key.model_validate({name: document[name] for name in document.keys() - {"format_version"}})
    except ValidationError:
        raise ScibriefError(f"{file} is damaged") from None
