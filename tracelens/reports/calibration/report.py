"""The judge report as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tracelens.model import Problem
from tracelens.model.facts import Split
from tracelens.reports.calibration.cases import Grader
from tracelens.reports.calibration.pass_rates import PassRate
from tracelens.reports.calibration.reviewers import Reviewers
from tracelens.reports.calibration.scoring import Labelled, Score, plain
from tracelens.reports.calibration.sufficiency import Standing
from tracelens.reports.calibration.versions import Change

_GATED = {"tpr": "TPR (failures caught)", "tnr": "TNR (good runs passed)", "kappa": "kappa"}


@dataclass(frozen=True)
class GraderReport:
    grader: Grader
    split: Split | None
    headline: Score
    overall: Score
    """Over every label, which is no random sample."""
    standing: Standing
    more_labels: int | None
    unlabelled: int
    """Runs of its split that do not count yet."""
    pass_rate: PassRate | None
    experiments: Sequence[PassRate]
    change: Change | None
    """Since the judge version before it."""
    withheld: bool
    """It is not scored on train, where its examples came from."""

    def to_json(self) -> dict[str, Any]:
        beside = self.headline.labelled.basis == "sample"
        return {
            "grader": self.grader.name,
            "split": self.split,
            "standing": self.standing,
            **self.headline.to_json(),
            "pass_rate": plain(self.pass_rate.estimate if self.pass_rate else None),
            "pass_rate_method": self.pass_rate and self.pass_rate.method,
            "experiments": [rate.to_json() for rate in self.experiments],
            "more_labels": self.more_labels,
            "all_labels": self.overall.to_json() if beside else None,
            "disagreements": [case.id for case in self.overall.disagreements],
            "change": self.change and self.change.to_json(),
            "withheld": self.withheld,
        }


@dataclass(frozen=True)
class CriterionReport:
    name: str
    headline: Labelled
    overall: Labelled
    sampled: int
    """How many runs the headline labels stand for, if they are random."""
    graders: Sequence[GraderReport]
    flags: Mapping[str | None, Score]
    """As predictors of a failed outcome; None stands for any flag. They are not graders."""
    reviewers: Reviewers | None
    test_looks: int
    """How many judge versions have had their figures on the test split shown."""


@dataclass(frozen=True)
class Calibration:
    criteria: Sequence[CriterionReport]
    split: Split | None
    filter: str
    random: bool
    """The headline labels are a random sample."""
    biasing_terms: Sequence[str]
    """The parts of the filter that choose runs by their grades or labels."""
    good_enough: float
    labelled_criteria: Sequence[str]
    graded_criteria: Sequence[str]
    problems: Sequence[Problem] = ()

    @property
    def graders(self) -> list[GraderReport]:
        return [grader for criterion in self.criteria for grader in criterion.graders]

    def to_json(self) -> list[dict[str, Any]]:
        """A record for each criterion and grader.

        A random sample without any grader gets one whose `grader` is null, for its pass rate.
        """
        return [record for criterion in self.criteria for record in self._records(criterion)]

    def shortfalls(self, minimums: Mapping[str, float]) -> list[str]:
        """Where a lower bound of `tpr`, `tnr` or `kappa` is below its minimum, or unmeasured."""
        if minimums and not self.graders:
            return ["there is no grader with labels to measure it against"]
        found = []
        for report in self.graders:
            for figure, least in minimums.items():
                estimate = getattr(report.headline.table, figure)
                subject = f"{report.grader.name} on {report.grader.criterion}: {_GATED[figure]}"
                if not estimate:
                    found.append(f"{subject} cannot be measured on these labels")
                elif not estimate.low >= least:  # A minimum of NaN must not pass.
                    found.append(f"{subject} may be as low as {estimate.low:.4f}, under {least:g}")
        return found

    def _records(self, criterion: CriterionReport) -> Iterator[dict[str, Any]]:
        labels = criterion.headline
        own = [report.to_json() for report in criterion.graders]
        if not own and self.random:
            own = [
                {
                    "grader": None,
                    "split": self.split,
                    **Score(labels, lambda _: None).to_json(),
                    "pass_rate": plain(labels.pass_rate),
                    "pass_rate_method": "labels_alone",
                }
            ]
        shared = {
            "basis": labels.basis,
            "random": self.random,
            "good_enough": self.good_enough,
            "test_looks": criterion.test_looks,
            "reviewers": criterion.reviewers and criterion.reviewers.to_json(),
            "flags": [_flag_record(kind, score) for kind, score in criterion.flags.items()],
        }
        for record in own:
            yield {"criterion": criterion.name, **record, **shared}


def _flag_record(kind: str | None, score: Score) -> dict[str, Any]:
    table = score.table
    return {
        "flag": kind or "*",
        "flagged_fail": table.both_fail,
        "flagged_pass": table.human_pass_judge_fail,
        "tpr": plain(table.tpr),
        "tnr": plain(table.tnr),
    }
