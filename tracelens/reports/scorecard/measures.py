"""What the scorecard measures. Each figure is the mean of a number that some runs give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import isfinite
from typing import Literal

from tracelens import flags
from tracelens.model import HARNESS, OUTCOME, Summary, Verdict
from tracelens.model.grade import agreed
from tracelens.model.run import FALLBACK
from tracelens.query import quoted

Unit = Literal["share", "score", "tokens", "cost", "seconds", "number"]
Topic = Literal["outcome", "trials", "criteria", "conduct", "flags", "spend", "metrics"]


@dataclass(frozen=True, slots=True, eq=False)
class Measure:
    name: str
    """As in JSON and in a guardrail."""
    title: str
    topic: Topic
    unit: Unit
    filter: str | None
    """The runs that a share counts, or that a mean is over. None if no filter can say it."""
    wanted: Literal["higher", "lower"] | None = None

    def at_least(self, value: float) -> str:
        """A filter for the runs that reach this value of a mean's field."""
        return f"{quoted(self.name)}>={value}"


def _called_expected(run: Summary) -> bool | None:
    return {*run.tools, *run.shells}.issuperset(run.expected_tools) if run.expected_tools else None


def _wrong(run: Summary, outcome: str | None) -> bool | None:
    return outcome == "fail" and not run.abstained and run.error is None if outcome else None


PASS_RATE = Measure("pass_rate", "Pass rate", "outcome", "share", "is:pass", "higher")
ACCURACY = Measure("accuracy", "Accuracy (mean score)", "outcome", "score", "score:*", "higher")
CHECKS = Measure("check_score", "Check score", "outcome", "score", "check_score:*", "higher")
WRONG = Measure("hallucination_rate", "Confidently wrong", "outcome", "share", "is:wrong", "lower")
ABSTAINED = Measure("abstention_rate", "Abstained", "outcome", "share", "is:abstained")
SUSPECT = Measure("suspect_rate", "Suspect passes", "outcome", "share", "is:suspect", "lower")
CRASHED = Measure("crash_rate", "Crashed", "outcome", "share", "is:crashed", "lower")
RIGHT_TOOLS = Measure("correct_tool_rate", "Correct tools", "conduct", "share", None, "higher")
FELL_BACK = Measure("fallback_rate", "Fell back", "conduct", "share", "flag:fallback", "lower")
RECOVERED = Measure("recovery_rate", "Recovered", "conduct", "share", "is:recovered", "higher")
FLAGGED = Measure("flag_rate", "Any flag", "conduct", "share", "is:flagged", "lower")
TOKENS = Measure("tokens", "Tokens", "spend", "tokens", "tokens:*", "lower")
COST = Measure("cost", "Cost", "spend", "cost", "cost:*", "lower")
SECONDS = Measure("seconds", "Time", "spend", "seconds", "seconds:*", "lower")
CALLS = Measure("calls", "Calls", "spend", "number", "")
SPEND = (TOKENS, COST, SECONDS)

STANDARD: dict[Measure, Callable[[Summary, str | None], float | None]] = {
    PASS_RATE: lambda _, outcome: outcome == "pass" if outcome else None,
    ACCURACY: lambda run, _: run.score,
    CHECKS: lambda run, _: run.check_score,
    WRONG: _wrong,
    ABSTAINED: lambda run, _: bool(run.abstained),
    SUSPECT: lambda run, outcome: run.suspect if outcome == "pass" else None,
    CRASHED: lambda run, _: run.error is not None,
    RIGHT_TOOLS: lambda run, _: _called_expected(run),
    FELL_BACK: lambda run, _: FALLBACK in run.flags,
    RECOVERED: lambda run, _: run.recoveries == run.setbacks if run.setbacks else None,
    FLAGGED: lambda run, _: bool(run.flags),
    TOKENS: lambda run, _: run.tokens,
    COST: lambda run, _: run.cost,
    SECONDS: lambda run, _: run.seconds,
    CALLS: lambda run, _: run.calls,
}
"""Each gives None for a run that has no part in the figure."""


def observations(run: Summary, outcome: str | None) -> Iterator[tuple[Measure, float]]:
    for measure, observe in STANDARD.items():
        if (value := observe(run, outcome)) is not None and isfinite(value):
            yield measure, value
    for kind, measure in _flags().items():
        yield measure, kind in run.flags
    verdicts: dict[tuple[str, str], list[Verdict]] = {}
    for grade in run.grades:
        verdicts.setdefault((grade.criterion, grade.grader), []).append(grade.verdict)
    verdicts.pop((OUTCOME, HARNESS), None)
    for source, given in verdicts.items():
        if (verdict := agreed(given)) != "unknown":
            yield _criterion(*source), verdict == "pass"
    for name, value in run.metrics.items():
        if value is not None and isfinite(value):
            yield _metric(name), value


@cache
def _flags() -> dict[str, Measure]:
    return {
        kind: Measure(f"flags.{kind}", kind, "flags", "share", f"flag:{quoted(kind)}", "lower")
        for kind in flags.kinds()
        if kind != FALLBACK
    }


@cache
def _criterion(criterion: str, grader: str) -> Measure:
    name, title = f"{criterion}@{grader}", f"{criterion} ({grader})"
    return Measure(f"criteria.{name}", title, "criteria", "share", f"pass:{quoted(name)}", "higher")


@cache
def _metric(name: str) -> Measure:
    field = f"metrics.{name}"
    return Measure(field, name, "metrics", "number", f"{quoted(field)}:*")
