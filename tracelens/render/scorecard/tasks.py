"""One group's repeated trials: what k tries give, and which tasks are steady."""

from tracelens.render.document import Cell, Document, Heading, Paragraph, Runs, Span, aside
from tracelens.render.figures import percent
from tracelens.render.scorecard.cells import (
    interval,
    listed,
    runs_of,
    short,
    table,
    task_term,
)
from tracelens.reports.scorecard import Group
from tracelens.reports.scorecard.tasks import Task, Trial, Tries
from tracelens.text.clean import plural

_MOST_TRIALS = 16
_MOST_TASKS = 30
_ROUND_KS = (1, 2, 3, 4, 5, 8, 10, 20, 50)


def tries(group: Group) -> Document:
    def row(tries: Tries) -> list[Cell]:
        graded = runs_of(group, "is:pass,fail")
        return [
            str(tries.k),
            Span(percent(tries.pass_at.value), link=graded),
            interval(tries.pass_at),
            Span(percent(tries.pass_hat.value), link=graded),
            interval(tries.pass_hat),
            f"{tries.tasks:,}",
        ]

    if len(group.tries) < 2:
        return []
    last = group.tries[-1]
    shown = [one for one in group.tries if one.k in _ROUND_KS or one is last]
    said = ["pass@k: at least one of k tries passes. pass^k: all of them do."]
    if left_out := group.tasks - last.tasks:
        said.append(f"A task needs k graded trials, so k = {last.k} leaves out {left_out:,}.")
    if len(group.experiments) > 1:
        said.append(f"Trials are pooled over {len(group.experiments):,} experiments.")
    if any(len({trial.world for trial in task.trials}) > 1 for task in group.grid):
        said.append("Tasks of the same name in different worlds are pooled: group by world.")
    columns = [">k", ">pass@k", "95% interval", ">pass^k", "95% interval", ">tasks"]
    return [Heading("Repeated tries"), *table(columns, shown, row), aside(" ".join(said))]


def grid(group: Group) -> Document:
    def row(task: Task) -> list[Cell]:
        return [
            Span(short(task.id), link=runs_of(group, task_term(task.id))),
            _marks(task),
            f"{task.passed:,} of {task.graded:,}",
        ]

    if len(group.tries) < 2:
        return []
    flaky = sorted(group.flaky, key=lambda task: task.passed / task.graded)
    document: Document = [
        Heading("Tasks"),
        *table(["flaky task", "trials", ">passed"], flaky, row, _MOST_TASKS),
        aside("✓ pass  ✗ fail  ! crashed  · ungraded" if flaky else "No task is flaky."),
    ]
    for tasks, verb, advice in (
        (group.never_pass, "never", "check the task or its grader"),
        (group.always_pass, "always", "ready for a regression set"),
    ):
        if names := [task.id for task in tasks]:
            title = f"{plural(len(names), 'task')} {verb} passed"
            digests = [trial.digest for task in tasks for trial in task.trials]
            lead = Span(title, "strong", Runs(digests=digests, title=f"tasks that {verb} passed"))
            links = listed(names, lambda task: runs_of(group, task_term(task)))
            document.append(Paragraph([lead, f" ({advice}): ", *links]))
    return document


def _marks(task: Task) -> list[str | Span]:
    """A symbol for each trial, leading to its run."""
    parts = [part for one in task.trials[:_MOST_TRIALS] for part in (_mark(task, one), " ")]
    return [*parts, "…"] if len(task.trials) > _MOST_TRIALS else parts[:-1]


def _mark(task: Task, trial: Trial) -> Span:
    run = Runs(digests=[trial.digest], title=f"a trial of {task.id}")
    if trial.outcome == "pass":
        return Span("✓", "good", run)
    if trial.crashed:
        return Span("!", "bad" if trial.outcome else "warn", run)
    return Span("✗", "bad", run) if trial.outcome else Span("·", "muted", run)
