"""What is being asked about the run on screen, and what has been said of it so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from tracelens.config import Criterion
from tracelens.model import Summary
from tracelens.model.grade import by_criterion
from tracelens.model.label import consensus
from tracelens.render.body import wrapped
from tracelens.render.marks import VERDICTS, label_line
from tracelens.text.clean import one_line
from tracelens.tui.widgets.canvas import Canvas, fitted

_MOST_QUESTION_ROWS = 3
_TALL_SCREEN = 36


@dataclass(frozen=True)
class Subject:
    run: Summary
    """In the blind queue, stripped of its grades and of other reviewers' labels."""
    notices: Sequence[Text] = ()
    turn: str = ""
    """Which of several criteria this is, when all are asked in turn."""
    disputed: bool = False
    """The reasons and the notes are what matters here, so they get room on any screen."""
    blind: bool = False


class VerdictPanel(Canvas):
    """Its height does not depend on the run, so that the transcript above it stays still."""

    _subject: Subject | None = None
    _lines: Sequence[Text] = ()

    def show(self, subject: Subject | None) -> None:
        self._subject = subject
        self.redraw()

    def redraw(self) -> None:
        width = self.size.width or self.app.size.width
        self._lines = [Text(" ") + fitted(line, width - 2) for line in self._content(width - 2)]
        self.styles.height = len(self._lines)
        super().redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        return list(self._lines)

    def _content(self, width: int) -> list[Text]:
        if not (subject := self._subject):
            return []
        roomy = subject.disputed or self.app.size.height >= _TALL_SCREEN
        lines = self._question(subject, width)
        if not subject.blind:
            verdicts, asks = self._verdicts(subject.run), self._criterion.question
            lines = [*lines, verdicts] if asks else [Text.assemble(lines[0], verdicts)]
            lines += [*self._reasons(subject, width), Text(), Text()][:2] * roomy
        labels = self._labels(subject.run)
        notices = [row for notice in subject.notices for row in wrapped(notice, width)[:3]]
        return [*notices, *lines, *(labels[:3] if subject.disputed else [Text("   ").join(labels)])]

    @property
    def _criterion(self) -> Criterion:
        return self.lens.workspace.config.criterion_named(self.lens.workspace.criterion)

    def _question(self, subject: Subject, width: int) -> list[Text]:
        criterion = self._criterion
        line = Text.assemble(
            (one_line(criterion.name, 40), "heading"),
            (f" {subject.turn}".rstrip(), "muted"),
            f"  {one_line(criterion.question, _MOST_QUESTION_ROWS * width)}",
        )
        rows = wrapped(line, max(10, width))
        return [*rows[: _MOST_QUESTION_ROWS - 1], Text().join(rows[_MOST_QUESTION_ROWS - 1 :])][
            : len(rows)
        ]

    def _verdicts(self, run: Summary) -> Text:
        """The graders of this criterion, then the other criteria, failures first."""
        criterion = self.lens.workspace.criterion
        own = [_marked(g.verdict, g.grader) for g in run.grades if g.criterion == criterion]
        others = by_criterion(grade for grade in run.grades if grade.criterion != criterion)
        failed_first = sorted(others.items(), key=lambda item: item[1] != "fail")
        line = Text("  ").join(own or [Text("not graded", "muted")])
        if others:
            line.append("  │  ", "muted")
            line += Text("  ").join(_marked(verdict, name) for name, verdict in failed_first)
        return line

    def _reasons(self, subject: Subject, width: int) -> list[Text]:
        """First from a grader that differs from the reviewers, or else from the outcome."""
        run, criterion = subject.run, self._criterion.name
        agreed = consensus(run.labels_on(criterion)) or run.outcome
        own = [grade for grade in run.grades if grade.criterion == criterion]
        own.sort(key=lambda grade: grade.verdict == agreed)
        failed = [g for g in run.grades if g.criterion != criterion and g.verdict == "fail"]
        lines = [
            Text.assemble(
                _marked(grade.verdict, grade.grader if grade in own else grade.criterion),
                (f"  {one_line(grade.reason, 2 * width, reveal=self.lens.reveal)}", "muted"),
            )
            for grade in [grade for grade in own + failed if grade.reason][:2]
        ]
        if lines and (len(lines) == 1 or subject.disputed):
            first, *rest = wrapped(lines[0], width)
            return [first, Text().join(rest)] if rest else lines
        return lines

    def _labels(self, run: Summary) -> list[Text]:
        """The reviewer's own label, the others' on this criterion, then their own on others."""
        workspace, reveal = self.lens.workspace, self.lens.reveal
        own = run.label_by(workspace.reviewer, workspace.criterion)
        line = label_line(own, "you", reveal=reveal) if own else Text.assemble(("you", "strong"))
        if not (own and own.verdict):
            line = Text.assemble(line[:3], (" no verdict yet", "muted"), line[3:])
        rest = [label for label in run.labels if label is not own]
        return [
            line,
            *(
                label_line(x, x.reviewer, reveal=reveal)
                for x in rest
                if x.criterion == workspace.criterion
            ),
            *(
                label_line(x, x.criterion, reveal=reveal)
                for x in rest
                if x.reviewer == workspace.reviewer
            ),
        ]


def _marked(verdict: str, name: str) -> Text:
    symbol, tone = VERDICTS[verdict]
    return Text.assemble((symbol, tone), f" {one_line(name, 40)}")
