"""Sorting runs by a field, or by how much their flags call for a look."""

from collections.abc import Iterable
from typing import Any

from tracelens import flags
from tracelens.model import Summary
from tracelens.query import quoted
from tracelens.workspace.workspace import Workspace

BY_FLAGS = "flags"


def ordered(workspace: Workspace, runs: Iterable[Summary], order: str) -> list[int]:
    """The runs' keys. `-tokens` puts the most first; runs without the field always come last."""
    name = order.removeprefix("-")
    if name != BY_FLAGS:
        workspace.query(f"{quoted(name)}:*")  # Refuses a field that no run has.
    kinds = flags.kinds()
    ranked: list[tuple[Any, int]] = []
    without: list[int] = []
    for run in runs:
        if name == BY_FLAGS:
            ranked.append(([-run.flags.get(kind, 0) for kind in kinds], run.key))
        elif values := run.values(name):
            ranked.append((_comparable(values[0]), run.key))
        else:
            without.append(run.key)
    ranked.sort(key=lambda pair: pair[0], reverse=name != order)
    return [key for _, key in ranked] + without


def _comparable(value: Any) -> tuple[float, str]:
    """Numbers, also those written as text, come before words."""
    try:
        return (number, "") if (number := float(value)) == number else (float("inf"), "")
    except (TypeError, ValueError, OverflowError):
        return float("inf"), str(value).lower()
