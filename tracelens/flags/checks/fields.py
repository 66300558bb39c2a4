"""Putting a run's own values in place of `{field}`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from tracelens.config.checks import PLACEHOLDER
from tracelens.model import Summary
from tracelens.model.summary import flattened
from tracelens.text.jsonio import as_text


class MissingField(Exception):
    """Its message is the field's name."""


@dataclass(frozen=True)
class Filling:
    """One value for each field."""

    values: dict[str, str]

    def __call__(self, template: str, escape: Callable[[str], str] = str) -> str:
        return PLACEHOLDER.sub(lambda found: escape(self.values[found[1]]), template)


@dataclass(frozen=True)
class Fields:
    summary: Summary
    expected: Any

    def fillings(self, *templates: str) -> Iterator[Filling]:
        """One filling, or one for each item where a field is a list. Raises `MissingField`."""
        names = dict.fromkeys(name for text in templates for name in PLACEHOLDER.findall(text))
        for values in product(*map(self._texts, names)):
            yield Filling(dict(zip(names, values, strict=True)))

    def _texts(self, name: str) -> list[str]:
        value = flattened({"expected": self.expected}).get(name, self.summary.values(name))
        texts = map(_spelt, value if isinstance(value, list) else [value])
        # A blank value is found in any text, which would be a pass for nothing.
        if filled := [text for text in texts if text.strip()]:
            return filled
        raise MissingField(name)


def _spelt(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else as_text(value)
