"""The `[tools]` and `[flags]` tables."""

from dataclasses import dataclass

from tracelens.model.validation import Strict


@dataclass(frozen=True)
class Tools(Strict):
    fallback: tuple[str, ...] = ()
    silent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Flags(Strict):
    thrash_tries: int = 3
