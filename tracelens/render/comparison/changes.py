"""What changed: the set-up, and the tasks that moved, each with its lead."""

from typing import Any

from tracelens.model import Call
from tracelens.render.document import (
    Cell,
    Document,
    Heading,
    Pair,
    Paragraph,
    Runs,
    Span,
    Table,
    aside,
)
from tracelens.render.scorecard.cells import NOTHING, listed, runs_of, short, table, task_term
from tracelens.reports.comparison import Comparison, Lead, TaskChange
from tracelens.reports.comparison.records import Parting
from tracelens.reports.scorecard import Group
from tracelens.reports.scorecard.tasks import Task
from tracelens.text.clean import one_line, plural
from tracelens.text.jsonio import as_text

_EXCERPT = 60
_CONTEXT = 20
_READ = 20_000
_MOST_NAMED = 5


def setup(comparison: Comparison) -> Document:
    def row(key: str) -> list[Cell]:
        return [key, *(NOTHING.text if side is None else short(side) for side in changed[key])]

    models = comparison.models
    changed = ({"model": models} if models[0] != models[1] else {}) | comparison.changed
    rows = table(["", "base", "new"], list(changed), row)
    recorded = any(one.fingerprint for one in comparison.base.experiments)
    absent = "The fingerprints are the same." if recorded else "The runs have no fingerprint."
    return [Heading("What differs"), *(rows or [aside(absent)])]


def worsened(comparison: Comparison) -> Document:
    if not (changes := comparison.worsened):
        return []
    document: Document = [Heading(f"{plural(len(changes), 'task')} worsened")]
    if not all(change.beyond_noise for change in changes):
        document.append(aside("With few trials a drop is often noise: read it, or run it again."))
    return document + _tasks(comparison, changes, worse=True)


def improved(comparison: Comparison) -> Document:
    if not (changes := comparison.improved):
        return []
    heading = Heading(f"{plural(len(changes), 'task')} improved")
    return [heading, *_tasks(comparison, changes, worse=False)]


def left_out(comparison: Comparison) -> Document:
    lists = {
        f"Only in {short(comparison.base.name)}": comparison.only_base,
        f"Only in {short(comparison.new.name)}": comparison.only_new,
        "Ungraded on a side": comparison.ungraded if comparison.difference else [],
    }
    lines: Document = [
        Paragraph([f"{title} ({len(tasks):,}): ", *listed(tasks, _on_any_side)])
        for title, tasks in lists.items()
        if tasks
    ]
    return [Heading("Tasks left out"), *lines] if lines else []


def _on_any_side(task: str) -> Runs:
    return Runs(task_term(task))


def _tasks(comparison: Comparison, changes: list[TaskChange], *, worse: bool) -> Document:
    rows: list[tuple[Cell, Cell]] = []
    for change in changes:
        if lead := change.lead:
            name = Span(short(change.task), "strong", Pair(lead.base, lead.new))
            before = _passes(comparison.base, change.base)
            after = _passes(comparison.new, change.new)
            passes: list[str | Span] = [name, " passed ", before, ", then ", after]
            rows += [(_standing(change, worse), passes), *_clues(lead, worse), ("", "")]
    document: Document = [Table(["", ""], rows[:-1])]
    if rest := [change.task for change in changes if not change.lead]:
        document.append(Paragraph([f"And {len(rest):,} more: ", *listed(rest, _on_any_side)]))
    return document


def _passes(group: Group, task: Task) -> Span:
    return Span(f"{task.passed:,} of {task.graded:,}", link=runs_of(group, task_term(task.id)))


def _standing(change: TaskChange, worse: bool) -> Span:
    if change.beyond_noise:
        return Span("✗ regressed", "bad") if worse else Span("✓ beyond noise", "good")
    return Span("! worth a look", "warn") if worse else Span("▲ up", "good")


def _clues(lead: Lead, worse: bool) -> list[tuple[Cell, Cell]]:
    clues: list[tuple[str, Cell]] = []
    if lead.criteria:
        clues.append(("newly fails" if worse else "newly passes", _some(lead.criteria)))
    if lead.flags:
        clues.append(("new flags" if worse else "flags gone", _some(lead.flags)))
    if error := (lead.new if worse else lead.base).error:
        clues.append(("new crash" if worse else "crash gone", one_line(error, _EXCERPT)))
    clues.append(("calls", Span(_where(lead), "accent", Pair(lead.base, lead.new))))
    if lead.parting:
        clues += zip(("base", "new"), _excerpts(lead.parting), strict=True)
    return [(Span(f"  {title}", "muted"), clue) for title, clue in clues]


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(short, names[:_MOST_NAMED])) + (f" and {more:,} more" if more > 0 else "")


def _where(lead: Lead) -> str:
    if not lead.parting:
        return "the same, so compare the answers" if lead.same_calls else "could not be read again"
    base, new = (call.name if call else "" for call in (lead.parting.base, lead.parting.new))
    how = {
        "removed": f"only the base run calls {base}",
        "added": f"only the new run calls {new}",
        "tool": f"{new} in place of {base}",
        "arguments": f"{new} has other arguments",
        "result": f"{new} gives another result",
    }
    return f"differ from call {lead.parting.position + 1}: {how[lead.parting.difference]}"


def _excerpts(parting: Parting) -> list[Cell]:
    """Each side's call, cut so that the place where they differ shows."""
    base, new = parting.base, parting.new
    if base and new and parting.difference == "result":
        texts = [_reply(base), _reply(new)]
    elif base and new and parting.difference == "arguments":
        texts = [_arguments(base, unless_in=new.arguments), _arguments(new, base.arguments)]
    else:
        texts = [f"{call.tool} {_arguments(call)}" if call else "" for call in (base, new)]
    lines = [one_line(text, _READ) for text in texts]
    same = next((at for at, (a, b) in enumerate(zip(*lines, strict=False)) if a != b), 0)
    start = same - _CONTEXT if same > _EXCERPT - _CONTEXT else 0
    return [one_line("…" * bool(start) + line[start:], _EXCERPT) or NOTHING for line in lines]


def _reply(call: Call) -> str:
    text = (call.result if call.output is None else call.output) or ""
    return text if call.status == "ok" else f"({call.status}) {text}"


def _arguments(call: Call, unless_in: Any = None) -> str:
    if call.command or not isinstance(call.arguments, dict):
        return call.command or as_text(call.arguments)
    others = unless_in.items() if isinstance(unless_in, dict) else ()
    own = (item for item in call.arguments.items() if item not in others)
    return ", ".join(f"{name}: {as_text(value)}" for name, value in own)
