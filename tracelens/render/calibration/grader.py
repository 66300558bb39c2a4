"""One grader's part of the judge report."""

from tracelens.model import Verdict
from tracelens.render.calibration.parts import Links, capped, coefficient, share
from tracelens.render.document import Cell, Document, Heading, Paragraph, Span, Table, aside, bar
from tracelens.render.figures import percent
from tracelens.reports.calibration.cases import Case, Grader
from tracelens.reports.calibration.pass_rates import PassRate
from tracelens.reports.calibration.report import GraderReport
from tracelens.reports.calibration.scoring import Score
from tracelens.text.clean import one_line, plural

_LONGEST_REASON = 140
_METHODS = {
    "post_stratified": "stratified",
    "labels_alone": "labels alone",
    "carried_over": "carried over",
}


def grader_section(report: GraderReport) -> Document:
    grader, score, overall = report.grader, report.headline, report.overall
    links = Links(grader.criterion)
    heading = Heading(f"{grader.name}, on {report.split}" if grader.is_version else grader.name)
    if report.withheld:
        return [heading, Paragraph("Not scored on train, where its examples come from.")]
    document: Document = [heading]
    if score.table.n:
        document += [_matrix(score, grader, links), _agreement(score, links)]
    else:
        document.append(Paragraph("It has passed or failed none of the runs that count."))
    document += _left_out(score, links)
    if overall.table.n > score.table.n:
        caught, passed = links.rates(overall)
        start = (
            f"Over all {plural(overall.table.n, 'label')}, not a random sample: failures caught "
        )
        end = f", kappa {coefficient(overall.table.kappa)}."
        document.append(Paragraph([start, caught, ", good runs passed ", passed, end]))
    return [*document, *_advice(report), *_pass_rates(report, links), *_disagreements(report)]


def _matrix(score: Score, grader: Grader, links: Links) -> Table:
    def cell(human: Verdict, said: Verdict) -> Span:
        runs, title = score.runs((human,), (said,)), f"labelled {human}, {grader.name} {said}"
        if human == said or not runs:
            return links.to(runs, title, f"{len(runs):,}")
        return Links(grader.criterion, "disagreements").to(runs, title, f"✗ {len(runs):,}", "bad")

    caught, passed = links.rates(score)
    return Table(
        ["Label", ">Graded fail", ">Graded pass", "", ""],
        [
            ["fail", cell("fail", "fail"), cell("fail", "pass"), "failures caught (TPR)", caught],
            ["pass", cell("pass", "fail"), cell("pass", "pass"), "good runs passed (TNR)", passed],
        ],
    )


def _agreement(score: Score, links: Links) -> Paragraph:
    table = score.table
    runs = score.runs(("pass", "fail"), ("pass", "fail"))
    commoner = "fail" if table.human_fail > table.human_pass else "pass"
    why = "" if table.kappa else f", since every verdict on both sides is {commoner}"
    return Paragraph(
        [
            "Agreement ",
            links.to(runs, "labelled and graded", share(table.agreement)),
            f", against {percent(table.baseline)} for always saying {commoner}. "
            f"Kappa {coefficient(table.kappa)}{why}.",
        ]
    )


def _left_out(score: Score, links: Links) -> Document:
    counts = links.counts(
        [(score.unknown, "with no clear verdict"), (score.ungraded, "not graded")]
    )
    worst = f" If no clear verdict counts as wrong, agreement is {share(score.worst_agreement)}."
    return (
        [Paragraph(["Left out: ", *counts, ".", worst if score.unknown else ""])] if counts else []
    )


def _advice(report: GraderReport) -> Document:
    table = report.headline.table
    if report.standing != "too_few_labels" or not table.n:
        return []
    if not (table.human_fail and table.human_pass):
        missing = "pass" if table.human_fail else "fail"
        return [aside(f"No run is labelled {missing} yet, so half of the picture is missing.")]
    if not report.more_labels:
        return []
    if report.more_labels > report.unlabelled:
        return [aside("If its rates so far hold, these runs are too few to settle it.")]
    more = plural(int(float(f"{report.more_labels:.2g}")), "more label")
    where = f" in {report.split}" if report.split else ""
    return [aside(f"At these rates, about {more}{where} would tell whether it is good enough.")]


def _pass_rates(report: GraderReport, links: Links) -> Document:
    whole, table = report.pass_rate, report.headline.table
    if not (whole and whole.estimate):
        return []
    rates = [whole, *report.experiments]
    columns = ["Pass rate", ">Runs", ">As graded", "Corrected", "", "Method"]
    document = capped(columns, [_pass_rate(rate, links) for rate in rates])
    if any(rate.method == "labels_alone" for rate in rates):
        document.append(
            aside(
                "Labels alone: too many runs are ungraded, or have a verdict that no label checks."
            )
        )
    if carried := [rate for rate in rates if rate.method == "carried_over"]:
        note = "assumes that the grader errs on these runs as it does on the labelled ones."
        if not table.beats_chance:
            note = "refused, because the grader has not been shown to be better than chance."
        elif not all(rate.estimate for rate in carried):
            note += " A dash: the measured errors cannot account for its verdicts there."
        document.append(aside(f"Carried over: {note}"))
    return document


def _pass_rate(rate: PassRate, links: Links) -> list[Cell]:
    name = "sampled runs" if rate.experiment is None else rate.experiment or "other runs"
    of_all = f" of {len(rate.runs) + rate.left_out:,}" if rate.left_out else ""
    return [
        one_line(name, 60),
        links.to(rate.runs, name, f"{len(rate.runs):,}{of_all}"),
        percent(rate.uncorrected),
        Span(share(rate.estimate), "strong"),
        bar(rate.estimate),
        _METHODS[rate.method],
    ]


def _disagreements(report: GraderReport) -> Document:
    grader, cases = report.grader, report.overall.disagreements
    if not cases:
        return []
    links = Links(grader.criterion, "disagreements")
    title = f"disagreements with {grader.name}"
    queue = links.to(cases, title, plural(len(cases), "disagreement"), "strong")
    among = " among all labels" if len(cases) > len(report.headline.disagreements) else ""
    words = [
        (one_line(case.reason(grader), _LONGEST_REASON), _notes(case, grader)) for case in cases
    ]
    if not any(reason or note for reason, note in words):
        return [Paragraph([queue, f"{among}."])]
    rows = [
        [
            links.to([case], title, case.id),
            _said(case, grader, reason),
            _labelled(case, grader, note),
        ]
        for case, (reason, note) in zip(cases, words, strict=True)
    ]
    return [
        Paragraph([queue, f"{among}:"]),
        *capped(["Run", "Grader's reason", "Reviewer's note"], rows, queue.link),
    ]


def _said(case: Case, grader: Grader, reason: str) -> Cell:
    return [Span(case.verdicts[grader], "strong"), f" {reason}"]


def _labelled(case: Case, grader: Grader, note: str) -> Cell:
    return [Span("pass" if case.verdicts[grader] == "fail" else "fail", "strong"), f" {note}"]


def _notes(case: Case, grader: Grader) -> str:
    notes = (x.note for x in case.labels if x.criterion == grader.criterion and x.note)
    return one_line("; ".join(notes), _LONGEST_REASON)
