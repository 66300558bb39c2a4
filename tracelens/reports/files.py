"""What each file under the opened paths was read as, or why it was not."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tracelens.workspace import Workspace


@dataclass(frozen=True)
class FileAccount:
    path: str
    formats: list[str] = field(default_factory=list)
    runs: int = 0
    grades: int = 0
    passed_over: dict[str, int] = field(default_factory=dict)
    """What was rightly left out, and how often."""
    problems: list[str] = field(default_factory=list)


def accounts(workspace: Workspace) -> list[FileAccount]:
    return sorted(_accounts(workspace), key=lambda account: account.path)


def _accounts(workspace: Workspace) -> Iterator[FileAccount]:
    catalog = workspace.catalog
    for path, found, owner in catalog.reports():
        if owner:
            name = owner.removeprefix(f"{workspace.folder}/")
            yield FileAccount(path, passed_over={f"a part or copy of {name}": 1})
        else:
            problems = [f"line {p.line}: {p.cause}" if p.line else p.cause for p in found.problems]
            formats = [*found.formats, *["grades"] * bool(found.grades)]
            left_out = dict(found.passed_over)
            yield FileAccount(path, formats, found.runs, len(found.grades), left_out, problems)
    for path, reason in catalog.walk.passed_over.items():
        yield FileAccount(path, passed_over={reason: 1})
    for problem in catalog.walk.problems:
        yield FileAccount(problem.path, problems=[problem.cause])
