"""Cases from a label file and a grade file, with or without the runs that they name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from tracelens.errors import TracelensError
from tracelens.formats import Source
from tracelens.formats.label_file import read_labels
from tracelens.formats.tables import grade_rows
from tracelens.model import Grade, Label, Problem
from tracelens.model.facts import split_of
from tracelens.reports.calibration.cases import Case, Grader, grader_of
from tracelens.workspace.grades import same_experiment

T = TypeVar("T", Label, Grade)

_UNNAMED_REVIEWER = "reviewer"


@dataclass(frozen=True, slots=True)
class _Row(Generic[T]):
    says: T
    line: int | None
    digest: str
    id: str
    experiment: str


class _Roster:
    """Finds the runs that a row names."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self.cases: list[Case] = []
        self._by_digest: dict[str, Case] = {}
        self._by_id: dict[str, list[Case]] = {}
        for case in cases:
            self.enrol(case)

    def enrol(self, case: Case) -> None:
        self.cases.append(case)
        self._by_id.setdefault(case.id, []).append(case)
        self._by_digest[case.digest] = case

    def named_by(self, row: _Row[Label] | _Row[Grade]) -> list[Case]:
        if row.digest and row.digest in self._by_digest:
            return [self._by_digest[row.digest]]
        return [
            case
            for case in self._by_id.get(row.id, ())
            if not (row.digest and case.digest)
            if not (row.experiment and case.experiment)
            or same_experiment(row.experiment, case.experiment)
        ]

    def bound(self, rows: list[_Row[T]], source: Source) -> dict[Case, list[_Row[T]]]:
        bound: dict[Case, list[_Row[T]]] = {}
        for row in rows:
            if len(named := self.named_by(row)) == 1:
                bound.setdefault(named[0], []).append(row)
            elif named:
                cause = f"{row.id} names {len(named)} runs; add a digest or experiment column"
                source.warn(cause, row.line)
            else:
                source.warn(f"{row.id or row.digest} names no run", row.line)
        return bound


def add_grades(cases: Iterable[Case], judge: Path) -> list[Problem]:
    source = Source(judge)
    _grade(_Roster(cases), _read(source, _grades), source)
    return source.problems


def cases_in(human: Path, judge: Path) -> tuple[list[Case], list[Problem]]:
    """Without the runs, there is one for every name in the two files."""
    label_file, grade_file = Source(human), Source(judge)
    labels, grades = _read(label_file, _labels), _read(grade_file, _grades)
    roster = _Roster()
    # The fullest names go first, so that a bare id which fits two of them is noticed.
    rows: list[_Row[Label] | _Row[Grade]] = [*labels, *grades]
    for row in sorted(rows, key=lambda row: (not row.digest, not row.experiment)):
        if not roster.named_by(row):
            name = row.id or row.digest
            roster.enrol(Case(row.digest, name, row.experiment, split_of(name)))
    _label(roster, labels, label_file)
    _grade(roster, grades, grade_file)
    return roster.cases, label_file.problems + grade_file.problems


def _label(roster: _Roster, rows: list[_Row[Label]], source: Source) -> None:
    for case, own in roster.bound(rows, source).items():
        labels: dict[tuple[str, str], Label] = {}
        for row in own:
            key = row.says.criterion, row.says.reviewer
            if labels.get(key, row.says).verdict != row.says.verdict:
                cause = f"an earlier row gives {case.id} another verdict; this one counts"
                source.warn(cause, row.line)
            labels[key] = row.says
            if row.says.task:
                case.split = split_of(row.says.task)
        case.labels = list(labels.values())


def _grade(roster: _Roster, rows: list[_Row[Grade]], source: Source) -> None:
    """The file's word replaces what a grader of the same name has said of the run."""
    for case, own in roster.bound(rows, source).items():
        grades: dict[Grader, Grade] = {}
        for row in own:
            if grades.setdefault(grader_of(row.says), row.says).verdict != row.says.verdict:
                cause = f"an earlier row gives {case.id} another verdict; this one is ignored"
                source.warn(cause, row.line)
        case.verdicts = {g: verdict for g, verdict in case.verdicts.items() if g not in grades}
        case.grades = [grade for grade in case.grades if grader_of(grade) not in grades]
        case.add(list(grades.values()))


def _labels(source: Source) -> Iterable[_Row[Label]]:
    for line, label in read_labels(source, _UNNAMED_REVIEWER):
        yield _Row(label, line, label.digest, label.run_id, label.experiment)


def _grades(source: Source) -> Iterable[_Row[Grade]]:
    for row in grade_rows(source):
        yield _Row(row.grade, row.line, row.digest or "", row.run_id, row.experiment or "")


def _read(source: Source, reader: Callable[[Source], Iterable[_Row[T]]]) -> list[_Row[T]]:
    try:
        rows = list(reader(source))
    except (TracelensError, OSError) as error:
        raise TracelensError(f"{source.path}: {error}") from None
    if not rows:
        nothing = f"{source.path}: no row has both a run_id and a verdict"
        raise TracelensError(str(next(iter(source.problems), nothing)))
    return rows
