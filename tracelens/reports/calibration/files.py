"""Cases from a label file and a grade file, with or without the runs that they name."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from tracelens.errors import TracelensError
from tracelens.formats import Source
from tracelens.formats.label_file import read_labels
from tracelens.formats.tables import grade_rows
from tracelens.model import Grade, Problem
from tracelens.model.facts import split_of
from tracelens.reports.calibration.cases import Case, grader_of
from tracelens.workspace.grades import same_experiment

T = TypeVar("T")

_UNNAMED_REVIEWER = "reviewer"


class Roster:
    """Finds the run that a row names. Without runs at hand, a row that names none makes one."""

    def __init__(self, runs: Iterable[Case] | None = None) -> None:
        self.cases: list[Case] = []
        self.problems: list[Problem] = []
        self._grows = runs is None
        self._by_digest: dict[str, Case] = {}
        self._by_id: dict[str, list[Case]] = {}
        for case in runs or ():
            self._enrol(case)

    def add_labels(self, path: Path) -> None:
        source = Source(path)
        rows = _read(source, lambda source: read_labels(source, _UNNAMED_REVIEWER))
        # Rows with a digest name their runs best, so the others are matched to them.
        for line, row in sorted(rows, key=lambda entry: not entry[1].digest):
            if case := self._find(source, line, row.digest, row.run_id, row.experiment, row.task):
                key = row.criterion, row.reviewer
                earlier = [x for x in case.labels if (x.criterion, x.reviewer) == key]
                if any(label.verdict != row.verdict for label in earlier):
                    cause = f"an earlier row gives {case.id} another verdict; this one counts"
                    source.warn(cause, line)
                case.labels = [*(label for label in case.labels if label not in earlier), row]
        self.problems += source.problems

    def add_grades(self, path: Path) -> None:
        """The file's word replaces what a grader of the same name has said before."""
        source = Source(path)
        given: dict[Case, list[Grade]] = {}
        for row in _read(source, grade_rows):
            names = row.digest or "", row.run_id, row.experiment or "", row.run_id
            if case := self._find(source, row.line, *names):
                grades = given.setdefault(case, [])
                earlier = next((g for g in grades if grader_of(g) == grader_of(row.grade)), None)
                if not earlier:
                    grades.append(row.grade)
                elif earlier.verdict != row.grade.verdict:
                    cause = f"an earlier row gives {case.id} another verdict; this one is ignored"
                    source.warn(cause, row.line)
        for case, grades in given.items():
            replaced = set(map(grader_of, grades))
            case.verdicts = {g: v for g, v in case.verdicts.items() if g not in replaced}
            case.grades = [grade for grade in case.grades if grader_of(grade) not in replaced]
            case.add(grades)
        self.problems += source.problems

    def _find(
        self, source: Source, line: int | None, digest: str, id: str, experiment: str, task: str
    ) -> Case | None:
        if digest in self._by_digest:
            return self._by_digest[digest]
        named = [
            case
            for case in self._by_id.get(id, ())
            if not (digest and case.digest)
            if not (experiment and case.experiment) or same_experiment(experiment, case.experiment)
        ]
        if len(named) == 1:
            return named[0]
        if named:
            source.warn(f"{id} names {len(named)} runs; add a digest or experiment column", line)
        elif self._grows:
            return self._enrol(Case(digest, id or digest, experiment, split_of(task or id)))
        else:
            source.warn(f"{id or digest} names no run", line)
        return None

    def _enrol(self, case: Case) -> Case:
        self.cases.append(case)
        self._by_id.setdefault(case.id, []).append(case)
        if case.digest:
            self._by_digest[case.digest] = case
        return case


def _read(source: Source, reader: Callable[[Source], Iterable[T]]) -> list[T]:
    try:
        rows = list(reader(source))
    except (TracelensError, OSError) as error:
        raise TracelensError(f"{source.path}: {error}") from None
    if not rows:
        first = next(iter(source.problems), source.path)
        raise TracelensError(f"{first}: no row has both a run_id and a verdict")
    return rows
