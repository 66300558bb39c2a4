"""Figures, links and phrases that the sections of the judge report share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tracelens.render.document import Cell, Document, Link, Paragraph, Runs, Span, Table, Tone
from tracelens.render.figures import ABSENT, percent
from tracelens.reports.calibration.cases import Case
from tracelens.reports.calibration.scoring import Score
from tracelens.reports.calibration.sufficiency import Standing
from tracelens.stats.estimate import Estimate

MARKS: dict[Standing, tuple[str, Tone]] = {
    "good_enough": ("✓", "good"),
    "not_good_enough": ("✗", "bad"),
    "too_few_labels": ("?", "warn"),
}

_MOST_ROWS = 12


@dataclass(frozen=True)
class Links:
    """Makes text that opens runs on one criterion."""

    criterion: str
    purpose: Literal["review", "disagreements", "conflicts"] = "review"

    def to(self, cases: Iterable[Case], title: str, text: str, tone: Tone = "plain") -> Span:
        digests = [case.digest for case in cases if case.digest]
        link = Runs(digests=digests, title=title, criterion=self.criterion, purpose=self.purpose)
        return Span(text, tone, link if digests else None)

    def rates(self, score: Score) -> list[Span]:
        """TPR and TNR, each opening the runs that it is a share of."""
        failed, passed = (score.runs((human,), ("pass", "fail")) for human in ("fail", "pass"))
        return [
            self.to(failed, "labelled fail", share(score.table.tpr)),
            self.to(passed, "labelled pass", share(score.table.tnr)),
        ]

    def counts(self, groups: Iterable[tuple[Sequence[Case], str]]) -> list[str | Span]:
        """Such as `2 unsure, 1 tied`, leaving out what there is none of."""
        return listed(
            self.to(cases, what, f"{len(cases):,} {what}") for cases, what in groups if cases
        )


def share(estimate: Estimate | None) -> str:
    if not estimate:
        return ABSENT
    low, high = percent(estimate.low).removesuffix("%"), percent(estimate.high)
    return f"{percent(estimate.value)} ({low}–{high})"


def coefficient(estimate: Estimate | None) -> str:
    if not estimate:
        return "undefined"
    return f"{estimate.value:z.2f} ({estimate.low:z.2f} to {estimate.high:z.2f})"


def listed(parts: Iterable[str | Span]) -> list[str | Span]:
    return [piece for part in parts for piece in (", ", part)][1:]


def capped(
    columns: Sequence[str], rows: Sequence[Sequence[Cell]], every: Link | None = None
) -> Document:
    """The first rows. The line that counts the rest leads to `every` one."""
    table: Document = [Table(columns, rows[:_MOST_ROWS])]
    more = len(rows) - _MOST_ROWS
    return [*table, Paragraph(Span(f"… and {more:,} more.", "muted", every))] if more > 0 else table
