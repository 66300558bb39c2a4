"""A figure with its interval."""

from dataclasses import dataclass
from math import sqrt

Z = 1.959964


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None


def wilson(hits: float, total: float) -> Estimate | None:
    if not total:
        return None
    centre = hits + Z**2 / 2
    spread = Z * sqrt(hits * (total - hits) / total + Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + Z**2) for sign in (-1, 1))
    return Estimate(hits / total, low if hits else 0.0, high if hits < total else 1.0)
