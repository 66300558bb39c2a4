"""The `[[check]]` tables."""

from dataclasses import dataclass

from tracelens.model.validation import Strict


@dataclass(frozen=True)
class Check(Strict):
    name: str
