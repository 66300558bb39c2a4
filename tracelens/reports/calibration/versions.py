"""What one judge version gets right and wrong that the one before it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from tracelens.reports.calibration.cases import Case, Grader
from tracelens.reports.calibration.scoring import Basis, Labelled
from tracelens.stats.agreement import mcnemar

_NOISE = 0.05


@dataclass(frozen=True)
class Change:
    """Over the runs that both graded. `unknown` is not a right answer."""

    previous: str
    basis: Basis
    shared: Sequence[Case]
    fixed: Sequence[Case]
    broke: Sequence[Case]

    @classmethod
    def between(cls, old: Grader, new: Grader, labelled: Labelled) -> Self:
        decided = labelled.having("pass", "fail")
        shared = [case for case in decided if old in case.verdicts and new in case.verdicts]
        was, now = (
            {case for case in shared if case.verdicts[grader] == labelled.verdicts[case]}
            for grader in (old, new)
        )
        fixed = [case for case in shared if case in now and case not in was]
        broke = [case for case in shared if case in was and case not in now]
        return cls(old.name, labelled.basis, shared, fixed, broke)

    @property
    def p(self) -> float:
        return mcnemar(len(self.fixed), len(self.broke))

    @property
    def verdict(self) -> str:
        if self.p >= _NOISE:
            return "unclear"
        return "better" if len(self.fixed) > len(self.broke) else "worse"

    def to_json(self) -> dict[str, Any]:
        return {
            "previous": self.previous,
            "basis": self.basis,
            "shared": len(self.shared),
            "fixed": [case.id for case in self.fixed],
            "broke": [case.id for case in self.broke],
            "p": self.p,
            "verdict": self.verdict,
        }
