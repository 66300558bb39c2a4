"""Runs cut down to what calibration needs, each distinct run once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tracelens.model import Grade, Label, Summary, Verdict
from tracelens.model.facts import Split
from tracelens.model.grade import agreed


class Grader(NamedTuple):
    criterion: str
    name: str
    is_version: bool = False
    """Made by `tracelens judge`."""


@dataclass(slots=True, eq=False)
class Case:
    digest: str
    """Empty for a run that is known only from a file without digests."""
    id: str
    experiment: str
    split: Split
    flags: tuple[str, ...] = ()
    labels: Sequence[Label] = ()
    verdicts: Mapping[Grader, Verdict] = field(default_factory=dict)
    grades: Sequence[Grade] = ()
    """Kept for their reasons, and so only on labelled runs."""

    def labels_on(self, criterion: str) -> list[Label]:
        """Those with a verdict."""
        return [label for label in self.labels if label.criterion == criterion and label.verdict]

    def reason(self, grader: Grader) -> str:
        return next((g.reason for g in self.grades if grader_of(g) == grader and g.reason), "")

    def add(self, grades: Sequence[Grade]) -> None:
        """Take in the grades of graders that have not graded it yet. Labels come first."""
        new: dict[Grader, list[Verdict]] = {}
        for grade in grades:
            if (grader := grader_of(grade)) not in self.verdicts:
                new.setdefault(grader, []).append(grade.verdict)
        if self.labels:
            self.grades = [*self.grades, *(grade for grade in grades if grader_of(grade) in new)]
        added = ((grader, agreed(given)) for grader, given in new.items())
        self.verdicts = _shared((*self.verdicts.items(), *added))


def grader_of(grade: Grade) -> Grader:
    return Grader(grade.criterion, grade.grader, grade.origin == "judge")


def cases_of(runs: Iterable[Summary]) -> dict[str, Case]:
    """By digest. A grade that only one copy of a run has still counts."""
    cases: dict[str, Case] = {}
    for run in runs:
        if run.digest not in cases:
            cases[run.digest] = Case(
                run.digest, run.id, run.experiment, run.split, tuple(run.flags), run.labels or ()
            )
        # A person's annotation in a trace is a grade too, and would agree with its own import.
        own = {(x.criterion, x.reviewer) for x in run.labels or () if x.origin == "import"}
        cases[run.digest].add([g for g in run.grades if (g.criterion, g.grader) not in own])
    return cases


@lru_cache(maxsize=4096)
def _shared(verdicts: tuple[tuple[Grader, Verdict], ...]) -> Mapping[Grader, Verdict]:
    """Most runs are graded like many others, and one mapping serves them all."""
    return dict(verdicts)
