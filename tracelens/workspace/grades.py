"""Joining grade files to the runs that they name."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tracelens.catalog import Catalog, Identity
from tracelens.model import Grade, GradeRow, Problem

Located = tuple[Path, Identity]
"""A run, and the folder of its file."""


@dataclass
class JoinedGrades:
    by_key: dict[int, list[Grade]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def add_to(self, key: int, own: list[Grade]) -> list[Grade]:
        """What a run records of itself beats what a file says."""
        joined = self.by_key.get(key, ())
        return [*own, *(grade for grade in joined if not _same_source(grade, own))]


def join_grades(catalog: Catalog) -> JoinedGrades:
    joined = JoinedGrades()
    files = sorted(catalog.grade_rows(), key=lambda file: -len(Path(file[0].path).parts))
    if not files:
        return joined
    runs = _Runs(
        catalog, {name for _, rows in files for r in rows for name in (r.run_id, r.digest)}
    )
    for entry, rows in files:
        folder = Path(entry.path).parent
        scope = next((f for f in (folder, *folder.parents) if f in runs.folders), folder)
        for row in rows:
            matches = runs.named_by(row, scope)
            if cause := _fault(row, matches, quiet=row.optional or entry.grades_only):
                joined.problems.append(Problem(entry.path, cause, row.line))
                continue
            for run in matches:
                given = joined.by_key.setdefault(run.key, [])
                earlier = _same_source(row.grade, given)
                if not earlier:
                    given.append(row.grade)
                elif earlier.verdict != row.grade.verdict:
                    cause = (
                        f"{earlier.grader} has already given {run.id} the verdict "
                        f"{earlier.verdict} on {earlier.criterion}; this row is ignored"
                    )
                    joined.problems.append(Problem(entry.path, cause, row.line))
    return joined


class _Runs:
    """The runs that some row names, and every folder with runs somewhere below it."""

    def __init__(self, catalog: Catalog, wanted: set[str | None]) -> None:
        self.folders: set[Path] = set()
        self._named: dict[str, list[Located]] = {}
        last, folder = "", Path()
        for path, run in catalog.identities():
            if path != last:
                last, folder = path, Path(path).parent
                self.folders.update((folder, *folder.parents))
            for name in wanted.intersection((run.id, run.task, run.digest)):
                self._named.setdefault(name or "", []).append((folder, run))

    def named_by(self, row: GradeRow, scope: Path) -> list[Identity]:
        return next(filter(None, self._candidates(row, scope)), [])

    def _candidates(self, row: GradeRow, scope: Path) -> Iterator[list[Identity]]:
        """From the surest match to the loosest."""
        if row.digest:
            yield [run for _, run in self._named.get(row.digest, ()) if run.digest == row.digest]
            return
        located = [
            (folder, run)
            for folder, run in self._named.get(row.run_id, ())
            if not row.experiment or same_experiment(row.experiment, run.experiment)
            if folder == scope or folder.is_relative_to(scope)
        ]
        yield [run for folder, run in located if run.id == row.run_id and folder == scope]
        yield [run for _, run in located if run.id == row.run_id]
        yield [run for _, run in located]


def same_experiment(first: str, second: str) -> bool:
    """A name taken from a path grows at the front when a parent folder is opened."""
    return f"/{first}".endswith(f"/{second}") or f"/{second}".endswith(f"/{first}")


def _fault(row: GradeRow, matches: list[Identity], *, quiet: bool) -> str | None:
    name = row.run_id or row.digest
    if (different := len({run.digest for run in matches})) > 1:
        return f"{name} names {different} runs, so its grade is left out; add an experiment column"
    return None if matches or quiet else f"{name} names no run, so its grade is left out"


def _same_source(grade: Grade, others: list[Grade]) -> Grade | None:
    same = (g for g in others if (g.criterion, g.grader) == (grade.criterion, grade.grader))
    return next(same, None)
