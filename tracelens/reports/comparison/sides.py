"""The runs on one side of a comparison."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from tracelens.model import Summary
from tracelens.query import quoted
from tracelens.reports.scorecard.board import Board
from tracelens.reports.scorecard.experiments import Experiment, in_time_order
from tracelens.workspace import Workspace


class _Traits(NamedTuple):
    """What could show that two tasks have only their name in common."""

    world: str | None
    expected_tools: list[str]

    def contradict(self, other: "_Traits") -> bool:
        if self.world and other.world and self.world != other.world:
            return True
        tools, others = self.expected_tools, other.expected_tools
        return bool(tools and others) and set(tools).isdisjoint(others)


@dataclass
class Side:
    workspace: Workspace
    name: str
    filter: str
    keys: dict[str, list[int]] = field(default_factory=dict)
    """The runs of each task."""
    traits: dict[str, _Traits] = field(default_factory=dict)
    setup: Experiment = field(default_factory=lambda: Experiment(""))
    experiments: set[str] = field(default_factory=set)

    def add(self, run: Summary) -> None:
        self.keys.setdefault(run.task, []).append(run.key)
        if run.world or run.expected_tools:
            self.traits.setdefault(run.task, _Traits(run.world, run.expected_tools))
        self.setup.add(run)
        self.experiments.add(run.experiment)

    def shares_tasks(self, other: "Side") -> bool:
        return not (self.keys.keys().isdisjoint(other.keys) or self.shares_only_names(other))

    def shares_only_names(self, other: "Side") -> bool:
        """As when two benchmarks both number their tasks from 0."""
        known = self.traits.keys() & other.traits.keys()
        unlike = sum(self.traits[task].contradict(other.traits[task]) for task in known)
        return unlike > len(known) / 2

    def tasks_not_in(self, other: "Side") -> list[str]:
        return [task for task in self.keys if task not in other.keys]

    def board(self, tasks: Collection[str]) -> Board:
        board = Board(self.workspace.config)
        for run in self.workspace.at(key for task in tasks for key in self.keys[task]):
            board.add(run)
        return board

    def filter_for(self, shared: list[str], others: list[str]) -> str:
        """A filter for its runs of the shared tasks, by whichever list is shorter."""
        if not others:
            return self.filter
        term, tasks = ("-task", others) if len(others) < len(shared) else ("task", shared)
        return f"{self.filter} {term}:{','.join(map(quoted, tasks))}".strip()


def whole(workspace: Workspace, filter: str) -> Side:
    """Named after its experiment if it has only one, else after its path."""
    side = Side(workspace, path_name(workspace), filter)
    for run in workspace.summaries(filter):
        side.add(run)
    if len(side.experiments) == 1:
        (side.name,) = side.experiments
    return side


def path_name(workspace: Workspace, parts: int = 1) -> str:
    return ", ".join("/".join(path.parts[-parts:]) for path in workspace.paths)


def by_experiment(workspace: Workspace, filter: str) -> dict[str, Side]:
    """In time order. Opened paths that share an experiment's name stand in for experiments."""
    sides: dict[str, Side] = {}
    homes: dict[str, set[Path]] = {}
    for run in workspace.summaries(filter):
        _side(sides, workspace, run.experiment, filter, "experiment", quoted(run.experiment)).add(
            run
        )
        if workspace.paths[1:]:
            homes.setdefault(run.experiment, set()).add(_opened_path(workspace, run))
    if any(len(paths) > 1 for paths in homes.values()) and not _is_comparable(sides):
        sides = {}
        for run in workspace.summaries(filter):
            path = _opened_path(workspace, run)
            glob = re.sub(r"""[\s,"']""", "?", str(path / "*" if path.is_dir() else path))
            name = str(path.relative_to(workspace.folder))
            _side(sides, workspace, name, filter, "path", glob).add(run)
    return {one.name: sides[one.name] for one in in_time_order(s.setup for s in sides.values())}


def _side(
    sides: dict[str, Side], workspace: Workspace, name: str, filter: str, field: str, value: str
) -> Side:
    if name not in sides:
        own = f"{filter} {field}:{value}".strip()
        sides[name] = Side(workspace, name, own, setup=Experiment(name))
    return sides[name]


def _opened_path(workspace: Workspace, run: Summary) -> Path:
    return next(path for path in reversed(workspace.paths) if Path(run.path).is_relative_to(path))


def _is_comparable(sides: dict[str, Side]) -> bool:
    return any(first.shares_tasks(second) for first, second in combinations(sides.values(), 2))
