"""Finding and reading TOML files."""

import codecs
import tomllib
from pathlib import Path
from typing import TypeVar

from tracelens.config.schema import Config
from tracelens.errors import TracelensError
from tracelens.model.validation import validated

T = TypeVar("T")

CONFIG_NAME = "tracelens.toml"


def find_config(folder: Path) -> Path | None:
    """The nearest configuration at or above a folder."""
    candidates = (place / CONFIG_NAME for place in (folder, *folder.parents))
    return next((path for path in candidates if path.is_file()), None)


def load_config(path: Path | None) -> Config:
    return load_toml(path, Config) if path else Config()


def load_toml(path: Path, kind: type[T]) -> T:
    try:
        return validated(kind, tomllib.loads(toml_text(path)))
    except (TracelensError, ValueError, OSError, RecursionError) as error:
        raise TracelensError(f"{path}: {error}") from None


def toml_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode("utf-16" if data.startswith(codecs.BOM_UTF16) else "utf-8-sig")
