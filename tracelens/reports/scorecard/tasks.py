"""A group's tasks and their trials."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from tracelens.stats.clusters import clustered, clustered_share
from tracelens.stats.estimate import Estimate
from tracelens.stats.trials import pass_at, pass_hat

_LARGEST_K = 100


class Trial(NamedTuple):
    digest: str
    number: int | str | None
    world: str | None
    outcome: Literal["pass", "fail"] | None
    crashed: bool
    abstained: bool
    fell_back: bool
    thrashed: bool
    tokens: int | None
    cost: float | None
    seconds: float | None


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    trials: Sequence[Trial]
    passed: int
    failed: int

    @classmethod
    def of(cls, id: str, trials: list[Trial]) -> Self:
        trials.sort(key=lambda trial: trial.number if isinstance(trial.number, int) else 0)
        outcomes = [trial.outcome for trial in trials]
        return cls(id, trials, outcomes.count("pass"), outcomes.count("fail"))

    @property
    def graded(self) -> int:
        return self.passed + self.failed


@dataclass(frozen=True, slots=True)
class Tries:
    """What k tries give, over the tasks that have at least k graded trials."""

    k: int
    tasks: int
    pass_at: Estimate
    pass_hat: Estimate


@dataclass(frozen=True, slots=True)
class Spend:
    """The means of some runs, each over those that record it."""

    runs: int
    tokens: float | None
    cost: float | None
    seconds: float | None

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        return cls(
            len(trials),
            _mean(trial.tokens for trial in trials),
            _mean(trial.cost for trial in trials),
            _mean(trial.seconds for trial in trials),
        )


@dataclass(frozen=True, slots=True)
class Candidate:
    """A task that falls back, and so might deserve a tool. It spent this in the runs that did."""

    task: str
    runs: int
    fell_back: int
    fell_back_and_failed: int
    tokens: float | None
    cost: float | None


def tries_of(tasks: Iterable[Task], cluster_of: Callable[[Task], Hashable]) -> list[Tries]:
    tries, enough = list[Tries](), list(tasks)
    for k in range(1, _LARGEST_K + 1):
        if not (enough := [task for task in enough if task.graded >= k]):
            break
        at, hat = (_over_tasks(enough, chance, k, cluster_of) for chance in (pass_at, pass_hat))
        tries.append(Tries(k, len(enough), at, hat))
    return tries


def shopping_list(tasks: Iterable[Task]) -> list[Candidate]:
    """Those that most often fall back and fail come first."""
    candidates = [
        Candidate(
            task.id,
            len(task.trials),
            len(trials),
            sum(trial.outcome == "fail" for trial in trials),
            _total(trial.tokens for trial in trials),
            _total(trial.cost for trial in trials),
        )
        for task in tasks
        if (trials := [trial for trial in task.trials if trial.fell_back])
    ]
    return sorted(
        candidates,
        key=lambda c: (-c.fell_back_and_failed / c.runs, -c.fell_back / c.runs, -(c.tokens or 0)),
    )


def _over_tasks(
    tasks: list[Task],
    chance: Callable[[int, int, int], float],
    k: int,
    cluster_of: Callable[[Task], Hashable],
) -> Estimate:
    chances = ((cluster_of(task), chance(task.graded, task.passed, k)) for task in tasks)
    return clustered_share(clustered(chances).values())


def _total(values: Iterable[float | None]) -> float | None:
    recorded = [value for value in values if value is not None]
    return sum(recorded) if recorded else None


def _mean(values: Iterable[float | None]) -> float | None:
    recorded = [value for value in values if value is not None]
    return sum(recorded) / len(recorded) if recorded else None
