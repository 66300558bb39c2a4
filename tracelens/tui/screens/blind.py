"""The blind queue: a sample in its frozen order, with all the evidence and no verdict."""

from collections import Counter
from typing import TYPE_CHECKING

from textual.content import Content

from tracelens.errors import TracelensError
from tracelens.labels import Sample, labelled_prefix
from tracelens.model import Summary, Verdict
from tracelens.model.label import consensus
from tracelens.render.marks import dotted, run_costs
from tracelens.reports.calibration import labels_needed
from tracelens.text.clean import plural
from tracelens.tui.screens import advice
from tracelens.tui.screens.labeller import Labeller

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens


class BlindQueue(Labeller):
    """It goes by the reviewer's own labels alone, so that not even a count tells of anyone's."""

    blind = True
    footer = (
        "label_pass",
        "label_fail",
        "label_unknown",
        "note",
        "undo",
        "tag",
        "next_criterion",
        "fold",
        "search",
    )

    def __init__(self, sample: Sample) -> None:
        super().__init__()
        self._whole = self._order = sample.digests
        """The order leaves out runs that have gone from their files."""
        self._position, self._revisiting = 0, False
        self._keys: dict[str, int] = {}

    def on_mount(self) -> None:
        self._earlier_changes = self.lens.labelling.undoable
        self._go(self._first_open())

    def _own(self, digest: str) -> Summary:
        labels = self.workspace.store.labels_on(digest)
        own = [label for label in labels if label.reviewer == self.workspace.reviewer]
        return Summary(digest=digest, labels=own)

    def _is_done(self, digest: str, criterion: str) -> bool:
        label = self.workspace.store.label_by(self.workspace.reviewer, digest, criterion)
        return bool(label and label.verdict)

    def _is_open(self, digest: str) -> bool:
        return not all(self._is_done(digest, criterion) for criterion in self.asked)

    def _first_open(self) -> int:
        open_ones = (n for n, digest in enumerate(self._order) if self._is_open(digest))
        return next(open_ones, len(self._order))

    def _next_after_label(self) -> int:
        """The first open run, unless the reviewer has gone back to work through skipped ones."""
        first_open, criterion = self._first_open(), self.workspace.criterion
        later = range(self._position + 1, first_open) if self._revisiting else ()
        labels = ((n, self._own(self._order[n]).labels_on(criterion)) for n in later)
        return next((n for n, own in labels if consensus(own) == "unknown"), first_open)

    def _find(self, digest: str) -> Summary | None:
        run = next(self.workspace.at([self._keys.get(digest, 0)]), None)
        if not (run and run.digest == digest):
            self._keys = {digest: key for key, digest in self.workspace.catalog.digests()}
            run = next(self.workspace.at([self._keys.get(digest, 0)]), None)
        return run

    def _go(self, position: int) -> None:
        run = None
        while position < len(self._order) and not (run := self._find(self._order[position])):
            self._order = self._order[:position] + self._order[position + 1 :]  # It has gone.
        self._position = position
        self.pager.placeholder = advice.for_blind_queue(
            self.lens, len(self._whole) - len(self._order)
        )
        self.present(run)

    async def move(self, by: int, *, labelled: bool = False) -> None:
        run = self.summary
        if labelled:
            before = self._position
            self._go(self._next_after_label())
            if self.summary and (between := self._position - before - 1) > 0:
                self.lens.say(
                    f"Saved. Moved past {plural(between, 'run')} labelled earlier.", "good"
                )
        elif by > 0 and run and not self._is_done(run.digest, self.workspace.criterion):
            await self.action_label("unknown")
            self.lens.say(
                f"Skipped, and saved as unsure. {self.lens.key_for('undo')} undoes.",
                "warn",
            )
        else:
            self._go(max(0, min(self._position + by, self._first_open())))

    def return_to(self, digest: str) -> None:
        if digest in self._order:
            self._go(self._order.index(digest))

    def give(self, run: Summary, verdict: Verdict) -> None:
        self._revisiting = not self._is_open(run.digest)
        self.lens.labelling.give(run, verdict, "queue")

    def action_undo(self) -> None:
        if self.lens.labelling.undoable > self._earlier_changes:
            return super().action_undo()
        return self.lens.say("There is nothing to undo in this queue.")

    def switch_to(self, name: str) -> None:
        """The run stays, so that it can be labelled on several criteria at one reading."""
        super().switch_to(name)
        if not self.summary:
            self._go(self._first_open())

    def catch_up(self) -> None:
        super().catch_up()
        if not self.summary:
            self._order = self._whole
            self._go(self._first_open())
        self.draw_marks()

    def draw_marks(self) -> None:
        super().draw_marks()
        criterion, run = self.workspace.criterion, self.summary
        prefix = labelled_prefix(map(self._own, self._order), criterion)
        verdicts = Counter(consensus(done.labels_on(criterion)) for done in prefix)
        needed = labels_needed(prefix, criterion, self.workspace.config.calibration.good_enough)
        left = len(self._order) - len(prefix)
        if needed is None or not left:
            outlook = ""
        elif needed > left:
            outlook = "too few so far to vouch for a judge"
        elif needed:
            outlook = f"about {needed:,} more to vouch for a good judge"
        else:
            outlook = "enough to vouch for a good judge"
        where = f"Run {self._position + 1:,} of {len(self._order):,}"
        costs = dotted((where, plural(run.calls, "call"), run_costs(run))) if run else None
        self.frame.border_title = costs and Content(costs)
        progress = (
            f"{verdicts['pass']:,} pass, {verdicts['fail']:,} fail, {verdicts['unknown']:,} unsure"
        )
        self.frame.border_subtitle = Content(dotted((progress, outlook)))


async def open_queue(lens: "Tracelens", *, ask: bool) -> None:
    """Enter the newest sample. Runs that are in none get one, if the reviewer agrees."""
    workspace = lens.workspace
    if not len(workspace):
        raise TracelensError("There are no runs to draw a sample from.")
    if not lens.indexer.complete:
        raise TracelensError("A sample is drawn from every run, so it waits until all are read.")
    sample, fresh = workspace.sample(), workspace.unsampled()
    draw = f"Draw a sample of the {plural(len(fresh), 'new run' if sample else 'run')}"

    async def enter(choice: str) -> None:
        if choice == draw:
            await lens.enter(BlindQueue(workspace.store.samples.draw(fresh, workspace.reviewer)))
        elif sample:
            await lens.enter(BlindQueue(sample))

    if not fresh or not ask:
        return await enter("" if sample else draw)
    choices = {draw: "its order is frozen; the headline follows it"}
    choices[f"Go on with the sample of {len(sample.digests):,}" if sample else "Not now"] = ""
    return await lens.choose("Blind queue", choices, enter)
