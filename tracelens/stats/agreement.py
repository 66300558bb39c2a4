"""How far two or more raters agree on pass and fail."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from functools import lru_cache
from math import ceil

from tracelens.stats.draws import drawn, jeffreys
from tracelens.stats.estimate import Estimate, Z, wilson


@dataclass(frozen=True, slots=True)
class Confusion:
    both_fail: int = 0
    human_fail_judge_pass: int = 0
    human_pass_judge_fail: int = 0
    both_pass: int = 0

    @property
    def human_fail(self) -> int:
        return self.both_fail + self.human_fail_judge_pass

    @property
    def human_pass(self) -> int:
        return self.both_pass + self.human_pass_judge_fail

    @property
    def n(self) -> int:
        return self.human_fail + self.human_pass

    @property
    def agreed(self) -> int:
        return self.both_fail + self.both_pass

    @property
    def tpr(self) -> Estimate | None:
        """Failures caught."""
        return wilson(self.both_fail, self.human_fail)

    @property
    def tnr(self) -> Estimate | None:
        """Good runs passed."""
        return wilson(self.both_pass, self.human_pass)

    @property
    def agreement(self) -> Estimate | None:
        return wilson(self.agreed, self.n)

    @property
    def baseline(self) -> float | None:
        """The agreement of always giving the commoner label."""
        return max(self.human_fail, self.human_pass) / self.n if self.n else None

    @property
    def kappa(self) -> Estimate | None:
        """Cohen's. Undefined when both sides give one and the same verdict throughout."""
        return None if self.n in (self.both_fail, self.both_pass) else _kappa_drawn(*astuple(self))

    @property
    def beats_chance(self) -> bool:
        """TPR + TNR is above 1, which is what a judge gets by ignoring the run."""
        errors = self.human_fail_judge_pass * self.human_pass_judge_fail
        return self.both_fail * self.both_pass > errors


def krippendorff_alpha(runs: Iterable[tuple[int, int]]) -> float | None:
    """From each run's numbers of fail and pass labels. A run with one label says nothing."""
    shared = [(fails, passes) for fails, passes in runs if fails + passes > 1]
    failed, passed = sum(f for f, _ in shared), sum(p for _, p in shared)
    if not (failed and passed):
        return None
    disagreement = sum(f * p / (f + p - 1) for f, p in shared)
    return 1 - (failed + passed - 1) * disagreement / (failed * passed)


def mcnemar(better: int, worse: int) -> float:
    """The exact two-sided p of so uneven a split among the pairs that differ."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))


def trials_to_tell(rate: float, bar: float) -> int | None:
    """How many trials at this rate it takes for the Wilson interval to leave the bar outside."""
    return None if rate == bar else ceil(Z**2 * bar * (1 - bar) / (rate - bar) ** 2)


@lru_cache(maxsize=256)
def _kappa_drawn(*cells: int) -> Estimate:
    return drawn(_kappa(*cells), lambda random: _kappa(*jeffreys(random, cells)))


def _kappa(a: float, b: float, c: float, d: float) -> float:
    return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
