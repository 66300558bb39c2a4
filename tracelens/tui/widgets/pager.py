"""A long text of blocks with a cursor. It is anchored on a block, so its length costs nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol

from rich.text import Text

from tracelens.tui.widgets.canvas import Canvas, fitted

_MOST_KEPT = 500


class Script(Protocol):
    reveal: bool

    @property
    def blocks(self) -> Sequence[Any]: ...
    def lines(self, block: Any, width: int) -> list[Text]: ...
    def gap(self, above: Any, block: Any) -> Text | None: ...
    def text(self, block: Any) -> str: ...
    def toggle(self, block: Any) -> Any: ...
    def toggle_all(self) -> None: ...
    def matches(self, lowered: str) -> list[Any]: ...
    def uncover(self, block: Any, lowered: str = "") -> Any: ...
    def position(self, block: Any) -> int: ...


class Pager(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.script: Script | None = None
        self.placeholder: list[Text] = []
        """Shown while there is no script."""
        self.found = ""
        """Text to highlight."""
        self.cursor = 0
        self._top = (0, 0)
        """The block at the top, and how many of its rows are above the view."""
        self._kept: dict[int, list[Text]] = {}

    @property
    def block(self) -> Any:
        return self.script.blocks[self.cursor] if self.script and self._count else None

    def show(self, script: Script | None, *, keep_place: bool = False) -> None:
        self.script = script
        if not keep_place:
            self.cursor, self._top = 0, (0, 0)
        self.relayout()

    def relayout(self) -> None:
        """The script's blocks or their look have changed."""
        self._kept, last = {}, max(0, self._count - 1)
        self.cursor = min(self.cursor, last)
        if self._top != (0, 0):
            index = min(self._top[0], last)
            self._top = (index, min(self._top[1], len(self._rows(index)) - 1) if self._count else 0)
            self._slide(0)
        self.redraw()

    def go_to(self, block: Any) -> None:
        """Show a block of a script that may just have been folded or unfolded."""
        assert self.script
        blocks, wanted = self.script.blocks, self.script.position(block)
        later = (n for n, other in enumerate(blocks) if self.script.position(other) >= wanted)
        self.cursor = blocks.index(block) if block in blocks else next(later, 0)
        self.relayout()
        rows = self._rows(self.cursor) if blocks else []
        if sum(index == self.cursor for index, _ in self._in_view()) < len(rows):
            hits = (n for n, row in enumerate(rows) if self.found.lower() in row.plain.lower())
            hit = next(hits, 0)
            self._top = (self.cursor, hit - 2 if hit >= self.size.height > 2 else 0)
            self._slide(0)

    def step(self, by: int) -> None:
        """To the next or previous block, but first through the rest of a tall one."""
        if not self._count:
            return
        before = self._out_of_view(by)
        if not before and 0 <= self.cursor + by < self._count:
            self.cursor += by
        height = self.size.height
        self._slide(by * min(self._out_of_view(by), max(1, height // 2 if before else height - 2)))
        self.redraw()

    def slide(self, rows: int) -> None:
        """Scroll, and take the cursor along if it would be left out of view."""
        if self._count:
            self._slide(rows)
            shown = [index for index, _ in self._in_view()] or [self.cursor]
            self.cursor = max(shown[0], min(self.cursor, shown[-1]))
            self.redraw()

    def to_end(self, by: int) -> None:
        self.cursor = max(0, self._count - 1) if by > 0 else 0
        self._top = (self.cursor, 0)
        if by > 0 and self._count:
            self.slide(len(self._rows(self.cursor)))
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if not self._count:
            return [Text(), *(Text("  ") + row for row in self._wrapped_placeholder(width - 4))]
        shown = list(self._in_view())
        thumb = self._thumb(shown, height)
        lines = []
        for y, (index, row) in enumerate(shown):
            body = fitted(row, width - 2)
            if self.found:
                body.highlight_regex(re.compile(re.escape(self.found), re.IGNORECASE), "found")
            marker = "▌" if index == self.cursor and not isinstance(row, _Gap) else " "
            lines.append(Text.assemble((marker, "accent"), body, ("▐" * (y in thumb), "faint")))
        return lines

    def on_resize(self) -> None:
        self.relayout()

    def wheeled(self, rows: int) -> None:
        self.slide(rows)

    def pressed(self, y: int, meta: Mapping[str, Any]) -> None:
        """A click selects a block, and another folds or unfolds it."""
        clicked = next(islice(self._in_view(), y, None), None)
        if clicked and self.script:
            if clicked[0] == self.cursor:
                self.go_to(self.script.toggle(self.block))
            else:
                self.cursor = clicked[0]
            self.redraw()

    @property
    def _count(self) -> int:
        return len(self.script.blocks) if self.script else 0

    def _rows(self, index: int) -> list[Text]:
        """A block's lines, then the gap below it."""
        assert self.script
        if index not in self._kept:
            if len(self._kept) > _MOST_KEPT:
                self._kept.clear()
            blocks = self.script.blocks
            rows = self.script.lines(blocks[index], max(20, self.size.width - 2)) or [Text()]
            gap = self.script.gap(*blocks[index : index + 2]) if index + 1 < len(blocks) else None
            self._kept[index] = rows if gap is None else [*rows, _Gap.assemble(gap)]
        return self._kept[index]

    def _from_top(self) -> Iterator[tuple[int, Text]]:
        first, skipped = self._top
        for index in range(first, self._count):
            for row in self._rows(index)[skipped if index == first else 0 :]:
                yield index, row

    def _in_view(self) -> Iterator[tuple[int, Text]]:
        return islice(self._from_top(), self.size.height)

    def _out_of_view(self, side: int) -> int:
        """How far the view is from the cursor's last row (1) or its first (-1)."""
        first, skipped = self._top
        between = range(first, self.cursor + 1) if side > 0 else range(self.cursor, first)
        rows = sum(len(self._rows(index)) for index in between)
        if side > 0:
            gap = isinstance(self._rows(self.cursor)[-1], _Gap)
            return max(0, rows - gap - skipped - self.size.height)
        return rows + skipped if self.cursor <= first else 0

    def _slide(self, rows: int) -> None:
        """Move the view, never past either end."""
        if not self._count:
            return
        index, offset = self._top[0], self._top[1] + rows
        while offset >= len(self._rows(index)) and index + 1 < self._count:
            offset -= len(self._rows(index))
            index += 1
        self._top = (index, offset := min(offset, len(self._rows(index)) - 1))
        if offset >= 0:
            offset -= self.size.height - sum(1 for _ in self._in_view())
        while offset < 0 and index:
            index -= 1
            offset += len(self._rows(index))
        self._top = (index, max(0, offset))

    def _thumb(self, shown: list[tuple[int, Text]], height: int) -> range:
        """The scroll bar goes by blocks, since the rows out of view have never been counted."""
        if not shown:
            return range(0)
        last, row = shown[-1]
        at_end = last == self._count - 1 and row is self._rows(last)[-1]
        if self._top == (0, 0) and at_end:
            return range(0)
        start = (self._top[0] + self._top[1] / len(self._rows(self._top[0]))) / self._count
        length = max(1, min(height - 1, round(height * (last - self._top[0] + 1) / self._count)))
        first = height - length if at_end else min(int(start * height), height - length - 1)
        return range(first, first + length)

    def _wrapped_placeholder(self, width: int) -> Iterator[Text]:
        for line in self.placeholder:
            yield from line.wrap(self.lens.themes.painter, max(10, width))


class _Gap(Text):
    """The line between two blocks, which belongs to neither."""
