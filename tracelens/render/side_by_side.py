"""Two runs of one task, aligned by call."""

from rich.text import Text

from tracelens.model import Call, Run
from tracelens.model.plain import step_text
from tracelens.render.body import Body, request_body, result_body, wrapped
from tracelens.render.call import CallDrawing, beside
from tracelens.render.marks import run_title, verdict_word
from tracelens.reports.alignment import aligned, difference, parting

_DIFFERENCES = {
    "removed": "only in the base",
    "added": "only in the new run",
    "tool": "another tool",
    "arguments": "other arguments",
    "result": "another result",
}
_FOLDED_LINES = 6


class SideBySide:
    """Block 0 holds the requests, the last block the answers, and each other a pair of calls."""

    reveal = False

    def __init__(self, base: Run, new: Run) -> None:
        self._runs, self._rows = (base, new), aligned(base, new)
        self._numbers = {call: n for run in self._runs for n, call in enumerate(run.calls, 1)}
        self.blocks = range(len(self._rows) + 2)
        first = parting(self._rows)
        self.parting = self.blocks[-1] if first is None else first + 1
        self._unfolded: set[int] = set()

    def lines(self, block: int, width: int) -> list[Text]:
        half = (width - 3) // 2
        left, right = (self._side(block, side, half) for side in (0, 1))
        differs = 0 < block <= len(self._rows) and difference(self._rows[block - 1])
        if not differs:
            return beside(left, right, half)
        words = f"≠ {'The runs part here: ' * (block == self.parting)}{_DIFFERENCES[differs]}"
        return [Text(words, "warn.strong"), *beside(left, right, half)]

    def gap(self, above: int, block: int) -> Text:
        return Text()

    def text(self, block: int) -> str:
        return "\n\n".join(self._words(block, side) for side in (0, 1))

    def toggle(self, block: int) -> int:
        self._unfolded ^= {block}
        return block

    def toggle_all(self) -> None:
        self._unfolded = set() if self._unfolded else set(self.blocks)

    def matches(self, lowered: str) -> list[int]:
        return [block for block in self.blocks if lowered in self.text(block).lower()]

    def uncover(self, block: int, lowered: str = "") -> int:
        self._unfolded.add(block)
        return block

    def position(self, block: int) -> int:
        return block

    def _call(self, block: int, side: int) -> Call | None:
        return self._rows[block - 1][side] if 0 < block <= len(self._rows) else None

    def _words(self, block: int, side: int) -> str:
        run, call = self._runs[side], self._call(block, side)
        if block == 0:
            return run.prompt or ""
        if block == self.blocks[-1]:
            return run.answer.text if run.answer else run.error or "(no answer)"
        return step_text(call) if call else ""

    def _side(self, block: int, side: int, width: int) -> list[Text]:
        run, unfolded = self._runs[side], block in self._unfolded
        if call := self._call(block, side):
            bodies = request_body(call), result_body(call)
            drawing = CallDrawing(call, self._numbers[call], *bodies, reveal=self.reveal)
            return drawing.lines(width, unfolded=unfolded, stacked=True)
        if 0 < block <= len(self._rows):
            return []
        heading = Text.assemble(("answer ", "heading"), verdict_word(run.outcome))
        if block == 0:
            name = ("base ", "new ")[side]
            heading = Text.assemble(
                (name, "muted"), (run_title(run), "strong"), " ", verdict_word(run.outcome)
            )
        most = 200 if unfolded else _FOLDED_LINES
        body = Body(self._words(block, side).strip(), "prose")
        return [*wrapped(heading, width), *body.preview(most, width, reveal=self.reveal)]
