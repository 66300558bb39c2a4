"""Where to start looking when a task's pass rate has moved."""

from itertools import islice, product

from tracelens.formats import Unreadable
from tracelens.model import OUTCOME, Summary
from tracelens.model.grade import by_criterion
from tracelens.reports.alignment import aligned, difference, parting
from tracelens.reports.comparison.records import Lead, Parting
from tracelens.reports.comparison.sides import Side

_MOST_TRIALS = 20


def lead_for(task: str, base: Side, new: Side, *, worsened: bool) -> Lead:
    better, worse = (base, new) if worsened else (new, base)
    passes, failures = _trials(better, task, "pass"), _trials(worse, task, "fail")
    # A way of failing that both sides have does not explain the change.
    familiar = {sign for run in _trials(better, task, "fail") for sign in _signs(run)}
    good, bad = max(
        product(passes, failures),
        key=lambda pair: (bool(_signs(pair[1]) - familiar), pair[0].trial == pair[1].trial),
    )
    met = by_criterion(good.grades)
    criteria = [name for name in _failing(bad) if met.get(name) == "pass"]
    flags = [kind for kind in bad.flags if kind not in good.flags]
    before, after = (good, bad) if worsened else (bad, good)
    try:
        rows = aligned(base.workspace.load(before), new.workspace.load(after))
    except Unreadable:
        return Lead(before, after, criteria, flags, None, same_calls=False)
    at = parting(rows)
    place = (
        Parting(at, how, *rows[at]) if at is not None and (how := difference(rows[at])) else None
    )
    return Lead(before, after, criteria, flags, place, same_calls=place is None)


def _trials(side: Side, task: str, outcome: str) -> list[Summary]:
    runs = (run for run in side.workspace.at(side.keys[task]) if run.outcome == outcome)
    return list(islice(runs, _MOST_TRIALS))


def _failing(run: Summary) -> dict[str, None]:
    """Without the outcome, which is known to differ."""
    failed = (grade for grade in run.grades if grade.verdict == "fail")
    return dict.fromkeys(grade.criterion for grade in failed if grade.criterion != OUTCOME)


def _signs(run: Summary) -> set[str]:
    return {*_failing(run), *(f"flag:{kind}" for kind in run.flags)}
