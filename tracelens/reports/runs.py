"""A run as `list --json` and `show --json` give it."""

from typing import Any

from tracelens.model import Run, Summary


def listed(run: Summary) -> dict[str, Any]:
    return {
        "id": run.id,
        "digest": run.digest,
        "task": run.task,
        "trial": run.trial,
        "experiment": run.experiment,
        "format": run.format,
        "outcome": run.outcome,
        "score": run.score,
        "check_score": run.check_score,
        "error": run.error,
        "calls": run.calls,
        "tokens": run.tokens,
        "cost": run.cost,
        "seconds": run.seconds,
        "flags": run.flags,
        "suspect": run.suspect,
        "path": run.path,
        "stale": run.stale,
        "labels": [
            {
                "criterion": label.criterion,
                "verdict": label.verdict,
                "reviewer": label.reviewer,
                "note": label.note,
                "step": label.step,
                "modes": list(label.modes),
            }
            for label in run.labels
        ],
    }


def shown(summary: Summary, run: Run) -> dict[str, Any]:
    return listed(summary) | {
        "input": run.prompt,
        "answer": run.answer and run.answer.text,
        "expected": run.expected,
        "tool_calls": [
            {
                "tool": call.tool,
                "arguments": call.arguments,
                "result": call.result,
                "status": call.status,
                "tier": call.tier,
                "agent": call.agent,
                "by_user": call.by_user,
                "recovered": call.recovered,
                "seconds": call.seconds,
            }
            for call in run.calls
        ],
        "findings": [
            {"kind": f.kind, "calls": f.calls, "reason": f.reason, "wasted_tokens": f.wasted_tokens}
            for f in run.findings
        ],
        "grades": [
            {
                "criterion": grade.criterion,
                "verdict": grade.verdict,
                "grader": grade.grader,
                "reason": grade.reason,
                "calls": list(grade.calls),
            }
            for grade in run.grades
        ],
    }
