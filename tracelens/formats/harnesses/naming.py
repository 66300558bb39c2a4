"""Telling experiments apart, for harnesses that write one file an experiment."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from tracelens.formats import values
from tracelens.formats.source import Source
from tracelens.text.jsonio import canonical

_SAYS_NOTHING = {"results", "output", "simulations", "trajectories"}


def stem_of(source: Source) -> str:
    return Path(source.path.name.removesuffix(".gz")).stem


def experiment_of(source: Source, stem: str | None = None) -> str:
    """The path below the opened folder, so that files of one name are not pooled."""
    parts = [*source.path.parent.relative_to(source.root).parts, stem or stem_of(source)]
    telling = [part for part in parts if part.lower() not in _SAYS_NOTHING]
    return "/".join(telling) or source.root.name or parts[-1]


def mark_of(*facts: Any) -> str:
    """A few characters that tell apart things of one name."""
    return sha256(canonical(list(facts))).hexdigest()[:6]


def fingerprint_of(settings: Any, places: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """The settings that are recorded, each under its name."""
    found = values.texts(**{name: values.dig(settings, *keys) for name, keys in places.items()})
    return {name: value for name, value in found.items() if value != "{}"}
