"""Which blocks a run is shown as, given what is folded. Nothing here knows of widths."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple

from tracelens.model import Call, Label, Message, Run
from tracelens.model.plain import step_text
from tracelens.render.body import PAGE, Body, request_body, result_body, value_body

Kind = Literal["step", "team", "loop", "finding", "crash", "expected", "grade", "label", "details"]

# What these flags have to say already stands at the head of the call.
_SHOWN_ON_THE_CALL = {"empty", "error", "missing", "fallback"}
_LARGEST_OPEN_TEAM = 20
_DETAILS = (
    *("task", "trial", "experiment", "model", "world", "category", "tags", "split", "format"),
    *("score", "check_score", "expected_tools", "fingerprint", "metrics", "digest"),
)


class Block(NamedTuple):
    kind: Kind
    at: int = 0
    """A position among the run's steps, findings, grades or labels."""
    page: int = 0


class Outline:
    def __init__(
        self, run: Run, labels: Sequence[Label] = (), *, blind: bool = False, unfolded: bool = False
    ) -> None:
        self.run, self.labels, self.blind = run, labels, blind
        self.agent: str | None = None
        """The one agent whose steps are shown."""
        self.bodies = cache(self._bodies)
        self.call_steps = [at for at, step in enumerate(run.steps) if isinstance(step, Call)]
        self.numbers = {at: number for number, at in enumerate(self.call_steps, 1)}
        self.findings = [] if blind else run.findings
        self.loops: dict[int, range] = {}
        """The steps that each loop spans, by its finding's position."""
        self.looping: set[int] = set()
        self._unfolded = unfolded
        self._toggled: set[Block] = set()
        self._below: dict[int, list[Block]] = {}
        self._teams = dict(self._find_teams())
        for at, finding in enumerate(self.findings):
            steps = [self.call_steps[call] for call in finding.calls]
            if finding.kind == "thrash" and steps:
                self.loops[at] = range(min(steps), max(steps) + 1)
                self.looping.update(self.loops[at])
                self._below.setdefault(max(steps), []).append(Block("loop", at))
            elif not (steps and finding.kind in _SHOWN_ON_THE_CALL):
                whole_run = not steps or finding.kind == "unsupported"
                last = len(run.steps) if whole_run else max(steps)
                self._below.setdefault(last, []).append(Block("finding", at))
        self.blocks: list[Block] = []
        self.rebuild()

    def rebuild(self) -> None:
        self.blocks = [*self._steps(), *self._below.get(len(self.run.steps), ()), *self._ending()]

    def is_open(self, block: Block) -> bool:
        small_team = block.kind == "team" and len(self._teams[block.at]) <= _LARGEST_OPEN_TEAM
        at_first = self._unfolded or small_team or block.kind == "loop"
        return at_first != (block._replace(page=0) in self._toggled)

    def toggle(self, block: Block) -> Block:
        """Fold or unfold a block, or for a grade show its evidence. Gives the block to go to."""
        if block.kind == "grade" and (calls := self.run.grades[block.at].calls):
            return self.uncover(Block("step", self.call_steps[calls[0]]))
        self._toggled ^= {block._replace(page=0)}
        self.rebuild()
        return block._replace(page=0)

    def toggle_all(self) -> None:
        self._unfolded, self._toggled = not self._unfolded, set()
        self.rebuild()

    def fold_like(self, other: "Outline") -> None:
        self._unfolded, self._toggled, self.agent = other._unfolded, other._toggled, other.agent
        self.rebuild()

    def matches(self, lowered: str) -> list[Block]:
        """The steps that hold a text; of a long step, each page that does."""
        found = []
        for at, step in enumerate(self.run.steps):
            if lowered in (text := step_text(step).lower()):
                bodies = self.bodies(("step", at)) if len(text) > PAGE else ()
                paged = bodies if any(body.pages > 1 for body in bodies) else ()
                pages = (body.page_text(n) for body in paged for n in range(max(1, body.pages)))
                hits = [n for n, page in enumerate(pages) if lowered in page.lower()]
                found += [Block("step", at, page) for page in hits or [0]]
        return found

    def uncover(self, block: Block, lowered: str = "") -> Block:
        """Open whatever hides a step, and the step itself to show a text."""
        covers = [Block("team", at) for at, steps in self._teams.items() if block.at in steps]
        covers += [Block("loop", at) for at, steps in self.loops.items() if block.at in steps]
        covers += [block._replace(page=0)] * bool(lowered)
        self._toggled ^= {cover for cover in covers if not self.is_open(cover)}
        if self.run.steps[block.at].agent != self.agent:
            self.agent = None
        self.rebuild()
        return block

    @cached_property
    def unflagged_gaps(self) -> set[int]:
        """The numbers of the calls that end the run, and so rightly have no result."""
        flagged = {
            n for finding in self.findings if finding.kind == "missing" for n in finding.calls
        }
        return {
            n + 1 for n, call in enumerate(self.run.calls) if not (call.answered or n in flagged)
        }

    @cached_property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(step.agent for step in self.run.steps if step.agent))

    def team(self, block: Block) -> range:
        return self._teams[block.at]

    def position(self, block: Block) -> int:
        """Where a block stands among the steps; those at the end stand after the last."""
        if block.kind in ("step", "team"):
            return block.at
        calls = self.findings[block.at].calls if block.kind in ("loop", "finding") else []
        at_end = not calls or block in self._below.get(len(self.run.steps), ())
        return len(self.run.steps) if at_end else self.call_steps[max(calls)]

    def flagged_steps(self) -> list[int]:
        """Where each finding starts; one on the run as a whole is at its last step."""
        whole = {block.at for block in self._below.get(len(self.run.steps), ())}
        starts = (
            len(self.run.steps) - 1 if at in whole else self.call_steps[min(finding.calls)]
            for at, finding in enumerate(self.findings)
        )
        return sorted({start for start in starts if start >= 0})

    def flag_from(self, block: Block, by: int) -> Block | None:
        """The first flagged step after (1), before (-1) or from (0) a block, uncovered."""
        here, flagged = self.position(block), self.flagged_steps()
        earlier, later = (
            [at for at in flagged if at < here],
            [at for at in flagged if at >= here + by],
        )
        steps = earlier[-1:] if by < 0 else later
        return self.uncover(Block("step", steps[0])) if steps else None

    def call_at(self, block: Block | None) -> Call | None:
        step = self.run.steps[block.at] if block and block.kind == "step" else None
        return step if isinstance(step, Call) else None

    def is_paged(self, block: Block) -> bool:
        return self.is_open(block) and any(len(b.text) > PAGE for b in self.bodies(block[:2]))

    def _bodies(self, block: tuple[Kind, int]) -> tuple[Body, ...]:
        """A message's text, or a call's request and result."""
        kind, at = block
        if kind == "expected":
            return (value_body(self.run.expected),)
        if kind == "details":
            return (request_body(Call("", _details(self.run))),)
        if kind == "crash":
            return (Body(self.run.error or ""),)
        if kind == "grade":
            return (Body(self.run.grades[at].reason.strip()),)
        step = self.run.steps[at]
        if isinstance(step, Call):
            return request_body(step), result_body(step)
        if step.role == "result":
            return (value_body(step.text),)
        return (Body(step.text.strip(), "prose"),)

    def _pages(self, kind: Kind, at: int = 0) -> Iterator[Block]:
        yield (block := Block(kind, at))
        if (self._toggled or self._unfolded) and self.is_paged(block):
            pages = sum(max(1, body.pages) for body in self.bodies((kind, at)))
            yield from (Block(kind, at, page) for page in range(1, pages))

    def _steps(self) -> Iterator[Block]:
        looped = {
            at for n, s in self.loops.items() if not self.is_open(Block("loop", n)) for at in s
        }
        hidden_until = 0
        for at, step in enumerate(self.run.steps):
            if at < hidden_until or (self.agent and step.agent != self.agent):
                continue
            if at in self._teams and not self.agent:
                yield Block("team", at)
                if not self.is_open(Block("team", at)):
                    hidden_until = self._teams[at].stop
                    continue
            if at not in looped:
                yield from self._pages("step", at)
            yield from self._below.get(at, ())

    def _ending(self) -> Iterator[Block]:
        run = self.run
        if run.error is not None:
            yield from self._pages("crash")
        if run.expected is not None:
            yield from self._pages("expected")
        if not self.blind:
            for at in range(len(run.grades)):
                yield from self._pages("grade", at)
        yield from (Block("label", at) for at in range(len(self.labels)))
        if not self.blind:
            yield from self._pages("details")

    def _find_teams(self) -> Iterator[tuple[int, range]]:
        """Each stretch of steps that is deeper than the step before it."""
        starts: list[tuple[int, int]] = []
        depth = 0
        for at, step in enumerate([*self.run.steps, Message("event", "")]):
            while starts and step.depth < starts[-1][1]:
                start = starts.pop()[0]
                yield start, range(start, at)
            if step.depth > depth:
                starts.append((at, step.depth))
            depth = step.depth


def _details(run: Run) -> dict[str, object]:
    own = {name: getattr(run, name) for name in _DETAILS}
    return {name: v for name, v in (run.metadata | own).items() if v not in (None, [], {})}
