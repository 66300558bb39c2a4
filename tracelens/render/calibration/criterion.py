"""One criterion's part of the judge report."""

from collections.abc import Iterator, Sequence

from tracelens.render.calibration.grader import grader_section
from tracelens.render.calibration.parts import (
    MARKS,
    Links,
    capped,
    coefficient,
    listed,
    share,
)
from tracelens.render.document import Cell, Document, Heading, Paragraph, Span, Table, aside
from tracelens.render.figures import ABSENT
from tracelens.reports.calibration import Calibration
from tracelens.reports.calibration.cases import Case
from tracelens.reports.calibration.report import CriterionReport, GraderReport
from tracelens.reports.calibration.versions import Change
from tracelens.text.clean import one_line, plural

_MOST_NAMED = 10
_CHANGES = {
    "better": Span("✓ better", "good"),
    "worse": Span("✗ worse", "bad"),
    "unclear": Span("? could be noise", "warn"),
}


def criterion_section(criterion: CriterionReport, report: Calibration) -> Document:
    links = Links(criterion.name)
    scored = [grader for grader in criterion.graders if not grader.withheld]
    versions = [grader for grader in scored if grader.grader.is_version]
    # Only graders that are scored on the same split can stand side by side.
    together = [grader for grader in scored if grader.split == report.split]
    document: Document = [Heading(criterion.name, 1), *_labels(criterion, report, links)]
    if len(together) > max(1, len(versions) if report.split else 0):
        document += [Heading("Graders side by side"), _side_by_side(together, links)]
    if versions:
        document += _versions(versions, criterion.test_looks, links)
    for grader in reversed(versions):
        document += grader_section(grader)
    for grader in criterion.graders:
        if grader.withheld or not grader.grader.is_version:
            document += grader_section(grader)
    return [*document, *_flags(criterion, links), *_reviewers(criterion)]


def _labels(criterion: CriterionReport, report: Calibration, links: Links) -> Document:
    labels, count = criterion.headline, len(criterion.headline.verdicts)
    verdicts = links.counts(
        [
            (labels.having("fail"), "fail"),
            (labels.having("pass"), "pass"),
            (labels.having("unknown"), "unsure (left out)"),
            (labels.having(None), "tied (left out)"),
        ]
    )
    counted = f"Counting all {plural(count, 'labelled run')}"
    if labels.basis == "sample":
        counted = f"Counting the first {count:,} of {plural(criterion.sampled, 'sampled run')}"
    document: Document = [Paragraph([counted, ": " if verdicts else "", *verdicts, "."])]
    imported = set() if report.random else set(labels.imported)
    if marks := links.counts(
        [
            ([case for case in labels.not_blind if case not in imported], "not blind"),
            (labels.changed, "changed after reading a grader's reason"),
            (labels.imported if imported else [], "imported (sampling unknown)"),
        ]
    ):
        document.append(Paragraph(["Of these: ", *marks, "."]))
    if others := [case for case in criterion.overall.verdicts if case not in labels.verdicts]:
        picked = links.to(others, "hand-picked", plural(len(others), "other labelled run"))
        document.append(Paragraph(["Hand-picked, and not counted: ", picked, "."]))
    if report.random and labels.pass_rate:
        rate = links.to(labels.having("pass", "fail"), "the sample", share(labels.pass_rate))
        document.append(Paragraph(["Pass rate from the labels alone: ", rate, "."]))
    return document


def _side_by_side(graders: Sequence[GraderReport], links: Links) -> Table:
    def row(report: GraderReport) -> list[Cell]:
        (mark, tone), score = MARKS[report.standing], report.headline
        runs = score.runs(("pass", "fail"), ("pass", "fail"))
        kappa = score.table.kappa
        return [
            [Span(mark, tone), f" {report.grader.name}"],
            links.to(runs, f"scored for {report.grader.name}", f"{len(runs):,}"),
            *links.rates(score),
            f"{kappa.value:z.2f}" if kappa else ABSENT,
        ]

    columns = ["Grader", ">Runs", "Caught (TPR)", "Passed (TNR)", ">Kappa"]
    return Table(columns, [row(grader) for grader in graders])


