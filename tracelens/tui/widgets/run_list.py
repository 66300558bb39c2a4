"""The list of runs. Only the rows in view are ever read from the catalog."""

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.message import Message

from tracelens.model import Summary
from tracelens.render.marks import VERDICTS, flag_names, flag_tone, label_mark
from tracelens.text.clean import one_line
from tracelens.tui.selection import Selection
from tracelens.tui.widgets.canvas import Canvas, apart, fitted

_MARGIN = 2
_WHEEL = 3
_ROOM_FOR_FLAGS = 7


class RunList(Canvas):
    class Chosen(Message):
        def __init__(self, position: int) -> None:
            super().__init__()
            self.position = position

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.selection: Selection | None = None
        self.has_cursor = True
        self._top = 0
        self._follows = True
        self._known: dict[int, tuple[str, Text, Text, Text]] = {}

    def follow_cursor(self) -> None:
        self._follows = True
        self.redraw()

    def forget(self, key: int | None = None) -> None:
        """Read a row again, or all of them."""
        self._known = {} if key is None else {k: v for k, v in self._known.items() if k != key}
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if not (selection := self.selection):
            return []
        if self._follows:
            lowest = selection.cursor + min(_MARGIN, height // 2) + 1 - height
            self._top = max(lowest, min(self._top, selection.cursor - min(_MARGIN, height // 2)))
        self._top = max(0, min(self._top, len(selection.keys) - height))
        keys = selection.keys[self._top : self._top + height]
        unread = self.lens.workspace.at(key for key in keys if key not in self._known)
        known = self._known | {run.key: self._cells(run) for run in unread}
        self._known = {key: known[key] for key in keys if key in known}
        longest = max((cell_len(cells[0]) for cells in self._known.values()), default=0)
        name_width = min(longest, width - 6 - _ROOM_FOR_FLAGS)
        rows = []
        for position, key in enumerate(keys, self._top):
            name, outcome, flags, label = self._known.get(
                key, ("(gone)", Text(" "), Text(), Text())
            )
            here = position == selection.cursor and self.has_cursor
            title = fitted(Text(_shortened(name, name_width), "strong" if here else ""), name_width)
            left = Text.assemble(("▸" if here else " ", "accent"), outcome, " ", title, " ", flags)
            rows.append(apart(left, label, width))
            rows[-1].stylize_before("selected" if here else "")
        return rows

    def _cells(self, run: Summary) -> tuple[str, Text, Text, Text]:
        flags = [Text("crashed", "bad")] * (run.error is not None)
        flags += [Text(one_line(kind), flag_tone(kind)) for kind in flag_names(run)]
        symbol, tone = VERDICTS[run.outcome]
        outcome = Text(symbol, "warn" if run.suspect else tone)
        label = label_mark(run, self.lens.workspace.criterion)
        return one_line(run.id), outcome, Text(" ").join(flags), label

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if offset := event.get_content_offset(self):
            self.post_message(self.Chosen(self._top + offset.y))

    def on_mouse_scroll_down(self) -> None:
        self._slide(_WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self._slide(-_WHEEL)

    def _slide(self, rows: int) -> None:
        self._top, self._follows = self._top + rows, False
        self.redraw()


def _shortened(name: str, width: int) -> str:
    """Cut in the middle, since ids differ at their ends."""
    if len(name) <= width:
        return name
    head = width // 2
    return f"{name[:head]}…{name[len(name) - (width - head - 1) :]}"
