"""Comparing two sides task by task."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from tracelens.errors import TracelensError
from tracelens.reports.comparison import caveats
from tracelens.reports.comparison.figures import figure_changes, guardrail_result
from tracelens.reports.comparison.leads import lead_for
from tracelens.reports.comparison.records import Comparison, TaskChange, change_between
from tracelens.reports.comparison.sides import Side
from tracelens.reports.scorecard.tasks import Task
from tracelens.stats import paired

Pair = tuple[Task, Task]

_MOST_LEADS = 20


def compared(base: Side, new: Side, warnings: Sequence[str] = ()) -> Comparison:
    shared = [task for task in base.keys if task in new.keys]
    if not shared:
        raise TracelensError(_nothing_shared(base, new))
    only_base, only_new = base.tasks_not_in(new), new.tasks_not_in(base)
    boards = base.board(shared), new.board(shared)
    before = boards[0].group(base.name, base.filter_for(shared, only_base))
    after = boards[1].group(new.name, new.filter_for(shared, only_new))
    both = list(zip(before.grid, after.grid, strict=True))
    pairs = [(first, second) for first, second in both if first.graded and second.graded]
    differences = [_passes(pair).difference for pair in pairs]
    p, verdict = paired.pass_rate_test([_passes(pair) for pair in pairs])
    guardrails = new.workspace.config.guardrail or base.workspace.config.guardrail
    return Comparison(
        base=before,
        new=after,
        only_base=only_base,
        only_new=only_new,
        ungraded=[first.id for first, second in both if not (first.graded and second.graded)],
        rates=_rates(pairs) if pairs else None,
        difference=paired.paired_difference(differences) if pairs else None,
        p=p if pairs else None,
        verdict=verdict,
        tasks_needed=_tasks_needed(differences) if verdict == "unclear" else None,
        improved=_moved(pairs, base, new, worsened=False),
        worsened=_moved(pairs, base, new, worsened=True),
        figures=figure_changes(before, after, boards, verdict != "unclear"),
        changed=caveats.fingerprint_changes(base, new),
        models=(base.setup.model, new.setup.model),
        guardrails=[guardrail_result(guardrail, before, after) for guardrail in guardrails],
        warnings=[*warnings, *caveats.about_setup(base, new), *caveats.about_runs(before, after)],
    )


def _rate(task: Task) -> float:
    return task.passed / task.graded


def _rates(pairs: list[Pair]) -> tuple[float, float]:
    return fmean(_rate(base) for base, _ in pairs), fmean(_rate(new) for _, new in pairs)


def _passes(pair: Pair) -> paired.Passes:
    base, new = pair
    return paired.Passes(base.passed, base.graded, new.passed, new.graded)


def _tasks_needed(differences: list[float]) -> int | None:
    if len(differences) < 2 or not (effect := change_between(0, fmean(differences))):
        return None
    needed = paired.tasks_needed(differences, effect)
    return needed if needed > len(differences) else None


def _moved(pairs: list[Pair], base: Side, new: Side, *, worsened: bool) -> list[TaskChange]:
    """The tasks that moved one way, the surest first."""
    falls = [_passes(pair) if worsened else _passes(pair).backwards() for pair in pairs]
    chances = [paired.fisher_drop_p(fall) for fall in falls]
    adjusted = paired.benjamini_hochberg(chances)
    moved = [at for at, fall in enumerate(falls) if fall.difference < 0]
    moved.sort(key=lambda at: (round(chances[at], 12), falls[at].difference))
    changes = [TaskChange(*pairs[at], paired.significant(adjusted[at])) for at in moved]
    for at, change in enumerate(changes[:_MOST_LEADS]):
        changes[at] = replace(change, lead=lead_for(change.task, base, new, worsened=worsened))
    return changes


def _nothing_shared(base: Side, new: Side) -> str:
    for side in (base, new):
        if not side.keys:
            return f"{side.name} has no runs{' that match the filter' if side.filter else ''}"
    return (
        f"{base.name} and {new.name} share no task (one has {next(iter(base.keys))}, the other "
        f"{next(iter(new.keys))}); runs of the same problem need the same `task`"
    )
