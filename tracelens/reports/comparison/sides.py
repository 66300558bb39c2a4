"""The runs on one side of a comparison."""

from collections.abc import Collection
from dataclasses import dataclass, field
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
    """In time order."""
    sides: dict[str, Side] = {}
    for run in workspace.summaries(filter):
        if (name := run.experiment) not in sides:
            own = f"{filter} experiment:{quoted(name)}".strip()
            sides[name] = Side(workspace, name, own, setup=Experiment(name))
        sides[name].add(run)
    return {one.name: sides[one.name] for one in in_time_order(s.setup for s in sides.values())}
