"""Pass rates from a random sample of labels, with and without a grader's help."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

from tracelens.reports.calibration.cases import Case
from tracelens.reports.calibration.scoring import Labelled, Score, plain
from tracelens.stats.correction import Pile, post_stratified, rogan_gladen
from tracelens.stats.estimate import Estimate

Method = Literal["post_stratified", "labels_alone", "carried_over"]


@dataclass(frozen=True)
class PassRate:
    runs: Sequence[Case]
    method: Method
    estimate: Estimate | None
    uncorrected: float | None = None
    """The share that the grader passed, of those that it passed or failed."""
    experiment: str | None = None
    """None for the whole sample."""

    def to_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "runs": len(self.runs),
            "method": self.method,
            "uncorrected": self.uncorrected,
            "pass_rate": plain(self.estimate),
        }


def of_sample(score: Score, runs: Sequence[Case], experiment: str | None = None) -> PassRate:
    """`score` holds a random few of `runs`. Runs left ungraded are a pile like any other."""
    piles = Counter(map(score.said, runs))
    corrected = post_stratified(
        Pile(size, len(score.runs(("pass",), (said,))), len(score.runs(("fail",), (said,))))
        for said, size in piles.items()
    )
    decided = piles["pass"] + piles["fail"]
    uncorrected = piles["pass"] / decided if decided else None
    if corrected and decided:
        return PassRate(runs, "post_stratified", corrected, uncorrected, experiment)
    return PassRate(runs, "labels_alone", score.labelled.pass_rate, uncorrected, experiment)


def by_experiment(score: Score, runs: Sequence[Case], sampled: Set[Case]) -> list[PassRate]:
    """The sampled experiments where there are several, then the runs outside the sample."""
    inside = _grouped(case for case in runs if case in sampled)
    outside = _grouped(
        case for case in runs if case not in sampled and score.said(case) in ("pass", "fail")
    )
    rates = [
        of_sample(Score(_of_experiment(score.labelled, name), score.said), cases, name)
        for name, cases in inside.items()
        if len(inside) > 1
    ]
    for name, cases in outside.items():
        passed = sum(score.said(case) == "pass" for case in cases)
        estimate = rogan_gladen(passed, len(cases), score.table)
        rates.append(PassRate(cases, "carried_over", estimate, passed / len(cases), name))
    return rates


def _of_experiment(labelled: Labelled, name: str) -> Labelled:
    return labelled.within(lambda case: case.experiment == name)


def _grouped(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.experiment, []).append(case)
    return groups
