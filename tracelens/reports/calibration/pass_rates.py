"""Pass rates from a random sample of labels, with and without a grader's help."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Literal

from tracelens.reports.calibration.cases import Case
from tracelens.reports.calibration.scoring import Labelled, Score, plain
from tracelens.stats.correction import NEGLIGIBLE, Pile, post_stratified, rogan_gladen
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
    left_out: int = 0
    """Runs of the experiment that the grader neither passed nor failed."""

    def to_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "runs": len(self.runs),
            "left_out": self.left_out,
            "method": self.method,
            "uncorrected": self.uncorrected,
            "pass_rate": plain(self.estimate),
        }


def of_sample(score: Score, runs: Sequence[Case], experiment: str | None = None) -> PassRate:
    """`score` holds a random few of `runs`."""
    piles = Counter(map(score.said, runs))
    decided = piles["pass"] + piles["fail"]
    alone = PassRate(runs, "labels_alone", score.labelled.pass_rate, experiment=experiment)
    # Which runs a grader has seen may depend on their labels, as under `judge --labelled`.
    if not decided or piles[None] > NEGLIGIBLE * len(runs):
        return alone
    corrected = post_stratified(
        Pile(size, len(score.runs(("pass",), (said,))), len(score.runs(("fail",), (said,))))
        for said, size in piles.items()
    )
    rate = replace(alone, uncorrected=piles["pass"] / decided)
    return replace(rate, method="post_stratified", estimate=corrected) if corrected else rate


def by_experiment(score: Score, runs: Sequence[Case], sampled: Set[Case]) -> list[PassRate]:
    """The runs outside the sample, then the sampled experiments where there are several."""
    inside = _grouped(case for case in runs if case in sampled)
    outside = _grouped(case for case in runs if case not in sampled)
    carried = (_carried_over(score, cases, name) for name, cases in outside.items())
    own = (
        of_sample(Score(_of_experiment(score.labelled, name), score.said), cases, name)
        for name, cases in inside.items()
        if len(inside) > 1
    )
    return [*(rate for rate in carried if rate.runs), *(rate for rate in own if rate.estimate)]


def _carried_over(score: Score, runs: Sequence[Case], experiment: str) -> PassRate:
    judged = [case for case in runs if score.said(case) in ("pass", "fail")]
    passed = sum(score.said(case) == "pass" for case in judged)
    return PassRate(
        judged,
        "carried_over",
        rogan_gladen(passed, len(judged), score.table),
        uncorrected=passed / len(judged) if judged else None,
        experiment=experiment,
        left_out=len(runs) - len(judged),
    )


def _of_experiment(labelled: Labelled, name: str) -> Labelled:
    return labelled.within(lambda case: case.experiment == name)


def _grouped(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.experiment, []).append(case)
    return groups
