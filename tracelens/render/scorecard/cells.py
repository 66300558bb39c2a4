"""The pieces that the scorecard's and the comparison's tables are made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tracelens.query import quoted
from tracelens.render.document import Cell, Document, Runs, Span, Table, Tone, aside
from tracelens.render.figures import ABSENT, amount, duration, money, percent
from tracelens.reports.scorecard import Figure, Group
from tracelens.reports.scorecard.measures import Unit
from tracelens.stats.estimate import Estimate
from tracelens.text.clean import one_line

T = TypeVar("T")

MOST_ROWS = 20
NOTHING = Span(ABSENT, "muted")

_LONGEST_NAME = 60


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


_SPELLINGS: dict[Unit, Callable[[float], str]] = {
    "share": percent,
    "score": "{:.2f}".format,
    "tokens": amount,
    "cost": money,
    "seconds": duration,
    "number": _number,
}


def spelt(value: float | None, unit: Unit) -> str:
    return ABSENT if value is None else _SPELLINGS[unit](value)


def interval(estimate: Estimate | None, unit: Unit = "share") -> Span:
    if estimate is None or estimate.low is None:
        return NOTHING
    return Span(f"{spelt(estimate.low, unit)} to {spelt(estimate.high, unit)}", "muted")


def short(name: str) -> str:
    """Long names tend to differ at their ends."""
    line, half = one_line(name, 1000), _LONGEST_NAME // 2
    return line if len(line) <= _LONGEST_NAME else f"{line[: half - 1]}…{line[-half:]}"


def runs_of(group: Group, *terms: str) -> Runs:
    return Runs(" ".join(filter(None, (group.filter, *terms))))


def task_term(task: str) -> str:
    return f"task:{quoted(task)}"


def count(number: int, link: Runs, tone: Tone = "plain") -> Span:
    return Span(f"{number:,}", tone, link) if number else Span("0", "muted")


def figure_cell(group: Group, figure: Figure | None) -> Span:
    """Its value, leading to the runs that it counts."""
    if figure is None:
        return NOTHING
    measure = figure.measure
    text = spelt(figure.value, measure.unit)
    if measure.unit == "share" and not figure.value and measure.topic != "trials":
        return Span(text)
    if measure.filter is None:
        return Span(text, link=Runs(digests=figure.digests, title=measure.title.lower()))
    return Span(text, link=runs_of(group, measure.filter))


def table(
    columns: Sequence[str],
    items: Sequence[T],
    row: Callable[[T], Sequence[Cell]],
    most: int = MOST_ROWS,
) -> Document:
    """A row for each of the first items, without the columns in which nothing was recorded."""
    if not items:
        return []
    rows = [row(item) for item in items[:most]]
    kept = [at for at in range(len(columns)) if any(r[at] not in (NOTHING, "") for r in rows)]
    shown = Table([columns[at] for at in kept], [[cells[at] for at in kept] for cells in rows])
    left_out = len(items) - most
    return (
        [shown, aside(f"And {left_out:,} more; --json has them all.")] if left_out > 0 else [shown]
    )


def listed(tasks: Sequence[str], link: Callable[[str], Runs | None]) -> Iterable[str | Span]:
    for position, task in enumerate(tasks[:MOST_ROWS]):
        yield ", " if position else ""
        yield Span(short(task), link=link(task))
    yield f" and {len(tasks) - MOST_ROWS:,} more." if len(tasks) > MOST_ROWS else "."
