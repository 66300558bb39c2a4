"""One label a run, and a grader or a flag scored against it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

from tracelens.model import Verdict
from tracelens.model.label import consensus
from tracelens.reports.calibration.cases import Case
from tracelens.stats.agreement import Confusion
from tracelens.stats.estimate import Estimate, wilson

Basis = Literal["sample", "all"]

_CELLS: Sequence[tuple[Verdict, Verdict]] = (
    ("fail", "fail"),
    ("fail", "pass"),
    ("pass", "fail"),
    ("pass", "pass"),
)


@dataclass(frozen=True)
class Labelled:
    """Runs with the reviewers' joint verdict on one criterion, which is None for a tie."""

    criterion: str
    basis: Basis
    verdicts: Mapping[Case, Verdict | None]

    @classmethod
    def among(cls, cases: Iterable[Case], criterion: str, basis: Basis) -> Self:
        given = ((case, case.labels_on(criterion)) for case in cases if case.labels)
        return cls(criterion, basis, {case: consensus(labels) for case, labels in given if labels})

    def within(self, keep: Callable[[Case], bool]) -> "Labelled":
        kept = {case: verdict for case, verdict in self.verdicts.items() if keep(case)}
        return Labelled(self.criterion, self.basis, kept)

    def having(self, *verdicts: Verdict | None) -> list[Case]:
        return [case for case, verdict in self.verdicts.items() if verdict in verdicts]

    @property
    def pass_rate(self) -> Estimate | None:
        return wilson(len(self.having("pass")), len(self.having("pass", "fail")))

    @property
    def not_blind(self) -> list[Case]:
        """Runs on which some reviewer could see the grades."""
        return [c for c in self.verdicts if not all(x.blind for x in c.labels_on(self.criterion))]

    @property
    def changed(self) -> list[Case]:
        """Runs whose label was changed while reading a grader's reasons."""
        return self._given_in("disagreements")

    @property
    def imported(self) -> list[Case]:
        return self._given_in("import")

    def _given_in(self, origin: str) -> list[Case]:
        labels = ((case, case.labels_on(self.criterion)) for case in self.verdicts)
        return [case for case, given in labels if any(label.origin == origin for label in given)]

    def to_json(self) -> dict[str, Any]:
        return {
            "labelled": len(self.verdicts),
            "unsure": len(self.having("unknown")),
            "ties": len(self.having(None)),
            "not_blind": len(self.not_blind),
            "changed": len(self.changed),
        }


@dataclass(frozen=True)
class Score:
    """What a grader said of the runs that the reviewers passed or failed."""

    labelled: Labelled
    said: Callable[[Case], Verdict | None]
    """None for a run that it did not grade."""

    def runs(self, human: Sequence[Verdict], grader: Sequence[Verdict | None]) -> list[Case]:
        return [case for case in self.labelled.having(*human) if self.said(case) in grader]

    @cached_property
    def table(self) -> Confusion:
        verdicts = self.labelled.verdicts.items()
        pairs = [(human, self.said(case)) for case, human in verdicts]
        return Confusion(*(pairs.count(cell) for cell in _CELLS))

    @property
    def unknown(self) -> list[Case]:
        return self.runs(("pass", "fail"), ("unknown",))

    @property
    def ungraded(self) -> list[Case]:
        return self.runs(("pass", "fail"), (None,))

    @property
    def disagreements(self) -> list[Case]:
        """The missed failures first."""
        return self.runs(("fail",), ("pass",)) + self.runs(("pass",), ("fail",))

    @property
    def worst_agreement(self) -> Estimate | None:
        """If every `unknown` were wrong."""
        return wilson(self.table.agreed, self.table.n + len(self.unknown))

    def to_json(self) -> dict[str, Any]:
        table = self.table
        estimates = {name: getattr(table, name) for name in ("agreement", "kappa", "tpr", "tnr")}
        return {
            "n": table.n,
            "unknown": len(self.unknown),
            "ungraded": len(self.ungraded),
            **self.labelled.to_json(),
            **asdict(table),
            **{name: plain(estimate) for name, estimate in estimates.items()},
            "baseline": table.baseline,
            "worst_agreement": plain(self.worst_agreement),
        }


def flags_as_predictors(labelled: Labelled) -> dict[str | None, Score]:
    """Each kind of flag as if it were a verdict of fail, and under None any flag at all."""

    def score(kinds: set[str]) -> Score:
        return Score(labelled, lambda case: "pass" if kinds.isdisjoint(case.flags) else "fail")

    kinds = {kind for case in labelled.having("pass", "fail") for kind in case.flags}
    scores: dict[str | None, Score] = {kind: score({kind}) for kind in sorted(kinds)}
    return scores | {None: score(kinds)} if len(kinds) > 1 else scores


def plain(estimate: Estimate | None) -> dict[str, Any] | None:
    return asdict(estimate) if estimate else None
