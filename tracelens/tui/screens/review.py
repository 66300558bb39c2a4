"""The Review screen: a list of runs beside the one that is being read."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from rich.text import Text
from textual.content import Content
from textual.widget import Widget

from tracelens.errors import TracelensError
from tracelens.model import Run, Summary, Verdict
from tracelens.model.label import Origin
from tracelens.query import Query
from tracelens.render.marks import dotted, label_line, run_costs, run_title, verdict_word
from tracelens.text.clean import plural
from tracelens.tui import keys
from tracelens.tui.following import find, latest
from tracelens.tui.screens import advice
from tracelens.tui.screens.labeller import Labeller
from tracelens.tui.screens.reader import Viewer
from tracelens.tui.selection import Selection, Wanted
from tracelens.tui.settings import Place, save_place
from tracelens.tui.widgets.run_list import RunList
from tracelens.workspace import Workspace
from tracelens.workspace.ordering import check_order

_GROWING_SECONDS = 10


class Review(Labeller):
    BINDINGS = [*keys.REVIEW, *keys.SCREENS]

    tab = "review"
    footer = (
        *("label_pass", "label_fail", "label_unknown", "note", "undo", "filter", "next_run"),
        *("next_flag", "tag", "fold", "next_criterion", "source", "blind_queue", "export"),
    )
    selection: Selection

    def __init__(self, workspace: Workspace, place: Place) -> None:
        super().__init__()
        self.runs = RunList(self._go)
        self.came_from: str | None = None
        """The report that opened these runs."""
        self._place = self._remembered = place
        self._sought: int | None = None
        """The key of the run to show once the search has come to it."""
        self._finished = self._gone = False
        self._grew_at = float("-inf")
        self._workspace, self._config = workspace, workspace.config

    def body(self) -> Iterable[Widget]:
        return self.runs, self.frame

    def on_mount(self) -> None:
        place = self._place
        left_at = find(self.workspace, place.digest, place.key) if place.digest else None
        self.select(Wanted(place.filter, place.order), left_at)
        self.set_interval(0.25, self._tick)

    def on_unmount(self) -> None:
        self.selection.cancel()

    def remember_place(self) -> None:
        if self._place != self._remembered:
            self._remembered = self._place
            save_place(self._workspace, self._place)

    @property
    def can_go_back(self) -> bool:
        return bool(self.came_from or self.selection.wanted != Wanted())

    # The list.

    def select(self, wanted: Wanted, start: Summary | None = None) -> None:
        if self.runs.selection:
            self.runs.selection.cancel()
        self.runs.selection = self.selection = Selection(self.workspace, wanted, self.lens.news)
        self.pager.found = Query(wanted.filter).needed_text
        self.runs.forget()
        self._sought, self._finished = start.key if start else 0, False
        self._arrive()
        self.redraw_bars()

    def _arrive(self) -> None:
        """Show the sought run, or else the first, as soon as it is known which that is."""
        keys, sought = self.selection.keys, self._sought
        if sought and sought in keys:
            self._go(keys.index(sought))
        elif not self.selection.searching or (keys and not sought):
            self._go(0)
        else:
            self.present(None)

    def _go(self, position: int) -> None:
        self.selection.cursor = max(0, min(position, len(self.selection.keys) - 1))
        self._finished = self._gone = False
        self._sought, self._grew_at = None, float("-inf")
        self.runs.follow_cursor()
        self.present(next(self._at_cursor(), None))

    def _at_cursor(self) -> Iterator[Summary]:
        return self.workspace.at([key] if (key := self.selection.key) else [])

    async def move(self, by: int, *, labelled: bool = False) -> None:
        selection = self.selection
        if by > 0:
            await self._until(lambda: selection.cursor + 1 < len(selection.keys))
        # The row of a run that has gone is already that of the next.
        stays = (self._finished and by < 0) or (self._gone and by > 0)
        position = selection.cursor + (0 if stays else by)
        if 0 <= position < len(selection.keys):
            self._go(position)
        elif labelled:
            self._finished = True
            self.present(None)
        elif selection.keys:
            self.lens.say(f"This is the {'last' if by > 0 else 'first'} run.")

    async def ready(self) -> None:
        if not self._finished:
            await self._until(lambda: self.summary is not None)

    async def _until(self, there: Callable[[], bool]) -> None:
        def there_or_never() -> bool:
            never = self.lens.indexer.progress is None and self.selection.settled
            if not there():
                self.catch_up()
            return there() or never

        await self.until(there_or_never)

    def return_to(self, digest: str) -> None:
        if run := find(self.workspace, digest, self.selection.key or 0):
            self.selection.go_to(run.key)
            self._go(self.selection.cursor)

    def give(self, run: Summary, verdict: Verdict) -> None:
        purpose = self.selection.wanted.aim
        origin: Origin = "disagreements" if purpose == "disagreements" else "review"
        self.lens.labelling.give(run, verdict, origin, settles=purpose == "conflicts")

    @property
    def disputed(self) -> bool:
        return self.selection.wanted.aim != "review"

    def saved(self, run: Summary, message: str) -> None:
        self.selection.kept.add(run.key)
        super().saved(run, message)

    # Keeping up with the files.

    def _tick(self) -> None:
        self.remember_place()  # A closed terminal gives no later chance.
        if self.selection.searching:
            self.catch_up()
        elif 0 < time.monotonic() - self._grew_at - _GROWING_SECONDS < 1:
            self.draw_marks()

    def catch_up(self) -> None:
        super().catch_up()
        try:
            self.selection.catch_up()
        except TracelensError as error:
            self.lens.complain(error)
        self.runs.forget()
        if self._sought is not None:
            self._arrive()
        elif self.summary and self.drawing:
            self._follow(self.summary, self.drawing.run)
        elif not self._finished:
            self.present(next(self._at_cursor(), None))
        self.draw_marks()

    def _follow(self, shown: Summary, run: Run) -> None:
        now = latest(self.workspace, shown.key, run)
        self._gone = now is None
        if now is None:
            return
        self.selection.go_to(now.key)
        if now.digest != shown.digest:
            self._grew_at = time.monotonic()
        changed = (now.digest, now.grades) != (shown.digest, shown.grades)
        if changed or self._config is not self.workspace.config:
            self._config = self.workspace.config
            self.present(now, same_run=True)
        else:
            self.summary = now

    # Drawing.

    def notices(self) -> list[Text]:
        run, lines = self.summary, []
        if self._gone:
            lines.append("This run is no longer in its file.")
        elif time.monotonic() - self._grew_at < _GROWING_SECONDS:
            lines.append("Still growing: a label holds only for this version.")
        elif run and run.stale and not run.labels:
            stale = self.workspace.stale_labels(run)
            said = "; ".join(
                label_line(x, x.reviewer, reveal=self.lens.reveal).plain for x in stale
            )
            lines.append(f"Stale, since the run has changed: {said}")
        if self.selection.wanted.aim == "conflicts":
            lines.append("Your verdict settles the conflict.")
        return [*(Text(line, "warn") for line in lines), *super().notices()]

    def draw_marks(self) -> None:
        super().draw_marks()
        selection, run = self.selection, self.summary
        if run:
            self._place = Place(
                run.digest, run.key, selection.wanted.filter, selection.wanted.order
            )
        self.runs.update(
            has_cursor=not (self._finished or self._gone), changed=run.key if run else None
        )
        self.frame.border_title = Content(run_title(run)) if run else None
        self.frame.border_subtitle = self._facts(run) if run else None
        if not run and (self._finished or self._sought is not None or not selection.keys):
            self.pager.placeholder = advice.for_review(self.lens, selection, self._finished)
            self.pager.redraw()

    def _facts(self, run: Summary) -> Content:
        tone = {"pass": "$success", "fail": "$error", None: "$text-muted"}[run.outcome]
        outcome = (
            "✓ suspect pass" if run.suspect else verdict_word(run.outcome).plain.removeprefix("· ")
        )
        rest = dotted((run_costs(run), plural(run.calls, "call")))
        while " · " in rest and len(outcome + rest) + 9 > (self.frame.size.width or 50):
            rest = rest.rpartition(" · ")[0]
        return Content.assemble(
            (outcome, f"bold {'$warning' if run.suspect else tone}"), f" · {rest}"
        )

    def set_criterion(self, name: str) -> None:
        super().set_criterion(name)
        self.runs.forget()

    # Keys.

    async def action_filter(self) -> None:
        def apply(text: str) -> None:
            self.select(replace(self.selection.wanted, filter=self.lens.indexer.checked(text)))

        await self.lens.ask(
            "Filter", apply, self.selection.wanted.filter, advice.FILTERS, select=True
        )

    async def action_sort(self) -> None:
        def apply(name: str) -> None:
            order = "" if name == advice.SOURCE_ORDER else name
            check_order(self.workspace, order)
            self.select(replace(self.selection.wanted, order=order))

        await self.lens.choose("Order", advice.ORDERS, apply, new="field (with - for most first)")

    async def action_back(self) -> None:
        if self.pager.found not in ("", Query(self.selection.wanted.filter).needed_text):
            self.search("")
        elif self.came_from:
            report, self.came_from = self.came_from, None
            self.select(Wanted(), self.summary)
            await self.lens.action_go(report)
        elif self.selection.wanted != Wanted():
            self.select(Wanted(), self.summary)

    def action_switch_pane(self) -> None:
        in_list = self.view is self.pager and self.runs.display
        self.view = self.runs if in_list else self.pager
        self.runs.set_class(in_list, "active")
        self.frame.set_class(not in_list, "active")

    def action_toggle_list(self) -> None:
        self.runs.display = not self.runs.display
        if self.view is not self.pager:
            self.action_switch_pane()

    def action_fold(self) -> None:
        return super().action_fold() if self.view is self.pager else self.action_switch_pane()

    def action_next_flag(self) -> None:
        if self._to_flag(1):
            return None
        selection, flagged = self.selection, set(self.workspace.catalog.flagged())
        later = range(selection.cursor + 1, len(selection.keys))
        if (position := next((n for n in later if selection.keys[n] in flagged), None)) is None:
            return self.lens.say("There are no more flags in this list.")
        self._go(position)
        self._to_flag(0)
        return None

    def action_previous_flag(self) -> None:
        if not self._to_flag(-1):
            self.lens.say("There is no earlier flag in this run.")

    def _to_flag(self, by: int) -> bool:
        block = self.drawing and self.pager.block and self.drawing.flag_from(self.pager.block, by)
        if block:
            self.pager.go_to(block)
        return bool(block)

    async def action_source(self) -> None:
        from tracelens.render.source import SourceDrawing

        if self.summary and self.drawing:
            title = f"Source of {self.summary.id} in {Path(self.summary.path).name}"
            await self.lens.enter(
                Viewer(title, SourceDrawing(self.drawing.run.record), tab=self.tab)
            )

    def action_mark_fallback(self) -> None:
        self._mark("fallback")

    def action_mark_silent(self) -> None:
        self._mark("silent")

    def _mark(self, kind: Literal["fallback", "silent"]) -> None:
        from tracelens.config.editing import toggle_tool

        if not (call := self.drawing and self.drawing.call_at(self.pager.block)):
            raise TracelensError(f"Move to a call first, to mark its tool as {kind}.")
        path = self.workspace.config_path
        listed = toggle_tool(path, kind, call.name)
        self.lens.reconfigure()
        self.lens.say(
            f"{call.name} is {'' if listed else 'no longer '}listed as {kind} in {path.name}.",
            "good",
        )

    async def action_export(self) -> None:
        from tracelens.tui.screens.export import export

        await export(self.lens, self.selection.wanted)
