"""A run as lines of styled text, one block at a time, so that only what is in view costs time."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from tracelens.model import Call, Finding, Label, Message, Run
from tracelens.model.plain import step_text, trail
from tracelens.render.body import Body, wrapped
from tracelens.render.call import CallDrawing, inset
from tracelens.render.figures import amount
from tracelens.render.marks import dotted, flag_tone, grade_line, label_line
from tracelens.render.outline import Block, Outline
from tracelens.text.clean import one_line, plural

# The heading, its tone, and how many lines show while folded.
_VOICES = {
    "system": ("system", "muted", 1),
    "user": ("user", "good.strong", 20),
    "assistant": ("agent", "heading", 60),
    "answer": ("answer", "heading", 100),
    "reasoning": ("thinks", "muted", 1),
    "result": ("result", "warn.strong", 4),
    "event": ("event", "secondary", 2),
    "crash": ("crashed", "bad.strong", 6),
    "expected": ("expected", "secondary.strong", 6),
    "details": ("details", "muted", 0),
}
_MARGIN = 9
_DEEPEST = 5


class TranscriptDrawing(Outline):
    def __init__(
        self, run: Run, labels: Sequence[Label] = (), *, blind: bool = False, unfolded: bool = False
    ) -> None:
        super().__init__(run, labels, blind=blind, unfolded=unfolded)
        self.reveal = False
        self._answer = run.answer

    def lines(self, block: Block, width: int) -> list[Text]:
        """A block with its gutter, which holds the bracket of a loop and the rails of nesting."""
        at = self.position(block)
        step = self.run.steps[at] if at < len(self.run.steps) else None
        depth = min(step.depth - (block.kind == "team"), _DEEPEST) if step else 0
        rails = "┆ " * (0 if self.agent else depth)
        rows = self._content(block, max(12, width - 2 - len(rails)))
        if block.kind == "loop":
            first = "┗ " if self.is_open(block) else "▸ "
            return inset([*inset(rows[:1], first, "secondary"), *inset(rows[1:], "  ")], rails)
        looping = block.kind == "step" and at in self.looping
        return inset(inset(rows, "┃ " if looping else "  ", "secondary"), rails)

    def gap(self, above: Block, block: Block) -> Text | None:
        """The blank line between two blocks, if any."""
        same_list = above.kind == block.kind and block.kind in ("grade", "label", "finding")
        if block.page or same_list or block.kind == "loop" or above.kind == "team":
            return None
        at = [self.position(above), self.position(block)]
        if at[1] == len(self.run.steps):
            return Text()
        depth = 0 if self.agent else min(*(self.run.steps[n].depth for n in at), _DEEPEST)
        in_loop = above.kind == "step" and self.looping.issuperset(at)
        return Text.assemble(("┆ " * depth, "faint"), ("┃" if in_loop else "", "secondary"))

    def everything(self, width: int) -> Iterator[Text]:
        for above, block in zip([None, *self.blocks], self.blocks, strict=False):
            if above and (gap := self.gap(above, block)) is not None:
                yield gap
            yield from self.lines(block, width)

    def text(self, block: Block) -> str:
        """A block's words, to copy."""
        if block.kind == "step":
            return step_text(self.run.steps[block.at])
        if block.kind in ("crash", "expected", "details", "grade"):
            return self.bodies(block[:2])[0].text
        return " ".join(row.plain for row in self._content(block, 10_000))

    def place(self, step: int) -> str:
        found = self.run.steps[step]
        return f"call {self.numbers[step]}" if isinstance(found, Call) else f"step {step + 1}"

    def spread(self, text: str) -> str:
        """Where a text first appears, and which agents had it after that."""
        sightings = trail(self.run, text.lower())
        named = [f"{one_line(who, 40)} ({self.place(step)})" for who, step in sightings]
        if not named:
            return "not in this run"
        step = self.run.steps[sightings[0].step]
        if isinstance(step, Call) and text.lower() in (step.result or "").lower():
            named[0] = f"{named[0][:-1]}, in the result of {one_line(step.tool, 40)})"
        return "first " + " → ".join(named)

    def _content(self, block: Block, width: int) -> list[Text]:
        if block.kind == "step":
            return [*self._step(block, width), *self._notes_on(block, width)]
        if block.kind in ("loop", "finding"):
            return wrapped(self._finding(self.findings[block.at]), width)
        if block.kind == "team":
            return wrapped(self._team(block), width)
        if block.kind == "label":
            return self._beside_heading("label", "strong", self._label(block, width - _MARGIN))
        if block.kind == "grade":
            return self._grade(block, width)
        return self._speech(block, block.kind, width)

    def _step(self, block: Block, width: int) -> list[Text]:
        step = self.run.steps[block.at]
        if isinstance(step, Message):
            return self._message(block, step, width)
        request, result = self.bodies(block[:2])
        number = self.numbers[block.at]
        marked = not (self.blind or step.by_user or number in self.unflagged_gaps)
        drawing = CallDrawing(step, number, request, result, marked, self.reveal)
        if self.is_paged(block):
            return drawing.page(block.page, width)
        return drawing.lines(width, unfolded=self.is_open(block))

    def _message(self, block: Block, message: Message, width: int) -> list[Text]:
        voice = "answer" if message is self._answer else message.role
        name = one_line(message.agent or "", 40) if message.role == "assistant" else ""
        if voice == "assistant" and name and len(name) < _MARGIN and name.isascii():
            return self._speech(block, voice, width, name)
        aside = "answers no known call" if voice == "result" else name
        above = [Text(aside[:width], "secondary")] * bool(aside and not block.page)
        return [
            *above,
            *self._speech(block, voice, width, "" if voice == "assistant" and name else None),
        ]

    def _speech(self, block: Block, voice: str, width: int, name: str | None = None) -> list[Text]:
        heading, tone, most = _VOICES[voice]
        if name is not None:
            heading, tone = name, "secondary"
        rows = self._body(block, most, width - _MARGIN) or [Text()]
        if voice in ("system", "reasoning", "event"):
            for row in rows:
                row.stylize("thought" if voice == "reasoning" else "muted")
        return self._beside_heading("" if block.page else heading, tone, rows)

    def _body(self, block: Block, most: int, width: int) -> list[Text]:
        body: Body = self.bodies(block[:2])[0]
        if self.is_open(block) and body.text:
            return body.page(block.page, max(2, width), reveal=self.reveal)
        return body.preview(most, max(2, width), reveal=self.reveal)

    def _beside_heading(self, heading: str, tone: str, rows: list[Text]) -> list[Text]:
        return [*inset(rows[:1], heading.ljust(_MARGIN), tone), *inset(rows[1:], " " * _MARGIN)]

    def _finding(self, finding: Finding) -> Text:
        symbol = "↻" if finding.kind == "thrash" else "⚑"
        calls = sorted(call + 1 for call in finding.calls)
        where = f" calls {calls[0]}–{calls[-1]}" if len(calls) > 1 and symbol == "↻" else ""
        wasted = finding.wasted_tokens
        return Text.assemble(
            (f"{symbol} {one_line(finding.kind).upper()}", flag_tone(finding.kind)),
            f"{where}: {one_line(finding.reason, 1000, reveal=self.reveal)}",
            (f" · {amount(wasted)} tokens wasted" if wasted else "", "muted"),
        )

    def _team(self, block: Block) -> Text:
        span = self.team(block)
        steps = self.run.steps[span.start : span.stop]
        agents = dict.fromkeys(one_line(step.agent, 40) for step in steps if step.agent)
        flagged = sum(at in span for at in self.flagged_steps())
        facts = dotted((plural(len(steps), "step"), f"{flagged} flagged" if flagged else ""))
        name = f"{'▾' if self.is_open(block) else '▸'} sub-agent {', '.join(agents)}"
        return Text.assemble((name.strip(), "secondary"), (f" · {facts}", "muted"))

    def _grade(self, block: Block, width: int) -> list[Text]:
        grade, room = self.run.grades[block.at], max(4, width - _MARGIN)
        head = grade_line(grade)
        if grade.calls:
            head.append(f" · see call {grade.calls[0] + 1}", "accent")
        reason = inset(self._body(block, 4, room - 2), "  ")
        rows = reason if block.page else [*wrapped(head, room), *reason]
        return self._beside_heading("" if block.at or block.page else "grades", "strong", rows)

    def _label(self, block: Block, width: int) -> list[Text]:
        label = self.labels[block.at]
        line = label_line(label, f"{label.reviewer} on {label.criterion}:", reveal=self.reveal)
        if label.note and label.step in range(len(self.run.steps)):
            line.append(f" (at {self.place(label.step or 0)})", "muted")
        return wrapped(line, max(4, width))

    def _notes_on(self, block: Block, width: int) -> Iterator[Text]:
        for label in self.labels:
            if label.note and label.step == block.at and not block.page:
                note = one_line(f"✎ {label.reviewer}: {label.note}", 2000, reveal=self.reveal)
                yield from inset(wrapped(Text(note, "accent"), width - 2), "  ")
