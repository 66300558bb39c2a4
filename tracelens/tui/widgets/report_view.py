"""A document that scrolls, with a cursor on its links."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text

from tracelens.render.document import Document, Link
from tracelens.render.styled import LINK, Drawing
from tracelens.tui.widgets.canvas import Canvas, fitted

_ROWS_A_STEP = 3


class ReportView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.document: Document = []
        self._links: list[Link] = []
        self._lines: list[Text] = []
        self._places: dict[int, tuple[int, int]] = {}
        """The line and column at which each link starts."""
        self._extents: dict[int, list[tuple[int, int, int]]] = {}
        self._laid_out_for = 0
        self._top = self._cursor = 0

    @property
    def link(self) -> Link | None:
        """The selected link, unless it is out of view."""
        self._lay_out()
        return self._links[self._cursor] if self._cursor in self._in_view() else None

    def show(self, document: Document, *, keep_place: bool = False) -> None:
        self.document, self._laid_out_for = document, 0
        if not keep_place:
            self._top = self._cursor = 0
        self.redraw()

    def step(self, by: int) -> None:
        """To the nearest link above or below; with none in view, scroll."""
        self._lay_out()
        line, column = self._places.get(self._cursor, (0, 0))
        beyond = [n for n in self._in_view() if (self._places[n][0] - line) * by > 0]
        if not beyond:
            self.slide(by * _ROWS_A_STEP)
            line = self._places.get(self._cursor, (0, 0))[0] if self.link is None else line
            beyond = [n for n in self._in_view() if (self._places[n][0] - line) * by > 0]
        if beyond:
            distances = {
                n: (abs(self._places[n][0] - line), abs(self._places[n][1] - column))
                for n in beyond
            }
            self._cursor = min(beyond, key=distances.__getitem__)
        self.redraw()

    def next_link(self, by: int) -> None:
        self._lay_out()
        if self._cursor + by in self._places:
            self._cursor += by
            line = self._places[self._cursor][0]
            self._top = max(0, line - self.size.height + 2, min(self._top, line - 1))
            self.redraw()

    def slide(self, rows: int) -> None:
        self._lay_out()
        self._top = max(0, min(self._top + rows, len(self._lines) - self.size.height))
        if (shown := self._in_view()) and self._cursor not in shown:
            self._cursor = shown[0 if rows > 0 else -1]
        self.redraw()

    def to_end(self, by: int) -> None:
        self._lay_out()
        self.slide(by * len(self._lines))
        if shown := self._in_view():
            self._cursor = shown[-1 if by > 0 else 0]

    def draw(self, width: int, height: int) -> list[Text]:
        self._lay_out()
        total = len(self._lines)
        self._top = max(0, min(self._top, total - height))
        lines = [fitted(line, width - 2) for line in self._lines[self._top : self._top + height]]
        for line, start, end in self._extents.get(self._cursor, ()):
            if 0 <= line - self._top < len(lines):
                lines[line - self._top].stylize("found", start, end)
        first = -(-self._top * height // max(1, total))
        thumb = range(first, first + max(1, height * height // total)) if total > height else ()
        return [
            Text.assemble(" ", row, ("▐" * (y in thumb), "faint")) for y, row in enumerate(lines)
        ]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._laid_out_for = 0

    def pressed(self, y: int, meta: Mapping[str, Any]) -> str | None:
        if LINK not in meta:
            return None
        self._cursor = meta[LINK]
        self.redraw()
        return "open"

    def wheeled(self, rows: int) -> None:
        self.slide(rows)

    def _in_view(self) -> list[int]:
        lines = range(self._top, self._top + (self.size.height or self.app.size.height))
        return sorted(n for n, (line, _) in self._places.items() if line in lines)

    def _lay_out(self) -> None:
        width = max(20, (self.size.width or self.app.size.width) - 2)
        if self._laid_out_for == width:
            return
        drawing, painter = Drawing(self.document, width), self.lens.themes.painter
        self._laid_out_for, self._links = width, drawing.links
        self._lines, self._places, self._extents = [], {}, {}
        options = painter.options.update(width=width)
        for number, segments in enumerate(painter.render_lines(drawing.whole, options, pad=False)):
            self._lines.append(line := Text())
            for words, style, _ in segments:
                if style and (link := style.meta.get(LINK)) is not None:
                    self._places.setdefault(link, (number, line.cell_len))
                    extent = (number, len(line), len(line) + len(words))
                    self._extents.setdefault(link, []).append(extent)
                line.append(words, style)
        self._cursor = min(self._cursor, max(0, len(self._links) - 1))
