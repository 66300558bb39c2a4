"""The `[judge]` table."""

from dataclasses import dataclass

from tracelens.model.validation import Strict

_RANGES = {
    "examples": (0, 20),
    "temperature": (0, 2),
    "max_tokens": (1, 1_000_000),
    "max_characters": (2_000, 10_000_000),
    "concurrency": (1, 64),
    "timeout": (0.1, 86_400),
    "retries": (0, 10),
}


@dataclass(frozen=True)
class JudgeSettings(Strict):
    model: str | None = None
    base_url: str | None = None
    """The file may be a stranger's, so this alone never sends anything off the machine."""
    name: str | None = None
    prompt: str | None = None
    """A file, relative to the configuration."""
    examples: int = 0
    temperature: float | None = None
    """None is 0, or the model's own where it takes no other."""
    max_tokens: int | None = None
    """Of a reply."""
    max_characters: int = 100_000
    """Of a transcript."""
    concurrency: int = 4
    timeout: float = 120
    retries: int = 2

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise ValueError(f"{name} must be from {least:,} to {most:,}")
