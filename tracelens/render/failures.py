"""The failure modes as a document."""

from collections.abc import Sequence

from tracelens.model import Summary
from tracelens.render.document import (
    Bar,
    Cell,
    Document,
    Heading,
    Item,
    Paragraph,
    Span,
    Table,
    aside,
)
from tracelens.reports.failures import Failures
from tracelens.text.clean import plural

_MOST_EXPERIMENTS = 3
_MOST_NOTES = 200


def failures_document(report: Failures) -> Document:
    """Its links are `Item("mode", name)` and `Item("run", summary)`."""
    document: Document = [Heading("Failure modes", 1)]
    if report.modes:
        caveat = "The counts describe the runs that were read, not all runs."
        read = plural(report.reviewed.total(), "reviewed run")
        document += [
            Paragraph([f"{plural(len(report.modes), 'mode')} in {read}. ", Span(caveat, "muted")]),
            _ranking(report),
        ]
    elif report.unsorted:
        document.append(Paragraph("No modes yet. Group the notes below: tag each with a mode."))
    else:
        advice = "No notes yet. Read some runs, note what went wrong, then group the notes here."
        document.append(Paragraph(advice))
    if report.unsorted:
        document += [Heading(f"Notes with no mode ({len(report.unsorted)})")]
        document += _notes(report.unsorted)
    for mode in report.modes:
        document.append(Heading(f"{mode.name} ({len(mode.runs)})"))
        if mode.question is not None:
            document.append(aside(f"A criterion: {mode.question}"))
        document += _notes(mode.runs)
    return document


def _ranking(report: Failures) -> Table:
    experiments = list(report.reviewed)
    in_columns = experiments if 1 < len(experiments) <= _MOST_EXPERIMENTS else []
    in_words = len(experiments) > _MOST_EXPERIMENTS
    rows: list[list[Cell]] = []
    for mode in report.modes:
        counts = mode.by_experiment
        rows.append(
            [
                Span(mode.name, "strong", Item("mode", mode.name)),
                str(len(mode.runs)),
                Bar(len(mode.runs), 0, len(mode.runs), "bad", scale=(0, len(report.modes[0].runs))),
                *(f"{counts[name]} of {report.reviewed[name]}" for name in in_columns),
                *[", ".join(f"{name} {n}" for name, n in counts.most_common())] * in_words,
            ]
        )
    headings = [f">{name}" for name in in_columns] + ["experiments"] * in_words
    return Table(["mode", ">runs", "", *headings], rows)


def _notes(runs: Sequence[Summary]) -> Document:
    rows: list[list[Cell]] = []
    for run in runs[:_MOST_NOTES]:
        notes = [label for label in run.labels if label.note]
        words = [
            span
            for label in notes
            for span in (Span(label.note), Span(f" – {label.reviewer}  ", "muted"))
        ]
        rows.append([Span(run.id, "accent", Item("run", run)), words or Span("no note", "muted")])
    rest = len(runs) - len(rows)
    return [Table(["", ""], rows), *[aside(f"… and {rest} more.")] * bool(rest)]
