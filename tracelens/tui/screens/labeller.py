"""A screen on which the run in view can be labelled. Review and the blind queue are both one."""

from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text
from textual.containers import Vertical

from tracelens.errors import TracelensError
from tracelens.formats import Unreadable
from tracelens.model import Summary, Verdict
from tracelens.render.transcript import TranscriptDrawing
from tracelens.text.clean import one_line
from tracelens.tui import keys
from tracelens.tui.screens.reader import Reader
from tracelens.tui.screens.tagging import choose_mode
from tracelens.tui.widgets.panel import Subject, VerdictPanel


class Labeller(Reader):
    BINDINGS = [*keys.LABELLING, *keys.AGENTS]

    takes_labels = True

    def __init__(self) -> None:
        super().__init__()
        self._drafts: dict[tuple[str, str], str] = {}
        """Notes that were cancelled, by digest and criterion."""
        self.panel = VerdictPanel()
        self.frame = Vertical(self.pager, self.panel, classes="pane active")
        self.summary: Summary | None = None
        """The run on screen. Keys act on this and on nothing else."""
        self.drawing: TranscriptDrawing | None = None
        self._round: list[str] = []
        """The criteria that are asked in turn on each run, if any."""
        self._spread = ""

    # What Review and the blind queue do differently.

    async def move(self, by: int, *, labelled: bool = False) -> None:
        raise NotImplementedError

    def return_to(self, digest: str) -> None:
        raise NotImplementedError

    def give(self, run: Summary, verdict: Verdict) -> None:
        raise NotImplementedError

    def notices(self) -> list[Text]:
        """Lines for the panel, above the grades."""
        agent = self.drawing and self.drawing.agent
        narrowed = [Text(f"Only the steps of {one_line(agent)}", "secondary")] if agent else []
        return [*narrowed, *[Text(self._spread, "accent")] * bool(self._spread)]

    @property
    def disputed(self) -> bool:
        return False

    # Showing a run.

    def present(self, summary: Summary | None, *, same_run: bool = False) -> None:
        """Put a run on screen. One that cannot be read is not there to be labelled."""
        shown, before = self.summary, self.drawing
        self.summary = self.drawing = None
        if summary:
            try:
                run = self.workspace.load(summary)
            except Unreadable as error:
                self.lens.indexer.refresh()
                if same_run and before:  # What is on screen stays until its successor is read.
                    self.summary, self.drawing = shown, before
                    return
                self.pager.placeholder = [Text(one_line(str(error)), "warn")]
            else:
                self.summary, self.drawing = summary, TranscriptDrawing(run, blind=self.blind)
                self.drawing.reveal = self.lens.reveal
                if same_run and before:
                    self.drawing.fold_like(before)
        self.pager.show(self.drawing, keep_place=same_run)
        self._trace()
        self.draw_marks()

    def draw_marks(self) -> None:
        """Draw all that surrounds the run: its labels as the store has them, notices, titles."""
        subject = None
        if self.summary and self.drawing:
            run = self.summary
            run.labels = self.workspace.store.labels_on(run.digest)
            if self.blind:
                own = [label for label in run.labels if label.reviewer == self.workspace.reviewer]
                run = replace(run, labels=own, grades=[])
            if run.labels != list(self.drawing.labels):
                self.drawing.labels = run.labels
                self.drawing.rebuild()
                self.pager.relayout()
            subject = Subject(run, self.notices(), self._turn(), self.disputed, self.blind)
        self.panel.show(subject)

    def search(self, text: str) -> None:
        super().search(text)
        self._trace()
        self.draw_marks()

    def _trace(self) -> None:
        drawing, text = self.drawing, self.pager.found
        several = drawing and text and len(drawing.agents) > 1
        self._spread = (
            f"“{one_line(text, 30)}”: {drawing.spread(text)}" if drawing and several else ""
        )

    def _turn(self) -> str:
        criterion = self.workspace.criterion
        if criterion not in self._round:
            return ""
        return f"({self._round.index(criterion) + 1} of {len(self._round)})"

    # Keys.

    def _on_screen(self) -> Summary:
        if not self.summary:
            raise TracelensError("There is no run on screen to label.")
        return self.summary

    async def action_label(self, verdict: Verdict) -> None:
        run, criterion = self._on_screen(), self.workspace.criterion
        self.give(run, verdict)
        word = "unsure" if verdict == "unknown" else verdict
        self.saved(run, f"Saved: {criterion} {word}{'' if self.blind else f' on {run.id}'}")
        if criterion in self._round:
            following = (self._round.index(criterion) + 1) % len(self._round)
            self.set_criterion(self._round[following])
            if following:
                return
        await self.move(1, labelled=True)

    async def action_next_run(self) -> None:
        await self.move(1)

    async def action_previous_run(self) -> None:
        await self.move(-1)

    async def action_note(self) -> None:
        await self._ask_for_note(self._on_screen(), None)

    async def action_note_step(self) -> None:
        run = self._on_screen()
        step = self.drawing.position(self.pager.block) if self.drawing and self.pager.block else 0
        if not (self.drawing and step < len(self.drawing.run.steps)):
            raise TracelensError("Move to a step of the run first.")
        await self._ask_for_note(run, step)

    async def _ask_for_note(self, run: Summary, step: int | None) -> None:
        label = run.label_by(self.workspace.reviewer, self.workspace.criterion)
        old, old_step = (label.note, label.step) if label else ("", None)
        shown = one_line(old, len(old) * 8 + 1, reveal=True)
        step = old_step if step is None else step

        subject = run.digest, self.workspace.criterion

        def save(text: str) -> None:
            grown = self.summary or run  # It may have, while the note was being written.
            self.lens.labelling.note(grown, old if text == shown else text, step)
            self.saved(grown, "Saved the note." if text else "The run has no note.")

        def keep(text: str) -> None:
            self._drafts[subject] = "" if text == shown else text

        pointed = self.drawing and step is not None and step < len(self.drawing.run.steps)
        place = self.drawing.place(step or 0) if self.drawing and pointed else "this run"
        draft = self._drafts.pop(subject, "")
        await self.lens.ask(
            f"Note on {place}", save, draft or shown, select=bool(draft), cancelled=keep
        )

    async def action_tag(self) -> None:
        run = self._on_screen()
        await choose_mode(self.lens, lambda: self.summary or run, self.saved)

    def action_undo(self) -> None:
        if not (change := self.lens.labelling.undo()):
            return self.lens.say("There is nothing to undo.")
        if change.label:
            self.set_criterion(change.label.criterion)
            self.return_to(change.label.digest)
        self.lens.count_labelled()
        self.draw_marks()
        return self.lens.say("Undone." if self.blind else f"Undone: {change.what}")

    def saved(self, run: Summary, message: str) -> None:
        self.lens.count_labelled(run.digest)
        self.lens.say(message, "good")
        self.draw_marks()

    def set_criterion(self, name: str) -> None:
        if name != self.workspace.criterion:
            self.workspace.criterion = name
            self.lens.count_labelled()
            self.draw_marks()

    def action_next_criterion(self) -> None:
        names = self._criteria()
        self.switch_to(names[(names.index(self.workspace.criterion) + 1) % len(names)])
        if len(names) == 1:
            self.lens.say(
                f"It is the only criterion. {self.lens.key_for('choose_criterion')} names another."
            )

    async def action_choose_criterion(self) -> None:
        config = self.workspace.config
        choices = {name: config.criterion_named(name).question for name in self.workspace.criteria}
        await self.lens.choose("Criterion", choices, self.switch_to, new="new criterion")

    def action_all_criteria(self) -> None:
        configured = [criterion.name for criterion in self.workspace.config.criterion]
        self._round = [] if self._round else configured if configured[1:] else self._criteria()
        if self._round:
            self.switch_to(self._round[0])
        asked = ", ".join(self._round) or f"{self.workspace.criterion} only"
        self.lens.say(f"Asking of each run: {asked}")
        self.draw_marks()

    def switch_to(self, name: str) -> None:
        self.set_criterion(name)
        self.lens.say(f"Labelling {name}")

    def _criteria(self) -> list[str]:
        """Checks are left to the full list: there are often many, and they are seldom labelled."""
        workspace = self.workspace
        checks = {check.name for check in workspace.config.check} - {workspace.criterion}
        checks -= {criterion.name for criterion in workspace.config.criterion}
        return [name for name in workspace.criteria if name not in checks]

    @property
    def asked(self) -> Sequence[str]:
        return (
            self._round if self.workspace.criterion in self._round else [self.workspace.criterion]
        )

    def action_next_agent(self) -> None:
        if not (self.drawing and len(self.drawing.agents) > 1):
            return self.lens.say("This run has one agent.")
        turns = [*self.drawing.agents, None]
        self.drawing.agent = turns[(turns.index(self.drawing.agent) + 1) % len(turns)]
        self.drawing.rebuild()
        self.pager.show(self.drawing)
        return self.draw_marks()
