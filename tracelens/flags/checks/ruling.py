"""What one condition of a check comes to, and how several add up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tracelens.model import Verdict

_WORST_FIRST: tuple[Verdict, ...] = ("fail", "unknown", "pass")


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    calls: tuple[int, ...] = ()

    def credited_to(self, check: str) -> "Ruling":
        return replace(self, reason=f"{check}: {self.reason}")


def all_of(conditions: Iterable[Ruling]) -> Ruling:
    """The worst verdict, with the reasons and evidence that led to it."""
    rulings = list(conditions)
    verdict = min((ruling.verdict for ruling in rulings), key=_WORST_FIRST.index)
    deciding = [ruling for ruling in rulings if ruling.verdict == verdict]
    reason = "; ".join(dict.fromkeys(ruling.reason for ruling in deciding))
    return Ruling(verdict, reason, tuple(sorted({at for r in deciding for at in r.calls})))
