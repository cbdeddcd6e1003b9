"""A sweep's folder. Every file appears whole or not at all, so there is nothing to repair after a kill.

config.yaml   the resolved settings
cache/        features, votes and finished trials, each under a hash of all that it depends on
linker/, trials.csv, heatmap.png, report.html, report.json (written last)
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from scibrief.errors import UsageError
from scibrief.identity import stable_hash
from scibrief.linkage.folder import MANIFEST_NAME, Files
from scibrief.linkage.tuning.config import SweepConfig
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive
from scibrief.training.config_file import dump_config

FORMAT_VERSION = 1  # of report.json, and of the cache


@dataclass(frozen=True, slots=True)
class Cache:
    folder: Location
    start_ray: Callable[[], None]  # to be called for what is missing, so that a full cache needs no Ray

    def entry(self, name: str, *inputs: object) -> Location:
        return self.folder / f"{name}-{stable_hash([FORMAT_VERSION, *inputs])}"


class SweepFolder:
    def __init__(self, uri: str) -> None:
        if not uri:
            raise UsageError("the output's name is empty")
        self.root = Location.of(uri)
        self.cache = self.root / "cache"
        self.report, self._config = self.root / "report.json", self.root / "config.yaml"

    @property
    def log_file(self) -> Path:
        return Path(self.root.path if self.root.is_local else tempfile.mkdtemp(prefix="scibrief-"), "ray.log")

    @contextmanager
    def claim(self, config: SweepConfig, overwrite: bool) -> Iterator[None]:
        if self.root.info().is_file:
            raise UsageError(f"{self.root} is a file; the output is a folder")
        self.root.make_folder()
        with exclusive(self.root / ".lock", str(self.root)):
            names = [name for name in self.root.names() if not name.startswith(".")]
            if names and "cache" not in names:
                raise UsageError(f"{self.root} holds other files than a sweep's: name an empty folder")
            if not overwrite and self.report.exists() and self._stored() != config.model_dump(mode="json"):
                raise UsageError(
                    f"{self.root} holds a finished sweep with other settings: add --overwrite to replace "
                    "its results. Whatever its cache holds of use is used"
                )
            self.cache.make_folder()
            yield

    def publish(self, config: SweepConfig, linker: Files, others: Files) -> None:
        self.report.delete()
        self._config.write(dump_config(config).encode())
        folder = self.root / "linker"
        folder.delete()
        folder.make_folder()
        for name in sorted(linker, key=MANIFEST_NAME.__eq__):  # the manifest last
            (folder / name).write(linker[name])
        for name, content in others.items():
            (self.root / name).write(content)

    def _stored(self) -> object:
        try:
            return yaml.safe_load(self._config.read() or b"")
        except yaml.YAMLError:
            return None
