"""An Inspect sample's scores as grades. Each scorer is a grader; the first gives the outcome."""

from typing import Any

from tracelens.formats import values
from tracelens.model import HARNESS, OUTCOME, Grade, Run, Verdict, parse_verdict
from tracelens.model.grade import verdict_of_score
from tracelens.text.jsonio import as_text

_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
"""Correct, partial, incorrect and no answer."""


def grade(run: Run, sample: dict[str, Any], header: dict[str, Any], pass_at: float) -> None:
    results = values.mapping(header.get("results"))
    summaries = values.objects(results.get("scores") or [results.get("scorer")])
    declared = summaries or values.objects(values.dig(header, "eval", "scorers"))
    scorers = [str(scorer.get("scorer") or scorer.get("name")) for scorer in declared]
    scores = values.mapping(sample.get("scores"))
    if not scores and "score" in sample:
        scores = {next(iter(scorers), "score"): sample["score"]}
    if not scores:
        return
    # The log's first scorer leads even where it gave this sample no score.
    first = scorers[0] if scores.keys() & scorers else next(iter(scores))
    other_scales = {summary.get("name") for summary in summaries if _on_other_scale(summary)}

    for scorer, score in scores.items():
        value = values.dig(score, "value")
        reason = values.text(values.first_of(values.mapping(score), "explanation", "reason")) or ""
        if isinstance(value, dict):
            # Beside true and false, a whole number is a count.
            counts = any(isinstance(item, bool) for item in value.values())
            for name, item in value.items():
                _measure(run, f"{scorer}.{name}", item)
                is_figure = name in other_scales or (counts and type(item) is int)
                if not is_figure and (share := _share(item)) is not None:
                    run.grades.append(Grade(name, _verdict(share, pass_at), scorer, reason))
            continue
        _measure(run, scorer, value)
        share = None if scorer in other_scales else _share(value)
        if share is None:
            reason = f"Scored {as_text(value)}. {reason}".strip()
        run.grades.append(Grade(OUTCOME, _verdict(share, pass_at), scorer, reason))
        if scorer == first:
            run.reward = share
    # Even an unknown verdict is stated, so that no outcome is derived from the other grades.
    run.grades.insert(0, Grade(OUTCOME, _verdict(run.reward, pass_at), HARNESS))


def _on_other_scale(summary: dict[str, Any]) -> bool:
    """On a scale of 1 to 10, a 1 is no pass. Only the mean of all samples shows the scale."""
    mean = values.number(values.dig(summary, "metrics", "mean", "value"))
    return mean is not None and not 0 <= mean <= 1


def _share(value: Any) -> float | None:
    """A value as a score from 0 to 1, if it is one."""
    if isinstance(value, str) and value in _LETTERS:
        return _LETTERS[value]
    if (figure := values.number(value)) is not None:
        return figure if 0 <= figure <= 1 else None
    return {"pass": 1.0, "fail": 0.0}.get(parse_verdict(value) or "")


def _verdict(share: float | None, pass_at: float) -> Verdict:
    return "unknown" if share is None else verdict_of_score(share, pass_at)


def _measure(run: Run, name: str, value: Any) -> None:
    if (figure := values.number(value)) is not None:
        run.metrics[name] = figure