def _versions(versions: Sequence[GraderReport], test_looks: int, links: Links) -> Document:
    split = versions[0].split
    document: Document = [Heading(f"Judge versions on {split}"), _side_by_side(versions, links)]
    changes = [(v.grader.name, v.change) for v in versions if v.change and v.change.shared]
    if changes:
        columns = ["Against the one before", ">Runs", ">Fixed", ">Broke", ">p", "Exact McNemar"]
        document.append(Table(columns, [_change(name, change, links) for name, change in changes]))
        document += _runs_changed(*changes[-1], links)
    looked = f"Seen on test so far: {plural(test_looks, 'version')}."
    if split == "test":
        advice = "The more versions look, the more the best of them flatters."
        return [*document, Paragraph(Span(f"! {looked} {advice}", "warn"))]
    advice = "Keep the test split (--split test) for the end."
    return [*document, aside(f"{advice} {looked}" if test_looks else advice)]


def _change(name: str, change: Change, links: Links) -> list[Cell]:
    def count(cases: Sequence[Case], what: str, links: Links) -> Span:
        return links.to(cases, f"{what} {name}", f"{len(cases):,}")

    return [
        name,
        count(change.shared, f"judged by {change.previous} and", links),
        count(change.fixed, "fixed by", links),
        count(change.broke, "broken by", Links(links.criterion, "disagreements")),
        f"{change.p:.3f}" if change.p >= 0.001 else "<0.001",
        _CHANGES[change.verdict],
    ]


def _runs_changed(name: str, change: Change, links: Links) -> Iterator[Paragraph]:
    for verb, cases in (("fixed", change.fixed), ("broke", change.broke)):
        if cases:
            named = (links.to([case], f"{name} {verb}", case.id) for case in cases[:_MOST_NAMED])
            rest = f" and {len(cases) - _MOST_NAMED:,} more" if len(cases) > _MOST_NAMED else ""
            yield Paragraph([f"{name} {verb} ", *listed(named), f"{rest}."])
    if change.basis == "all":
        yield aside("Runs picked for one version's errors favour the next, and p cannot know that.")


def _flags(criterion: CriterionReport, links: Links) -> Document:
    rows: list[list[Cell]] = []
    for kind, score in criterion.flags.items():
        flagged, name = score.runs(("fail", "pass"), ("fail",)), kind or "any flag"
        count = links.to(flagged, f"labelled, with {name}", f"{len(flagged):,}")
        rows.append([name, count, *links.rates(score)])
    if not rows:
        return []
    basis = "" if criterion.headline.verdicts else " (all labels, not a random sample)"
    return [
        Heading(f"Flags as predictors of failure{basis}"),
        Table(["Flag", ">Flagged", "Failures flagged", "Good runs unflagged"], rows),
    ]


def _reviewers(criterion: CriterionReport) -> Document:
    if not (reviewers := criterion.reviewers):
        return []
    measure = f"kappa {coefficient(reviewers.kappa)}"
    if len(reviewers.names) > 2:
        alpha = "undefined" if reviewers.alpha is None else f"{reviewers.alpha:z.2f}"
        measure = f"Krippendorff's alpha {alpha}"
    runs = plural(len(reviewers.shared), "run")
    shared = Links(criterion.name).to(reviewers.shared, "labelled more than once", runs)
    agree = f"{', '.join(reviewers.names)} agree on {share(reviewers.unanimous)} of the "
    document: Document = [
        Heading("Reviewers"),
        Paragraph([agree, shared, f" that they share; {measure}."]),
    ]
    if not reviewers.conflicts:
        return document
    links = Links(criterion.name, "conflicts")
    count = plural(len(reviewers.conflicts), "conflict")
    queue = links.to(reviewers.conflicts, "conflicts", count, "strong")
    rows: list[list[Cell]] = [
        [links.to([case], "conflict", case.id), *_sides(case, criterion.name)]
        for case in reviewers.conflicts
    ]
    document.append(
        Paragraph([queue, " to settle. Until then a majority counts, and a tie does not."])
    )
    return document + capped(["Run", "Fail", "Pass"], rows, queue.link)


def _sides(case: Case, criterion: str) -> list[str]:
    return [
        "; ".join(
            f"{label.reviewer}: {one_line(label.note, 80)}" if label.note else label.reviewer
            for label in case.labels_on(criterion)
            if label.verdict == verdict
        )
        for verdict in ("fail", "pass")
    ]
