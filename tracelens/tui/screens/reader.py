"""A screen that shows a script: folding, searching, copying."""

from collections.abc import Iterable

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from tracelens.text.clean import clean, one_line
from tracelens.tui import keys
from tracelens.tui.screens.page import Page
from tracelens.tui.widgets.pager import Pager, Script

_LARGEST_COPY = 100_000


class Reader(Page):
    BINDINGS = [*keys.READING, *keys.MOVING, *keys.EVERYWHERE]

    footer: tuple[str, ...] = ("down", "search", "copy")

    def __init__(self) -> None:
        super().__init__()
        self.view = self.pager = Pager()
        self.frame = Vertical(self.pager, classes="pane active")

    def body(self) -> Iterable[Widget]:
        yield self.frame

    def action_fold(self) -> None:
        if self.pager.script and self.pager.block is not None:
            self.pager.go_to(self.pager.script.toggle(self.pager.block))

    def action_unfold_all(self) -> None:
        if self.pager.script and (block := self.pager.block) is not None:
            self.pager.script.toggle_all()
            self.pager.go_to(block)

    async def action_search(self) -> None:
        await self.lens.ask("Search in this run", self.search, self.pager.found, select=True)

    def search(self, text: str) -> None:
        self.pager.found = text
        self.pager.redraw()
        if text:
            self._to_match(0)

    async def action_back(self) -> None:
        """A search is the first thing to back out of."""
        if self.pager.found:
            self.search("")
        else:
            await super().action_back()

    def action_next_match(self) -> None:
        self._to_match(1)

    def action_previous_match(self) -> None:
        self._to_match(-1)

    def action_copy(self) -> None:
        if self.pager.script and self.pager.block is not None:
            text = self.pager.script.text(self.pager.block)
            self.lens.copy(
                clean(text[:_LARGEST_COPY], reveal=self.lens.reveal), len(text) > _LARGEST_COPY
            )

    def action_reveal(self) -> None:
        self.lens.reveal = not self.lens.reveal
        self.lens.say(
            "Credentials are revealed." if self.lens.reveal else "Credentials are masked."
        )
        self.catch_up()

    def catch_up(self) -> None:
        if self.pager.script and self.pager.script.reveal != self.lens.reveal:
            self.pager.script.reveal = self.lens.reveal
            self.pager.relayout()

    def _to_match(self, by: int) -> None:
        script, lowered = self.pager.script, self.pager.found.lower()
        if not lowered:
            return self.lens.say(f"{self.lens.key_for('search')} starts a search.")
        if not (script and (matches := script.matches(lowered))):
            return self.lens.say(f"“{one_line(self.pager.found)}” is not in this run.", "warn")
        here = script.position(self.pager.block)
        if self.pager.block in matches:
            number = matches.index(self.pager.block) + by
        elif by < 0:
            number = sum(script.position(match) < here for match in matches) - 1
        else:
            number = sum(script.position(match) < here for match in matches)
        number %= len(matches)
        self.pager.go_to(script.uncover(matches[number], lowered))
        onwards = (
            f"{self.lens.key_for('next_match')} next, {self.lens.key_for('previous_match')} back"
        )
        return self.lens.say(f"Match {number + 1} of {len(matches)} ({onwards})")


class Viewer(Reader):
    """One fixed script, such as a source record or two runs side by side."""

    def __init__(self, title: str, script: Script, start: object = None, tab: str = "") -> None:
        super().__init__()
        self.tab, self._start = tab, start
        self.frame.border_title = Content(one_line(title))
        self.pager.script = script

    def on_mount(self) -> None:
        self.catch_up()
        if self._start is not None:
            self.call_after_refresh(self.pager.go_to, self._start)
