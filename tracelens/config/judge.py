"""The `[judge]` table."""

from dataclasses import dataclass

from tracelens.model.validation import Strict


@dataclass(frozen=True)
class JudgeSettings(Strict):
    model: str | None = None
