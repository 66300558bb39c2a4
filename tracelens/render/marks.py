"""The symbol and tone of each verdict, status and flag. No colour stands alone."""

import re
from collections.abc import Iterable

from rich.text import Text

from tracelens import flags
from tracelens.model import Facts, Grade, Label, Summary
from tracelens.model.label import consensus, in_conflict
from tracelens.render.figures import amount, duration, money
from tracelens.text.clean import one_line

VERDICTS = {
    "pass": ("✓", "good"),
    "fail": ("✗", "bad"),
    "unknown": ("?", "warn"),
    None: ("·", "muted"),
}
STATUSES = {
    "empty": ("∅ EMPTY", "warn.strong"),
    "error": ("✗ ERROR", "bad.strong"),
    "missing": ("… NO RESULT", "warn.strong"),
    "ok": ("ok", "good"),
}
_OPAQUE = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}|(?=[A-Za-z]*\d+[A-Za-z])[A-Za-z\d]{20}")
_FLAG_TONES = {"error": "bad", "thrash": "secondary"}


def flag_tone(kind: str) -> str:
    return _FLAG_TONES.get(kind, "warn")


def flag_names(run: Summary) -> list[str]:
    """Those most worth a look first."""
    order = flags.kinds()
    return sorted(run.flags, key=lambda kind: order.index(kind) if kind in order else -1)


def verdict_word(verdict: str | None, *, by_person: bool = False) -> Text:
    symbol, tone = VERDICTS[verdict]
    word = "unsure" if by_person and verdict == "unknown" else verdict or "ungraded"
    return Text(f"{symbol} {word}", tone)


def label_mark(run: Summary, criterion: str) -> Text:
    """Two cells: the reviewers' verdict, and whether there is a note."""
    labels = run.labels_on(criterion)
    verdict = consensus(labels)
    letter = {"pass": "P", "fail": "F", "unknown": "U", None: "~" if run.stale else " "}[verdict]
    mark = ("!", "warn.strong") if in_conflict(labels) else (letter, VERDICTS[verdict][1])
    noted = any(label.note or label.modes for label in run.labels)
    return Text.assemble(mark, ("✎" if noted else " ", "accent"))


def grade_line(grade: Grade) -> Text:
    symbol, tone = VERDICTS[grade.verdict]
    return Text.assemble(
        (f"{symbol} {one_line(grade.criterion)}", tone), (f" · {one_line(grade.grader)}", "muted")
    )


def label_line(label: Label, who: str, *, reveal: bool = False) -> Text:
    parts = [Text(one_line(who), "strong")]
    if label.verdict:
        parts.append(verdict_word(label.verdict, by_person=True))
    parts += [Text(f"#{one_line(mode)}", "secondary") for mode in label.modes]
    if label.note:
        parts.append(Text.assemble(("✎ ", "accent"), one_line(label.note, 2000, reveal=reveal)))
    return Text(" ").join(parts)


def run_title(run: Facts) -> str:
    """The id comes last if it says nothing, where a narrow title loses it first."""
    task = "" if run.id.startswith(run.task) else f"task {run.task}"
    experiment = "" if run.id.endswith(run.experiment) else run.experiment
    parts = (task, experiment, run.id) if _OPAQUE.search(run.id) else (run.id, task, experiment)
    return dotted(one_line(part, 100) for part in parts)


def short_name(run: Summary) -> str:
    """The id. Where that is a hash or UUID, the task, or failing that the request."""
    name = run.id.removesuffix(f"-{run.experiment}") or run.id
    if _OPAQUE.search(name):
        name = run.task if run.trial is None else f"{run.task}-{run.trial}"
    if _OPAQUE.search(name) and run.opening:
        return f"“{one_line(run.opening, 50)}”"
    return one_line(name)


def run_costs(run: Facts) -> str:
    return dotted(
        (
            "" if run.tokens is None else f"{amount(run.tokens)} tok",
            "" if run.cost is None else money(run.cost),
            "" if run.seconds is None else duration(run.seconds),
        )
    )


def dotted(parts: Iterable[str]) -> str:
    return " · ".join(filter(None, parts))
