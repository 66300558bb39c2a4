"""What repeated trials of one task say about k tries, without the bias of powering a rate."""

from math import comb


def pass_at(trials: int, passes: int, k: int) -> float:
    """The chance that at least one of k tries passes."""
    return 1 - pass_hat(trials, trials - passes, k)


def pass_hat(trials: int, passes: int, k: int) -> float:
    """The chance that all of k tries pass."""
    return comb(passes, k) / comb(trials, k)
