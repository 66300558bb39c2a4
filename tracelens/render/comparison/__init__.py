"""Comparisons as a document."""

from collections.abc import Sequence

from tracelens.render.comparison import changes, verdict
from tracelens.render.comparison.figures import figures, guardrails
from tracelens.render.comparison.verdict import gate_reason
from tracelens.render.document import Document, Heading, Paragraph
from tracelens.render.scorecard.cells import short
from tracelens.reports.comparison import Comparison

__all__ = ["comparison_document", "gate_reason"]


def comparison_document(comparisons: Sequence[Comparison]) -> Document:
    if not comparisons:
        return [Paragraph("There is nothing to compare. Open two experiments that share tasks.")]
    document = verdict.variants(comparisons) if len(comparisons) > 1 else []
    for one in comparisons:
        document += [
            Heading(f"{short(one.new.name)} against {short(one.base.name)}", 1),
            *verdict.headline(one),
            *guardrails(one),
            *changes.setup(one),
            *changes.worsened(one),
            *figures(one),
            *changes.improved(one),
            *changes.left_out(one),
        ]
    return document
