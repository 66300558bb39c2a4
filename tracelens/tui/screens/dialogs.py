"""Asking for a line of text, or for one of several choices."""

from collections.abc import Callable, Mapping, Sequence
from inspect import isawaitable
from typing import TYPE_CHECKING, cast

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from tracelens.errors import TracelensError
from tracelens.query import QueryError
from tracelens.render.body import wrapped
from tracelens.text.clean import one_line
from tracelens.tui.widgets.canvas import Canvas, clickable, fitted

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

Answer = Callable[[str], object]
"""Takes the answer, and may be a coroutine function. A `TracelensError` asks again."""

_MOST_CHOICES = 9


class _Below(Canvas):
    lines: Sequence[Text] = ()

    def draw(self, width: int, height: int) -> list[Text]:
        return list(self.lines)


class Dialog(ModalScreen[None], inherit_bindings=False):
    BINDINGS = [
        Binding("enter", "submit", priority=True),
        Binding("escape,ctrl+c", "cancel", priority=True),
    ]

    def __init__(
        self,
        title: str,
        answer: Answer,
        value: str = "",
        hints: Sequence[str] = (),
        *,
        select: bool = False,
        cancelled: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__()
        self._title, self._answer, self._hints = title, answer, hints
        self.input = Input(value, select_on_focus=False)
        self._select, self._cancelled = select, cancelled
        self._below = _Below()
        self._mistake: list[Text] = []

    def compose(self) -> ComposeResult:
        box = Vertical(self.input, self._below)
        box.border_title = Content(one_line(self._title))
        box.border_subtitle = Content("enter accepts · esc cancels")
        yield box

    def opened(self) -> None:
        self.set_focus(self.input)
        self.input.cursor_position = len(self.input.value)
        if self._select:
            self.input.select_all()
        self.update()

    async def type(self, text: str) -> None:
        self._mistake = []
        self.input.replace(text, *self.input.selection)

    def update(self) -> None:
        self._below.lines = lines = self.lines(self.app.size.width - 4)
        self._below.styles.height = len(lines)
        self._below.redraw()

    def lines(self, width: int) -> list[Text]:
        lines = self._mistake or [Text(one_line(hint, 600), "muted") for hint in self._hints]
        return [row for line in lines for row in wrapped(line, width)]

    async def action_submit(self) -> None:
        await self.submit(self.input.value.strip())

    async def action_cancel(self) -> None:
        if self._cancelled:
            self._cancelled(self.input.value.strip())
        await cast("Tracelens", self.app).leave()

    async def submit(self, value: str) -> None:
        lens = cast("Tracelens", self.app)
        await lens.leave()
        try:
            if isawaitable(result := self._answer(value)):
                await result
        except TracelensError as error:
            if isinstance(self, Picker):
                return lens.complain(error)
            again = Dialog(self._title, self._answer, value, self._hints, cancelled=self._cancelled)
            again._mistake = _pointing_at(error, lens.size.width - 6)
            await lens.enter(again)
        return None


class Picker(Dialog):
    """Typing narrows the choices; before any typing, a digit takes one at once."""

    BINDINGS = [
        Binding("down,tab", "move(1)", priority=True),
        Binding("up,shift+tab", "move(-1)", priority=True),
    ]

    def __init__(
        self, title: str, choices: Mapping[str, str], answer: Answer, new: str = ""
    ) -> None:
        """`choices` maps each to an aside. `new` is what to call an answer that is none of them."""
        super().__init__(title, answer)
        self._choices, self._new = choices, new
        self._cursor = 0
        ways = ["a digit" if new else "a digit or part of a name"] * bool(choices) + [
            f"a {new}"
        ] * bool(new)
        self.input.placeholder = f"Type {', or '.join(ways)}"
        if choices and new:
            self.input.placeholder += " (after a space, if it starts with a digit)"

    def _offered(self) -> list[str]:
        typed = self.input.value.strip()
        words = typed.lower().split()
        fitting = [name for name in self._choices if all(word in name.lower() for word in words)]
        begun = [name for name in fitting if name.lower().startswith(typed.lower())]
        begun.sort(key=lambda name: name.lower() != typed.lower())
        is_new = self._new and typed and not (begun and begun[0].lower() == typed.lower())
        return list(dict.fromkeys([*begun, *[typed] * bool(is_new), *fitting]))

    async def type(self, text: str) -> None:
        numbers = {str(n): name for n, name in enumerate(self._offered()[:_MOST_CHOICES], 1)}
        if not self.input.value and text in numbers:
            return await self.submit(numbers[text])
        self._cursor = 0
        return await super().type(text)

    def lines(self, width: int) -> list[Text]:
        offered = self._offered()
        self._cursor = min(self._cursor, max(0, len(offered) - 1))
        top = max(0, self._cursor + 1 - _MOST_CHOICES)
        longest = max((cell_len(one_line(name)) for name in offered), default=0)
        lines = []
        for n, name in list(enumerate(offered))[top : top + _MOST_CHOICES]:
            number = str(n + 1) if n < _MOST_CHOICES and not self.input.value else " "
            line = Text.assemble(
                ("▸" if n == self._cursor else " ", "accent"),
                (f"{number} ", "heading"),
                fitted(Text(one_line(name)), min(longest, width - 3)),
                (f"  {one_line(self._choices.get(name, self._new))}", "muted"),
            )
            line = fitted(line, width)
            line.stylize_before("selected" if n == self._cursor else "")
            lines.append(clickable(line, f"take({n})"))
        if more := len(offered) - top - len(lines):
            lines.append(Text(f"   and {more} more", "muted"))
        return lines

    def action_move(self, by: int) -> None:
        self._cursor = (self._cursor + by) % max(1, len(self._offered()))

    async def action_take(self, position: int) -> None:
        await self.submit(self._offered()[position])

    async def action_submit(self) -> None:
        if offered := self._offered():
            await self.submit(offered[min(self._cursor, len(offered) - 1)])


def _pointing_at(error: TracelensError, room: int) -> list[Text]:
    if not isinstance(error, QueryError):
        return [Text(one_line(str(error), 600), "bad")]
    if cell_len(error.text) > room:  # The line has scrolled, so a marker would be misplaced.
        return [
            Text(one_line(f"At {error.text[error.start : error.end]}: {error.cause}", 600), "bad")
        ]
    marker = " " * cell_len(error.text[: error.start]) + "^" * max(1, error.end - error.start)
    return [Text(marker, "bad.strong"), Text(one_line(error.cause, 600), "bad")]
