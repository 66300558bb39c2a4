"""The scorecard as a document."""

from tracelens.render.document import Document, Heading, Paragraph
from tracelens.render.scorecard import calls, overview, rates, tasks
from tracelens.render.scorecard.cells import note, short
from tracelens.reports.scorecard import Group, Scorecard

__all__ = ["scorecard_document"]

_MOST_IN_FULL = 3


def scorecard_document(report: Scorecard) -> Document:
    if not report.groups:
        advice = "No run matches the filter. Widen it." if report.filter else "There are no runs."
        return [Heading("Scorecard", 1), Paragraph(advice)]
    document = overview.groups(report) if len(report.groups) > 1 else []
    for group in _shown_in_full(report):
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
    if len(report.groups) > _MOST_IN_FULL:
        which = "latest" if report.by == "experiment" else "largest"
        document.append(note(f"The {which} {_MOST_IN_FULL} are shown in full. Filter for another."))
    return document + overview.timeline(report)


def _shown_in_full(report: Scorecard) -> list[Group]:
    if report.by == "experiment":
        return report.groups[-_MOST_IN_FULL:]
    return sorted(report.groups, key=lambda group: -group.runs)[:_MOST_IN_FULL]


def _title(report: Scorecard, group: Group) -> str:
    return group.name if report.by == "experiment" else f"{report.by}: {group.name}"
