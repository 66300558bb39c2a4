"""Grading a run by the `[[check]]` tables."""

from collections.abc import Iterator, Sequence
from functools import cache

from tracelens.config import Config
from tracelens.config.checks import Check
from tracelens.flags.checks import answers, calls
from tracelens.flags.checks.fields import Fields, MissingField
from tracelens.flags.checks.ruling import Ruling, all_of
from tracelens.flags.ending import final_words
from tracelens.model import Grade, Run, Summary
from tracelens.model.plain import mentions
from tracelens.query import Context, Query

__all__ = ["declared_abstention", "run_checks"]

GRADER = "check"

_query = cache(Query)


def run_checks(run: Run, config: Config) -> list[Grade]:
    """A grade for each check that applies, then one for each criterion that they name.

    Call statuses and findings must already be set.
    """
    if not config.check:
        return []
    summary = Summary.of(run)
    fields = Fields(summary, run.expected)
    checks = _applying(config.check, run, summary)
    own = {check.name: _ruling(check, run, fields) for check in checks}
    rulings = dict(own)
    for criterion in dict.fromkeys(check.criterion for check in checks if check.criterion):
        names = [check.name for check in checks if criterion in (check.criterion, check.name)]
        rulings[criterion] = all_of(own[name].credited_to(name) for name in names)
    # A criterion's grade weighs nothing: its checks have already earned their credit.
    weights = {check.name: check.weight for check in checks}
    return [
        Grade(name, ruled.verdict, GRADER, ruled.reason, weights.get(name, 0), "check", ruled.calls)
        for name, ruled in rulings.items()
    ]


def declared_abstention(run: Run, config: Config) -> bool | None:
    """Whether the answer's closing JSON block declares an abstention; None if it does not say."""
    checks = [check for check in config.check if check.answer and check.answer.abstains]
    if not checks or not (text := final_words(run)):
        return None
    said = {
        answers.abstains(check.answer.abstains, text)
        for check in _applying(checks, run, Summary.of(run))
        if check.answer and check.answer.abstains
    } - {None}
    return any(said) if said else None


def _applying(checks: Sequence[Check], run: Run, summary: Summary) -> list[Check]:
    context = Context(mentions=lambda _, text: mentions(run, text))
    return [check for check in checks if _query(check.when).matches(summary, context)]


def _ruling(check: Check, run: Run, fields: Fields) -> Ruling:
    try:
        return all_of(_conditions(check, run, fields))
    except MissingField as missing:
        return Ruling("unknown", f"the run has no field {missing}")


def _conditions(check: Check, run: Run, fields: Fields) -> Iterator[Ruling]:
    if check.require:
        yield from calls.required(check.require, run, fields)
    if check.forbid:
        yield from calls.forbidden(check.forbid, run, fields)
    if check.expected_tools:
        yield from calls.expected_tools(check.expected_tools, run, fields)
    if check.answer:
        yield from answers.rulings(check.answer, run, fields)
    for what, limit in check.budgets.items():
        yield _within_budget(what, limit, run)


def _within_budget(what: str, limit: float, run: Run) -> Ruling:
    made = tuple(calls.by_agent(run))
    spent = len(made) if what == "calls" else getattr(run, what)
    if spent is None:
        return Ruling("unknown", f"{what} not recorded")
    # Costs are sums of floats, and 0.1 + 0.2 is not over 0.3.
    if round(spent, 9) <= limit:
        return Ruling("pass", f"{what} {spent:,.12g}, within the limit of {limit:,.12g}")
    excess = made[int(limit) :] if what == "calls" else ()
    return Ruling("fail", f"{what} {spent:,.12g}, over the limit of {limit:,.12g}", excess)
