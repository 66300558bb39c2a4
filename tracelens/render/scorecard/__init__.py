"""The scorecard as a document."""

from tracelens.render.document import Document, Heading, Paragraph, aside
from tracelens.render.scorecard import calls, overview, rates, tasks
from tracelens.render.scorecard.cells import short
from tracelens.reports.scorecard import Group, Scorecard

__all__ = ["scorecard_document"]

_MOST_IN_FULL = 3


def scorecard_document(report: Scorecard) -> Document:
    if not report.groups:
        advice = "No run matches the filter. Widen it." if report.filter else "There are no runs."
        return [Heading("Scorecard", 1), Paragraph(advice)]
    in_full = _shown_in_full(report)
    document: Document = []
    if len(report.groups) > 1:
        document += [*overview.groups(report), *overview.timeline(report)]
    if len(in_full) < len(report.groups):
        document.append(aside(f"Only {len(in_full)} groups follow in full. Filter for another."))
    for group in in_full:
        document += [
            Heading(short(_title(report, group)), 1),
            *rates.headline(group, report.cluster),
            *rates.outcomes(group),
            *rates.criteria(group),
            *tasks.tries(group),
            *tasks.grid(group),
            *rates.conduct(group),
            *rates.spend(group),
            *calls.tools(group),
            *calls.agents(group),
            *calls.shopping_list(group),
        ]
    return document if len(report.groups) > 1 else document + overview.timeline(report)


def _shown_in_full(report: Scorecard) -> list[Group]:
    """The latest experiment, and then the largest groups."""
    latest = report.groups[-1] if report.by == "experiment" else None
    ranked = sorted(report.groups, key=lambda group: (group is latest, group.runs))
    chosen = {group.filter for group in ranked[-_MOST_IN_FULL:]}
    return [group for group in report.groups if group.filter in chosen]


def _title(report: Scorecard, group: Group) -> str:
    return group.name if report.by == "experiment" else f"{report.by}: {group.name}"
