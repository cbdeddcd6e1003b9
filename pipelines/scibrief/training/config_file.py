"""Find a config by path or by name, read it, and apply `--set`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from scibrief.errors import UsageError
from scibrief.settings import Settings
from scibrief.training.config import TrainConfig

_PACKAGE = Path(__file__).parents[1]
_CHECKOUT = _PACKAGE.parents[1]
_EXAMPLES = "examples:"
_MAX_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_config(config: str, overrides: Sequence[str] = ()) -> TrainConfig:
    """`config` is a YAML file or the name of a packaged one. An override reads `KEY.KEY=VALUE`."""
    values = read_config(config, overrides, "configs", "model, optimizer, data and training")
    return TrainConfig.checked(values, f"{config} with --set" if overrides else config)


def read_config(config: str, overrides: Sequence[str], folder: str, sections: str) -> dict[str, Any]:
    """The unchecked values. `folder` is where the packaged configs of this kind lie."""
    path = _find(config, folder)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} is too large for a config: the limit is {_MAX_BYTES:,} bytes")
        values = _parse(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{path}: expected the sections {sections}")
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not all(key.split(".")):
            raise UsageError(f"--set {override}: expected KEY=VALUE, such as training.epochs=3")
        values = _with_value(values, key.split("."), _parse(text, f"--set {key}"), override)
    return dict(values)


def dump_config(config: Settings) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def locate_input(name: str) -> str:
    """`examples:NAME` is one of the project's example files, wherever it is installed."""
    if not name.startswith(_EXAMPLES):
        return name
    return str(_packaged("examples", "docs/examples") / name.removeprefix(_EXAMPLES))


def _packaged(in_wheel: str, in_checkout: str) -> Path:
    return _PACKAGE / in_wheel if (_PACKAGE / in_wheel).is_dir() else _CHECKOUT / in_checkout


def _find(config: str, folder: str) -> Path:
    packaged = {path.stem: path for path in _packaged(folder, folder).glob("*.yaml")}
    if Path(config).is_file():
        return Path(config)
    if config.removesuffix(".yaml") in packaged:
        return packaged[config.removesuffix(".yaml")]
    raise UsageError(f"{config} is neither a file nor a packaged config ({', '.join(sorted(packaged))})")


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{origin}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}") from None


def _with_value(section: Any, keys: Sequence[str], value: Any, override: str) -> Any:
    """A changed copy, since YAML anchors let one section stand in several places."""
    if not keys:
        return value
    key, *rest = keys
    if isinstance(section, list):
        if not key.isdecimal() or int(key) >= len(section):
            raise UsageError(
                f"--set {override}: in place of {key}, give a position from 0 to {len(section) - 1}"
            )
        place = int(key)
        return [*section[:place], _with_value(section[place], rest, value, override), *section[place + 1 :]]
    if not isinstance(section, dict | None):
        raise UsageError(f"--set {override}: {key} is set inside a value, not a section")
    section = section or {}
    return {**section, key: _with_value(section.get(key), rest, value, override)}
