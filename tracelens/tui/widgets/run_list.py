"""The list of runs. Only the rows in view are ever read from the catalog."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.content import Content

from tracelens.model import Summary
from tracelens.render.marks import VERDICTS, dotted, flag_names, flag_tone, label_mark, short_name
from tracelens.text.clean import one_line, shared_start
from tracelens.tui.selection import Selection
from tracelens.tui.widgets.canvas import Canvas, apart, fitted

_MARGIN = 2
_MARKS = 6
"""The cells of a row that hold its cursor, outcome and label."""
_ROOM_FOR_FLAGS = 9
_LONGEST_EXPERIMENT = 10


class _Row(NamedTuple):
    name: str
    experiment: str
    outcome: Text
    flags: list[Text]
    label: Text


class _Columns(NamedTuple):
    name: int
    experiment: int
    """Zero unless the experiments in view differ and there is room."""
    shared: int
    """How many characters they all start with."""


class RunList(Canvas):
    def __init__(self, go: Callable[[int], None]) -> None:
        """`go` is called with the position of a run that the user has chosen."""
        super().__init__(classes="pane")
        self.selection: Selection | None = None
        self._go = go
        self._has_cursor = self._follows = True
        self._top = 0
        self._rows: dict[int, _Row] = {}

    def update(self, *, has_cursor: bool, changed: int | None) -> None:
        """Redraw, reading the row with the `changed` key again."""
        assert self.selection
        selection, wanted = self.selection, self.selection.wanted
        self._has_cursor = has_cursor
        self._rows.pop(changed or 0, None)
        title = dotted((wanted.title, wanted.filter and f"/ {wanted.filter}"))
        place = f"{selection.cursor + 1:,}/{len(selection.keys):,}" if selection.keys else "0"
        order = wanted.order and f"by {one_line(wanted.order)}"
        self.border_title = Content(one_line(title or "Runs"))
        self.border_subtitle = Content(dotted((place + "…" * selection.searching, order)))
        self.redraw()

    def follow_cursor(self) -> None:
        self._follows = True

    def forget(self) -> None:
        self._rows = {}
        self.redraw()

    def step(self, by: int) -> None:
        if self.selection:
            self._go(self.selection.cursor + by)

    def slide(self, rows: int) -> None:
        self.step(rows)

    def to_end(self, by: int) -> None:
        self.step(by * len(self.selection.keys) if self.selection else 0)

    def draw(self, width: int, height: int) -> list[Text]:
        if not (selection := self.selection):
            return []
        if self._follows:
            margin = min(_MARGIN, height // 2)
            lowest = selection.cursor + margin + 1 - height
            self._top = max(lowest, min(self._top, selection.cursor - margin))
        self._top = max(0, min(self._top, len(selection.keys) - height))
        keys = selection.keys[self._top : self._top + height]
        unread = self.lens.workspace.at([key for key in keys if key not in self._rows])
        known = self._rows | {run.key: self._row(run) for run in unread}
        self._rows = {key: known[key] for key in keys if key in known}
        columns = self._columns(width)
        cursor = selection.cursor if self._has_cursor else None
        return [
            _line(known[key], columns, width, here=position == cursor) if key in known else Text()
            for position, key in enumerate(keys, self._top)
        ]

    def _columns(self, width: int) -> _Columns:
        rows, room = self._rows.values(), width - _MARKS - _ROOM_FOR_FLAGS
        names = min(room, max((cell_len(row.name) for row in rows), default=0))
        experiments = [row.experiment for row in rows]
        shared = shared_start(experiments)
        longest = min(
            _LONGEST_EXPERIMENT, room - names - 1, max(map(len, experiments or [""])) - shared
        )
        return _Columns(names, longest if room - names > 3 else 0, shared)

    def _row(self, run: Summary) -> _Row:
        flags = [Text("crashed", "bad")] * (run.error is not None)
        flags += [Text(one_line(kind), flag_tone(kind)) for kind in flag_names(run)]
        symbol, tone = VERDICTS[run.outcome]
        outcome = Text(symbol, "warn" if run.suspect else tone)
        label = label_mark(run, self.lens.workspace.criterion)
        return _Row(short_name(run), one_line(run.experiment), outcome, flags, label)

    def pressed(self, y: int, meta: Mapping[str, Any]) -> None:
        if (
            self.selection
            and y in range(self.size.height)
            and self._top + y < len(self.selection.keys)
        ):
            self._go(self._top + y)

    def wheeled(self, rows: int) -> None:
        self._top, self._follows = self._top + rows, False
        self.redraw()


def _line(row: _Row, columns: _Columns, width: int, *, here: bool) -> Text:
    name = fitted(Text(_shortened(row.name, columns.name), "strong" if here else ""), columns.name)
    line = Text.assemble(("▸" if here else " ", "accent"), row.outcome, " ", name)
    if columns.experiment:
        telling = row.experiment[columns.shared :][: columns.experiment]
        line += Text(" ") + fitted(Text(telling, "muted"), columns.experiment)
    for number, flag in enumerate(row.flags):
        if number and line.cell_len + flag.cell_len + 2 > width - row.label.cell_len:
            line.append("+", "muted")
            break
        line += Text(" ") + flag
    line = apart(line, row.label, width)
    line.stylize_before("selected" if here else "")
    return line


def _shortened(name: str, width: int) -> str:
    """Cut an id near its front, since ids mostly differ at their ends. Words are left whole."""
    if len(name) <= width or name.startswith("“"):
        return name
    head = width // 3
    return f"{name[:head]}…{name[len(name) - (width - head - 1) :]}"
