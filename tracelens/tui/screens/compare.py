"""The Compare screen."""

import asyncio
from functools import partial

from tracelens.errors import TracelensError
from tracelens.model import Run
from tracelens.render.comparison import comparison_document
from tracelens.render.document import Document, Link, Pair
from tracelens.render.side_by_side import SideBySide
from tracelens.reports.comparison import compare_experiments, experiments
from tracelens.tui import keys
from tracelens.tui.screens.reader import Viewer
from tracelens.tui.screens.report import Report
from tracelens.tui.selection import Wanted

_EVERY_OTHER = "every other experiment"


class TwoRuns(Viewer):
    BINDINGS = [*keys.PAIR]

    footer = ("down", "fold", "search", "review_pair")

    def __init__(self, base: Run, new: Run) -> None:
        script = SideBySide(base, new)
        super().__init__(f"Task {base.task}, aligned by call", script, script.parting, "compare")
        self._wanted = Wanted(digests=[base.digest, new.digest], title=base.task)

    async def action_review_pair(self) -> None:
        await self.lens.review(self._wanted, None, came_from=self.tab)


class Compare(Report):
    BINDINGS = [*keys.COMPARE]

    tab = "compare"
    footer = ("open", "next_figure", "choose_base", "filter", "copy")
    _base: str | None = None
    _variants: list[str] | None = None

    def build(self) -> Document:
        found = compare_experiments(self.workspace, self._base, self._variants, filter=self.filter)
        return comparison_document(found)

    async def follow(self, link: Link) -> None:
        if isinstance(link, Pair):
            await self.lens.enter(
                TwoRuns(self.workspace.load(link.base), self.workspace.load(link.new))
            )
        else:
            await super().follow(link)

    async def action_choose_base(self) -> None:
        names = await asyncio.to_thread(experiments, self.workspace)
        if len(names) < 2:
            raise TracelensError("Comparing takes two experiments: open both of their paths.")

        async def chose_base(base: str) -> None:
            others = dict.fromkeys((*(name for name in names if name != base), _EVERY_OTHER), "")
            await self.lens.choose(f"Compare with {base}", others, partial(chose_variant, base))

        def chose_variant(base: str, variant: str) -> None:
            self._base, self._variants = base, None if variant == _EVERY_OTHER else [variant]
            self.rebuild()

        await self.lens.choose("The base, earliest first", dict.fromkeys(names, ""), chose_base)
