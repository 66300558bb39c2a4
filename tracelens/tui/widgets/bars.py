"""The three lines around every screen: where you are, what just happened, and the keys."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from tracelens.text.clean import one_line, plural
from tracelens.tui.keys import BY_ID, TABS
from tracelens.tui.widgets.canvas import Canvas, apart, clickable

if TYPE_CHECKING:
    from tracelens.tui.screens.page import Page


class TopBar(Canvas):
    def __init__(self, tab: str, *, blind: bool) -> None:
        super().__init__()
        self._tab, self._blind = tab, blind

    def draw(self, width: int, height: int) -> list[Text]:
        if self._blind:
            aside = ("  a random order, with every verdict hidden", "muted")
            return [Text.assemble((" tracelens  ", "heading"), (" Blind queue ", "tab"), aside)]
        tabs = Text()
        for number, name in enumerate(TABS, 1):
            tab = Text.assemble((f" {number} ", "muted"), f"{name.title()} ")
            tabs += clickable(
                Text(tab.plain, "tab") if name == self._tab else tab, f"app.go('{name}')"
            )
        indexer, workspace = self.lens.indexer, self.lens.workspace
        passed, failed = indexer.outcomes["pass"], indexer.outcomes["fail"]
        runs = Text(f"{plural(len(workspace), 'run')} ")
        graded = Text.assemble((f" {passed:,} ✓ ", "good"), (f"{failed:,} ✗ ", "bad"))
        counts = runs + graded if indexer.complete and (passed or failed) else runs
        name = one_line(workspace.paths[0].name if len(workspace.paths) == 1 else "", 30)
        title = Text.assemble((" tracelens ", "heading"), (f"{name}  ", "muted"))
        layouts = [
            (title + tabs, counts),
            (tabs, counts),
            (tabs, graded if counts != runs else runs),
        ]
        fitting = (pair for pair in layouts if pair[0].cell_len + pair[1].cell_len + 2 <= width)
        return [apart(*next(fitting, (tabs, Text())), width)]


class StatusBar(Canvas):
    def __init__(self, *, blind: bool) -> None:
        super().__init__()
        self._blind = blind

    def draw(self, width: int, height: int) -> list[Text]:
        lens, facts = self.lens, []
        if not self._blind:
            if progress := lens.indexer.progress:
                facts.append(Text(f"indexing {progress.share or 0:.0%}", "accent"))
            if lens.judging:
                facts.append(Text(lens.judging.status, "accent"))
            if count := len(lens.themes.problems) + len(lens.indexer.problems):
                facts.append(
                    clickable(
                        Text(f"⚠ {plural(count, 'warning')} ({lens.key_for('warnings')})", "warn"),
                        "app.warnings",
                    )
                )
            facts.append(Text(self._tally(), "muted"))
        right = Text.assemble(" ", Text(" · ", "muted").join(facts), " ")
        return [
            apart(Text(" ") + (lens.message or self._store(width - right.cell_len)), right, width)
        ]

    @cached_property
    def _read_only(self) -> bool:
        home = self.lens.workspace.store.home
        nearest = next(place for place in (home, *home.parents) if os.path.lexists(place))
        return not os.access(nearest, os.W_OK)

    def _tally(self) -> str:
        lens = self.lens
        untiered = (
            lens.indexer.complete and len(lens.workspace) and not lens.workspace.catalog.tiered
        )
        if untiered and not (lens.labelled or lens.message) and lens.page.tab == "review":
            return f"{lens.key_for('mark_fallback')} on a call marks a fallback tool"
        return f"{len(lens.labelled):,} labelled"

    def _store(self, room: int) -> Text:
        workspace = self.lens.workspace
        if self._read_only:
            return Text("Read-only: to label, start again with --store DIR.", "bad.strong")
        who = f"{one_line(workspace.reviewer, 20)} labels into "
        store, room = one_line(shortest(workspace.store.home)), max(12, room - len(who) - 1)
        return Text(who + (store if len(store) <= room else f"…{store[1 - room :]}"), "muted")


class KeyBar(Canvas):
    def __init__(self, page: "Page") -> None:
        super().__init__()
        self._page = page

    def draw(self, width: int, height: int) -> list[Text]:
        """As many of the screen's keys as fit, and always the ways out and the help."""
        always = [*["back"] * self._page.can_go_back, "help", "quit"]
        left, right = Text(), Text().join(map(self._key, always))
        for key in map(self._key, self._page.footer):
            if left.cell_len + key.cell_len + right.cell_len > width:
                break
            left += key
        return [apart(left, right, width)]

    def _key(self, id: str) -> Text:
        binding = BY_ID[id]
        text = Text.assemble((f" {self.lens.key_for(id)} ", "heading"), f"{binding.description} ")
        return clickable(text, binding.action)


def shortest(path: Path) -> str:
    """A path as it is, or from the working folder if that is shorter."""
    try:
        return min(str(path), os.path.relpath(path), key=len)
    except (ValueError, OSError):
        return str(path)
