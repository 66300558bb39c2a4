"""The Scorecard screen."""

from tracelens.render.document import Document
from tracelens.render.scorecard import scorecard_document
from tracelens.reports.scorecard import scorecard
from tracelens.tui import keys
from tracelens.tui.screens.report import Report

_FIELDS = ("experiment", "category", "tag", "model", "world", "task", "split")


class Scorecard(Report):
    BINDINGS = [*keys.SCORECARD]

    tab = "scorecard"
    footer = ("open", "next_figure", "group_by", "filter", "copy")
    _by = "experiment"
    _by_world = False

    def build(self) -> Document:
        report = scorecard(
            self.workspace,
            filter=self.filter,
            by=self._by,
            cluster="world" if self._by_world else "task",
        )
        return scorecard_document(report)

    async def action_group_by(self) -> None:
        def apply(name: str) -> None:
            self._by = name
            self.rebuild()

        names = (*_FIELDS, *sorted(self.workspace.catalog.fields))
        await self.lens.choose(
            "Group by", {name: "in use" * (name == self._by) for name in names}, apply
        )

    def action_cluster(self) -> None:
        self._by_world = not self._by_world
        self.lens.say(f"Intervals are clustered by {'world' if self._by_world else 'task'}.")
        self.catch_up()
