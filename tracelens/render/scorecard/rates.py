"""One group's rates and means."""

from tracelens.render.document import Cell, Document, Heading, Paragraph, Runs, Span, aside, bar
from tracelens.render.figures import percent
from tracelens.render.scorecard.cells import (
    NOTHING,
    count,
    figure_cell,
    interval,
    runs_of,
    short,
    spelt,
    table,
)
from tracelens.reports.scorecard import ClusterBy, Figure, Group, measures
from tracelens.reports.scorecard.tasks import Spend
from tracelens.text.clean import plural

_FEW_CLUSTERS = 10


def headline(group: Group, cluster: ClusterBy) -> Document:
    size: list[str | Span] = [
        Span(plural(group.runs, "run"), link=runs_of(group)),
        f" of {plural(group.tasks, 'task')}",
    ]
    if not (rate := group.estimate("pass_rate")):
        return [Paragraph([*size, ", with no outcome."]), Paragraph(_without_grades(group))]
    passed = Span(f"{percent(rate.value)} passed", "strong", runs_of(group, "is:pass"))
    bounds = "" if rate.low is None else f" (95% interval {interval(rate).text})"
    return [
        Paragraph([passed, f"{bounds}, in ", *size, "."]),
        Paragraph(_counts(group)),
        aside(" ".join(_how_counted(group, cluster))),
    ]


def outcomes(group: Group) -> Document:
    return _rates(group, "Outcomes", group.on("outcome"))


def criteria(group: Group) -> Document:
    worst_first = sorted(group.on("criteria"), key=lambda figure: figure.value)
    return _rates(group, "Criteria and checks", worst_first, "pass")


def conduct(group: Group) -> Document:
    raised = [figure for figure in group.on("flags") if figure.value]
    document = _rates(group, "Tool use and flags", group.on("conduct") + raised)
    if unraised := [figure.measure.title for figure in group.on("flags") if not figure.value]:
        document.append(aside(f"Flags that no run has: {', '.join(unraised)}."))
    if group.setbacks:
        setbacks = plural(group.setbacks, "empty or failed call")
        line: list[str | Span] = [
            f"The agent made up for {group.recoveries:,} of ",
            Span(setbacks, link=runs_of(group, "is:recovered,unrecovered")),
            ". A run has recovered if it made up for all of its own.",
        ]
        document.append(Paragraph(line))
    return document


def spend(group: Group) -> Document:
    def row(figure: Figure) -> list[Cell]:
        measure = figure.measure
        tail = runs_of(group, measure.at_least(figure.p95 or 0))
        return [
            short(measure.title),
            figure_cell(group, figure),
            interval(figure.estimate, measure.unit),
            Span(spelt(figure.p95, measure.unit), link=tail),
            f"{figure.runs:,}",
        ]

    columns = ["", ">mean", "95% interval", ">p95", ">runs"]
    document: Document = [Heading("Spend per run"), *table(columns, group.on("spend"), row)]
    if absent := [m.title.lower() for m in measures.SPEND if m.name not in group.figures]:
        document.append(aside(f"Not recorded: {', '.join(absent)}."))
    document += _overheads(group)
    if metrics := group.on("metrics"):
        document += [Heading("Metrics"), *table(columns, metrics, row)]
    return document


def _without_grades(group: Group) -> list[str | Span]:
    advice = "For a pass rate, label a blind sample (`tracelens label`) or add a grade file."
    flagged = group.figures[measures.FLAGGED.name]
    if not flagged.value:
        return [advice]
    runs = plural(round(flagged.value * flagged.runs), "flagged run")
    return ["Start with the ", Span(runs, link=runs_of(group, "is:flagged")), f". {advice}"]


def _counts(group: Group) -> list[str | Span]:
    def part(number: int, words: str, terms: str) -> list[str | Span]:
        return [Span(f"{number:,} {words}", link=runs_of(group, terms)), ", "] if number else []

    parts = part(group.passed, "right", "is:pass")
    if "abstention_rate" in group.figures:
        parts += part(group.wrong, "confidently wrong", "is:wrong")
        parts += part(group.abstained, "failed by abstaining", "is:fail is:abstained -is:crashed")
    else:
        parts += part(group.wrong, "wrong", "is:wrong")
    crashes = group.failed - group.wrong - group.abstained
    parts += part(crashes, "failed in a crash", "is:fail is:crashed")
    parts += part(group.ungraded, "ungraded", "is:ungraded")
    return [*parts[:-1], "."]


def _how_counted(group: Group, cluster: ClusterBy) -> list[str]:
    if group.clusters == 1:
        said = [f"One {cluster} gives no interval."]
    elif cluster == "task":
        said = ["Intervals are clustered by task."]
    else:
        said = [f"Intervals are clustered by world ({group.clusters:,}), or by task without one."]
        if group.clusters < _FEW_CLUSTERS:
            said.append("With so few, cluster by task and read the result as for these worlds.")
    if group.ungraded:
        said.append("Ungraded runs count as neither pass nor fail.")
    if group.crashed:
        said.append("A crashed run keeps the outcome that its harness recorded.")
    if group.copies:
        said.append(f"Exact copies of other runs ({group.copies:,}) count as further trials.")
    return said


def _rates(group: Group, title: str, figures: list[Figure], heading: str = "") -> Document:
    def row(figure: Figure) -> list[Cell]:
        return [
            short(figure.measure.title),
            figure_cell(group, figure),
            bar(figure.estimate),
            interval(figure.estimate, figure.measure.unit),
            f"{figure.runs:,}",
        ]

    figures = [one for one in figures if one.value or one.measure is not measures.CRASHED]
    columns = ["", f">{heading}", "", "95% interval", ">of runs"]
    return [Heading(title), *table(columns, figures, row)] if figures else []


def _overheads(group: Group) -> Document:
    def row(side: tuple[str, Runs, Spend]) -> list[Cell]:
        title, runs, means = side
        return [
            title,
            count(means.runs, runs),
            *(
                NOTHING
                if (mean := getattr(means, measure.name)) is None
                else Span(spelt(mean, measure.unit), link=runs)
                for measure in measures.SPEND
            ),
        ]

    sides = [
        (f"{word} {kind}", runs_of(group, f"{sign}flag:{kind}"), means)
        for kind, both in group.overheads.items()
        for word, sign, means in zip(("With", "Without"), ("", "-"), both, strict=True)
    ]
    if not any(measure.name in group.figures for measure in measures.SPEND):
        return []
    return table(["", ">runs", ">tokens", ">cost", ">time"], sides, row)
