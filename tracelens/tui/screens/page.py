"""What every screen has: the bars around it, and a way to hear of changes."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Protocol, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from tracelens.tui import keys
from tracelens.tui.widgets.bars import KeyBar, StatusBar, TopBar
from tracelens.tui.widgets.canvas import Canvas
from tracelens.workspace import Workspace

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

# How long a key waits for what it acts on. Past this, nobody is typing ahead.
_PATIENCE = 3.0


class Scrolls(Protocol):
    @property
    def size(self) -> Size: ...
    def step(self, by: int) -> None: ...
    def slide(self, rows: int) -> None: ...
    def to_end(self, by: int) -> None: ...


class Page(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    tab = ""
    blind = takes_labels = False
    footer: tuple[str, ...] = ()
    """The ids of the keys that matter most here, in that order."""
    view: Scrolls

    @property
    def lens(self) -> "Tracelens":
        return cast("Tracelens", self.app)

    @property
    def workspace(self) -> Workspace:
        return self.lens.workspace

    @property
    def can_go_back(self) -> bool:
        return True

    @property
    def key_groups(self) -> dict[str, list[Binding]]:
        """The groups of keys that work here, the screen's own first."""
        own = [key for kind in type(self).__mro__ for key in vars(kind).get("BINDINGS", ())]
        groups = sorted(keys.GROUPS.items(), key=lambda item: item[0].lower() != self.tab)
        return {title: group for title, group in groups if all(key in own for key in group)}

    def unknown_key(self) -> None:
        if self.blind:
            self.lens.say("That key is off in the blind queue. Escape leaves it.")

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield TopBar(self.tab, blind=self.blind)
        yield Horizontal(*self.body(), id="body")
        yield StatusBar(blind=self.blind)
        yield KeyBar(self)

    async def ready(self) -> None:
        """Wait a moment for what a key would act on, if that is on its way."""

    async def until(self, there: Callable[[], bool]) -> None:
        due = time.monotonic() + _PATIENCE
        while not there() and time.monotonic() < due:
            self.lens.start_work()
            await asyncio.sleep(0.03)

    def catch_up(self) -> None:
        """Runs, grades, labels or configuration may have changed."""

    def redraw_bars(self) -> None:
        for child in self.children:
            if isinstance(child, Canvas):
                child.redraw()

    def action_down(self) -> None:
        self.view.step(1)

    def action_up(self) -> None:
        self.view.step(-1)

    def action_page_down(self) -> None:
        self.view.slide(self._page)

    def action_page_up(self) -> None:
        self.view.slide(-self._page)

    def action_top(self) -> None:
        self.view.to_end(-1)

    def action_bottom(self) -> None:
        self.view.to_end(1)

    async def action_back(self) -> None:
        await self.lens.leave()

    @property
    def _page(self) -> int:
        return max(1, self.view.size.height - 2)
