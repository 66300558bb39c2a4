"""Several groups at a glance, and the experiments in time order."""

from datetime import UTC, datetime

from tracelens.query import quoted
from tracelens.render.document import Cell, Document, Heading, Paragraph, Runs, Span, aside, bar
from tracelens.render.scorecard.cells import (
    NOTHING,
    count,
    figure_cell,
    interval,
    runs_of,
    short,
    table,
)
from tracelens.reports.scorecard import Group, Scorecard
from tracelens.reports.scorecard.experiments import Experiment
from tracelens.text.clean import plural

_MOST_GROUPS = 50
_LAST_SECOND = datetime(9999, 12, 31, tzinfo=UTC).timestamp()
_TABLES = (
    {
        "accuracy": "accuracy",
        "hallucination_rate": "wrong",
        "abstention_rate": "abstained",
        "correct_tool_rate": "correct tools",
        "fallback_rate": "fell back",
    },
    {
        "flag_rate": "flagged",
        "calls": "calls",
        "tokens": "tokens",
        "cost": "cost",
        "seconds": "time",
    },
)


def groups(report: Scorecard) -> Document:
    runs = plural(sum(experiment.runs for experiment in report.experiments), "run")
    line = f"{runs} in {plural(len(report.groups), 'group')}"
    if report.by != "experiment" and len(report.experiments) > 1:
        line += f", pooled over {len(report.experiments):,} experiments"
    columns = [report.by, ">runs", ">tasks", ">pass", "", "95% interval"]
    document: Document = [
        Heading(f"Scorecard by {report.by}", 1),
        Paragraph(f"{line}, filtered by {report.filter}" if report.filter else f"{line}."),
        *table(columns, report.groups, _passes, _MOST_GROUPS),
    ]
    for figures in _TABLES:
        document += _figures(report, figures)
    return document


def timeline(report: Scorecard) -> Document:
    latest = report.experiments[-_MOST_GROUPS:]
    first, *others = map(_settings, latest)
    common = {key: v for key, v in first.items() if all(o.get(key) == v for o in others)}

    def row(experiment: Experiment) -> list[Cell]:
        runs = Runs(f"{report.filter} experiment:{quoted(experiment.name)}".strip())
        own = {key: value for key, value in _settings(experiment).items() if key not in common}
        return [Span(short(experiment.name), link=runs), _when(experiment.started), _spelt(own)]

    if not any(one.started is not None or _settings(one) for one in latest):
        return []
    document: Document = [
        Heading("Experiments in time order"),
        *table(["experiment", "started (UTC)", "fingerprint"], latest, row, len(latest)),
    ]
    if earlier := len(report.experiments) - len(latest):
        document.append(aside(f"And {earlier:,} earlier."))
    if common:
        document.append(Paragraph(f"{'All have' if others else 'Fingerprint:'} {_spelt(common)}."))
    return document


def _settings(experiment: Experiment) -> dict[str, str]:
    return ({"model": experiment.model} if experiment.model else {}) | experiment.fingerprint


def _spelt(settings: dict[str, str]) -> str:
    return ", ".join(f"{key} {short(value)}" for key, value in settings.items())


def _passes(group: Group) -> list[Cell]:
    rate = group.estimate("pass_rate")
    return [
        short(group.name),
        count(group.runs, runs_of(group)),
        f"{group.tasks:,}",
        figure_cell(group, group.figures.get("pass_rate")),
        bar(rate),
        interval(rate),
    ]


def _figures(report: Scorecard, headings: dict[str, str]) -> Document:
    def row(group: Group) -> list[Cell]:
        return [short(group.name), *(figure_cell(group, group.figures.get(n)) for n in headings)]

    shown = report.groups[:_MOST_GROUPS]
    if not any(name in group.figures for group in shown for name in headings):
        return []
    return table([report.by, *(f">{name}" for name in headings.values())], shown, row, len(shown))


def _when(started: float | None) -> Cell:
    if started is None or not 0 <= started < _LAST_SECOND:
        return NOTHING
    return f"{datetime.fromtimestamp(started, UTC):%Y-%m-%d %H:%M}"
