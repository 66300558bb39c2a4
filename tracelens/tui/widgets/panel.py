"""What is being asked about the run on screen, and what has been said of it so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from tracelens.model import Label, Summary
from tracelens.model.grade import by_criterion
from tracelens.render.body import wrapped
from tracelens.render.marks import VERDICTS, label_line
from tracelens.text.clean import one_line
from tracelens.tui.widgets.canvas import Canvas, fitted


@dataclass(frozen=True)
class Subject:
    run: Summary
    """In the blind queue, stripped of its grades and of other reviewers' labels."""
    notices: Sequence[Text] = ()
    asking: str = ""
    """Which of several criteria this is, when all are asked in turn."""


class VerdictPanel(Canvas):
    subject: Subject | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        if not self.subject:
            return []
        workspace, run = self.lens.workspace, self.subject.run
        criterion = workspace.config.criterion_named(workspace.criterion)
        name = Text.assemble(("─ ", "faint"), (one_line(criterion.name, 40), "heading"))
        name.append(f" {self.subject.asking}".rstrip() + " ", "muted")
        question = wrapped(Text(one_line(criterion.question, 600)), width - 2)
        rule = Text.assemble(name, ("─" * width, "faint"))
        if len(question) == 1 and name.cell_len + question[0].cell_len + 2 <= width:
            words = f"{question[0].plain} ".lstrip()
            rule, question = Text.assemble(name, words, ("─" * width, "faint")), []
        own = self._own(run)
        lines = [*self.subject.notices, *self._grades(run, roomy=height > 4), *self._others(run)]
        room = height - 2
        question = _cut(question, max(1, room - bool(lines)))
        spare = room - len(question) - len(lines)
        rows = question
        for line in lines:
            its_rows = _cut(wrapped(line, width - 2), 1 + max(0, spare)) if spare > 0 else [line]
            spare -= len(its_rows) - 1
            rows += its_rows
        rows = [*rows[:room], *[Text()] * (room - len(rows)), own]
        return [rule, *(Text(" ") + fitted(row, width - 2) for row in rows)]

    def _own(self, run: Summary) -> Text:
        workspace = self.lens.workspace
        own = [label for label in run.labels if label.reviewer == workspace.reviewer]
        label = run.label_by(workspace.reviewer, workspace.criterion)
        line = self._label(label, "you") if label else Text.assemble(("you", "strong"))
        if not (label and label.verdict):
            line = Text.assemble(line[:3], (" no verdict yet", "muted"), line[3:])
        for other in own:
            if other is not label:
                line += Text("  ") + self._label(other, other.criterion)
        return line

    def _grades(self, run: Summary, *, roomy: bool) -> list[Text]:
        """The graders of this criterion with their reasons, then the other criteria in brief."""
        criterion, lines = self.lens.workspace.criterion, []
        grades = [grade for grade in run.grades if grade.criterion == criterion]
        marks = [_marked(grade.verdict, grade.grader) for grade in grades]
        others = by_criterion(grade for grade in run.grades if grade.criterion != criterion)
        failed_first = sorted(others.items(), key=lambda item: item[1] != "fail")
        brief = Text("  ").join(_marked(verdict, name) for name, verdict in failed_first)
        own = run.label_by(self.lens.workspace.reviewer, criterion)
        # A grader that disagrees with the reviewer, or with the outcome, has the most to say.
        agreed = (own and own.verdict) or run.outcome
        for grade in sorted(grades, key=lambda grade: grade.verdict == agreed):
            if grade.reason:
                reason = one_line(grade.reason, 600, reveal=self.lens.reveal)
                lines.append(
                    Text.assemble(_marked(grade.verdict, grade.grader), " ", (reason, "muted"))
                )
        summary = Text("  ").join(marks)
        if brief:
            summary += Text.assemble((" │ " if marks else "other criteria: ", "muted"), brief)
        if not roomy and own and own.verdict and lines:
            return [*lines[:1], summary]
        return [summary, *lines[:2]] if summary else []

    def _others(self, run: Summary) -> list[Text]:
        workspace = self.lens.workspace
        others = [
            self._label(label, label.reviewer)
            for label in run.labels_on(workspace.criterion)
            if label.reviewer != workspace.reviewer
        ]
        return [Text("  ").join(others)] if others else []

    def _label(self, label: Label, who: str) -> Text:
        return label_line(label, who, reveal=self.lens.reveal)


def _marked(verdict: str, name: str) -> Text:
    symbol, tone = VERDICTS[verdict]
    return Text.assemble((symbol, tone), f" {one_line(name, 40)}")


def _cut(rows: list[Text], most: int) -> list[Text]:
    """Rows past the limit run on in the last, where an ellipsis will end them."""
    return rows if len(rows) <= most else [*rows[: most - 1], Text().join(rows[most - 1 :])]
