"""A pass rate corrected for the errors of the judge that measured it."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt
from random import Random

from tracelens.stats.agreement import Confusion
from tracelens.stats.draws import drawn, jeffreys
from tracelens.stats.estimate import Estimate, Z

NEGLIGIBLE = 0.05
"""A share of the runs too small to stand in the way of an estimate."""


@dataclass(frozen=True, slots=True)
class Pile:
    """The runs to which a judge gave one verdict, and the labels on a random few of them."""

    runs: int
    passed: int
    failed: int

    @property
    def labelled(self) -> int:
        return self.passed + self.failed


def post_stratified(given: Iterable[Pile]) -> Estimate | None:
    """Each pile's labelled pass rate, weighted by the pile's size.

    A pile without labels could hold anything. A small one only widens the interval; past a
    twentieth of the runs there is no estimate.
    """
    piles = [pile for pile in given if pile.runs]
    seen = [pile for pile in piles if pile.labelled]
    covered = sum(pile.runs for pile in seen)
    if not seen or covered < (1 - NEGLIGIBLE) * sum(pile.runs for pile in piles):
        return None

    def rate(random: Random) -> float:
        shares = jeffreys(random, (pile.runs for pile in piles))
        rates = (random.betavariate(pile.passed + 0.5, pile.failed + 0.5) for pile in piles)
        return sum(share * rate for share, rate in zip(shares, rates, strict=True))

    return drawn(sum(pile.runs * pile.passed / pile.labelled for pile in seen) / covered, rate)


def rogan_gladen(passed: int, judged: int, errors: Confusion) -> Estimate | None:
    """The pass rate of other runs, if the judge errs on them as it did on the labelled ones.

    The interval is that of Lee et al. (arXiv:2511.21140). A judge no better than chance gives none.
    """
    if not (judged and errors.beats_chance):
        return None
    tpr, tnr = errors.both_fail / errors.human_fail, errors.both_pass / errors.human_pass
    value = _clipped((passed / judged + tpr - 1) / (tpr + tnr - 1))
    share, share_variance = _smoothed(passed, judged, Z**2 / 2)
    tpr, tpr_variance = _smoothed(errors.both_fail, errors.human_fail, 1)
    tnr, tnr_variance = _smoothed(errors.both_pass, errors.human_pass, 1)
    if (skill := tpr + tnr - 1) <= 0:
        return None
    rate = (share + tpr - 1) / skill
    centre = rate + 2 * Z**2 * (rate * tnr_variance - (1 - rate) * tpr_variance)
    variance = share_variance + (1 - rate) ** 2 * tpr_variance + rate**2 * tnr_variance
    low, high = (_clipped(centre + sign * Z * sqrt(variance) / skill) for sign in (-1, 1))
    # An interval wholly outside 0 to 1 says that the errors did not carry over.
    return Estimate(value, min(low, value), max(high, value)) if low < high else None


def _smoothed(hits: int, total: int, extra: float) -> tuple[float, float]:
    """A share and its variance, after adding `extra` to the hits and to the misses."""
    share = (hits + extra) / (total + 2 * extra)
    return share, share * (1 - share) / (total + 2 * extra)


def _clipped(rate: float) -> float:
    return max(0.0, min(1.0, rate))
