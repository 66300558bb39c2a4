"""One group's tools and agents, and the tools that it lacks."""

from tracelens.query import quoted
from tracelens.render.document import Cell, Document, Heading, Paragraph, Runs, Span, aside
from tracelens.render.figures import amount, money, percent
from tracelens.render.scorecard.cells import NOTHING, count, runs_of, short, table, task_term
from tracelens.reports.scorecard import Group
from tracelens.reports.scorecard.records import CALL_FLAGS, Activity
from tracelens.reports.scorecard.tasks import Candidate
from tracelens.text.clean import plural


def tools(group: Group) -> Document:
    def share(tool: Activity, kind: str) -> Span:
        if not tool.flagged[kind]:
            return Span("0%", "muted")
        return Span(percent(tool.flagged[kind] / tool.calls), link=_flagged(tool, kind))

    def row(tool: Activity) -> list[Cell]:
        return [
            short(tool.name),
            tool.tier or NOTHING,
            count(tool.calls, runs_of(group, f"tool:{quoted(tool.name)}")),
            share(tool, "empty"),
            share(tool, "error"),
        ]

    rows = table(["tool", "tier", ">calls", ">empty", ">error"], group.tools, row)
    return [Heading("Tools"), *rows] if rows else []


def agents(group: Group) -> Document:
    def row(agent: Activity) -> list[Cell]:
        runs = runs_of(group, f"agent:{quoted(agent.name)}")
        return [
            short(agent.name),
            count(agent.runs, runs),
            count(agent.calls, runs),
            NOTHING if agent.tokens is None else Span(amount(agent.tokens), link=runs),
            *(
                NOTHING
                if kind == "fallback" and "fallback_rate" not in group.figures
                else count(agent.flagged[kind], _flagged(agent, kind))
                for kind in CALL_FLAGS
            ),
        ]

    columns = ["agent", ">runs", ">calls", ">tokens", *(f">{kind}" for kind in CALL_FLAGS)]
    rows = table(columns, group.agents, row)
    totals = aside("Totals over all runs. Each flag's column counts calls.")
    return [Heading("Agents"), *rows, totals] if rows else []


def shopping_list(group: Group) -> Document:
    def row(one: Candidate) -> list[Cell]:
        task = task_term(one.task)
        fell_back = runs_of(group, task, "flag:fallback")
        failed = count(one.fell_back_and_failed, runs_of(group, task, "flag:fallback is:fail"))
        return [
            Span(short(one.task), link=runs_of(group, task)),
            Span(f"{one.fell_back:,} of {one.runs:,}", link=fell_back),
            failed if group.tries else NOTHING,
            NOTHING if one.tokens is None else Span(amount(one.tokens), link=fell_back),
            NOTHING if one.cost is None else Span(money(one.cost), link=fell_back),
        ]

    if not group.shopping_list:
        return []
    document: Document = [
        Heading("Shopping list"),
        Paragraph("These tasks fall back, so each is a candidate for a tool of its own."),
        *table(["task", ">fell back", ">and failed", ">tokens", ">cost"], group.shopping_list, row),
    ]
    if needless := group.needless_fallbacks:
        link = Runs(digests=needless, title="needless fallbacks")
        runs = Span(plural(len(needless), "run"), link=link)
        document.append(Paragraph([runs, " fell back although a domain tool was expected."]))
    return document


def _flagged(activity: Activity, kind: str) -> Runs:
    return Runs(digests=activity.digests.get(kind, []), title=f"{activity.name}: {kind}")
