"""The answer to "should I keep this change?"."""

from collections.abc import Sequence

from tracelens.render.comparison.figures import clear_changes, points
from tracelens.render.document import (
    Bar,
    Cell,
    Document,
    Heading,
    Paragraph,
    Span,
    Table,
    Tone,
    aside,
)
from tracelens.render.figures import percent
from tracelens.render.scorecard.cells import NOTHING, runs_of, short, table
from tracelens.reports.comparison import Comparison
from tracelens.stats.estimate import Estimate
from tracelens.stats.paired import FEWEST_TO_TELL
from tracelens.text.clean import plural

_VERDICTS: dict[str, tuple[str, Tone]] = {
    "better": ("▲ Better", "good"),
    "worse": ("▼ Worse", "bad"),
    "unclear": ("~ Unclear", "warn"),
}
_GATES: dict[str | None, Span] = {
    "keep": Span("✓ Keep", "good"),
    "revert": Span("✗ Revert", "bad"),
    None: Span("! Undecided", "warn"),
}


def gate_reason(comparison: Comparison) -> str:
    if comparison.gate_error:
        return comparison.gate_error
    faults = ["the pass rate fell significantly"] if comparison.verdict == "worse" else []
    if broken := comparison.broken_guardrails:
        faults.append(f"{plural(len(broken), 'guardrail')} broke ({', '.join(broken)})")
    if faults:
        return " and ".join(faults)
    said = ["every guardrail held"] if comparison.guardrails else []
    if comparison.graded_tasks >= FEWEST_TO_TELL:
        said.insert(0, "no significant drop")
    elif comparison.graded_tasks:
        said.insert(0, "too few tasks to show a drop")
    regressed = sum(change.beyond_noise for change in comparison.worsened)
    but = f", though {plural(regressed, 'task')} regressed" if regressed else ""
    return ", and ".join(said) + but


def headline(comparison: Comparison) -> Document:
    document = _difference(comparison)
    document.append(Paragraph([_GATES[comparison.gate], f": {gate_reason(comparison)}."]))
    if moved := clear_changes(comparison):
        document.append(Paragraph(moved))
    return document + [Paragraph([Span("! ", "warn"), text]) for text in comparison.warnings]


def variants(comparisons: Sequence[Comparison]) -> Document:
    scale = _scale([one.difference for one in comparisons if one.difference])

    def row(one: Comparison) -> list[Cell]:
        name = Span(short(one.new.name), link=runs_of(one.new))
        if not one.difference:
            return [name, NOTHING, "", NOTHING, "No grades", _GATES[one.gate]]
        word, tone = _VERDICTS[one.verdict]
        if one.verdict == "unclear" and (change := round(one.difference.value, 9)):
            word += ", higher" if change > 0 else ", lower"
        return [
            name,
            points(one.difference.value),
            _bar(one.difference, tone, scale),
            Span(_bounds(one.difference), "muted"),
            Span(word, tone),
            _GATES[one.gate],
        ]

    columns = ["variant", ">points", "", "95% interval", "pass rate", "gate"]
    document: Document = []
    for base in dict.fromkeys(one.base.name for one in comparisons):
        own = [one for one in comparisons if one.base.name == base]
        document += [Heading(f"Variants of {short(base)}", 1), *table(columns, own, row, len(own))]
    return [*document, aside("Each is tested on its own: among many, one may stand out by chance.")]


def _difference(comparison: Comparison) -> Document:
    difference, rates, p = comparison.difference, comparison.rates, comparison.p
    if difference is None or rates is None or p is None:
        shared = plural(comparison.tasks, "shared task")
        return [Paragraph(f"No outcomes to compare on {shared}. The other figures are below.")]
    word, tone = _VERDICTS[comparison.verdict]
    sentence: list[str | Span] = [
        Span(word, tone),
        ": the pass rate went from ",
        Span(percent(rates[0]), "strong", runs_of(comparison.base, "is:pass")),
        " to ",
        Span(percent(rates[1]), "strong", runs_of(comparison.new, "is:pass")),
        f" on {plural(comparison.graded_tasks, 'shared task')}.",
    ]
    row: list[Cell] = [
        f"{points(difference.value)} points",
        _bar(difference, tone, _scale([difference])),
        _bounds(difference),
        "<0.001" if p < 0.001 else f"{p:.3f}",
        f"{len(comparison.improved):,}",
        f"{len(comparison.worsened):,}",
    ]
    columns = ["difference", "", "95% interval", ">p", ">tasks up", ">down"]
    return [Paragraph(sentence), Table(columns, [row]), *_doubts(comparison)]


def _doubts(comparison: Comparison) -> Document:
    moved = len(comparison.improved) + len(comparison.worsened)
    said = []
    if 0 < moved < FEWEST_TO_TELL:
        said.append(f"Only {plural(moved, 'task')} moved; a verdict needs {FEWEST_TO_TELL}.")
    if needed := comparison.tasks_needed:
        said.append(f"Confirming a difference of this size would take about {needed:,} tasks.")
    if len({t.graded for side in (comparison.base, comparison.new) for t in side.grid}) > 1:
        said.append("Here every task weighs the same; in the figures below, every run does.")
    return [aside(" ".join(said))] if said else []


def _bounds(difference: Estimate) -> str:
    if difference.low is None or difference.high is None:
        return NOTHING.text
    return f"{points(difference.low)} to {points(difference.high)}"


def _scale(differences: list[Estimate]) -> tuple[float, float]:
    ends = [abs(end or 0) for one in differences for end in (one.value, one.low, one.high)]
    reach = max([0.1, *ends])
    return -reach, reach


def _bar(difference: Estimate, tone: Tone, scale: tuple[float, float]) -> Bar:
    return Bar(difference.value, difference.low, difference.high, tone, scale)
