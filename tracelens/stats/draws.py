"""Intervals for any function of shares, from seeded draws under Jeffreys priors."""

from collections.abc import Callable, Iterable
from random import Random

from tracelens.stats.estimate import Estimate

_DRAWS = 10_000
_TAIL = _DRAWS // 40


def drawn(value: float, statistic: Callable[[Random], float]) -> Estimate:
    """The middle 95% of the draws, widened to take in the value itself."""
    random = Random(0)
    draws = sorted(statistic(random) for _ in range(_DRAWS))
    return Estimate(value, min(value, draws[_TAIL]), max(value, draws[-_TAIL - 1]))


def jeffreys(random: Random, counts: Iterable[int]) -> list[float]:
    """One draw of the shares that lie behind these counts."""
    weights = [random.gammavariate(count + 0.5, 1) for count in counts]
    total = sum(weights)
    return [weight / total for weight in weights]
