"""SWE-bench and SWE-smith reports, which grade runs that are kept elsewhere."""

from collections.abc import Iterator, Sequence
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import FileFormat, PassedOver
from tracelens.formats.source import Source
from tracelens.model import HARNESS, OUTCOME, Grade, GradeRow

_RESOLVED = ("resolved_ids", "ids_resolved", "resolved")
_TRIED = ("unresolved_ids", "ids_unresolved", "generated")
_UNRESOLVED = {
    **dict.fromkeys(_TRIED, "Not resolved. Only the run's own report.json says which tests fail."),
    **dict.fromkeys(("error_ids", "no_logs"), "The evaluation ended in an error."),
    **dict.fromkeys(("empty_patch_ids", "no_generation"), "There was no patch."),
}
"""The benchmark's own figure counts all of these against the agent."""
_TESTS_NAMED = 5


class SweBenchReport(FileFormat):
    name = "swe-bench-report"

    def matches(self, source: Source) -> bool:
        return any(
            _is_summary(record) or _is_report(record) or _is_report(next(iter(record.values()), 0))
            for record in source.head[:1]
        )

    def scan(self, source: Source) -> Iterator[GradeRow]:
        for record in source.objects():
            if _is_summary(record):
                grades = _summarised(record, source)
            elif _is_report(record):
                instance = values.text(record.get("instance_id")) or source.path.parent.name
                grades = {instance: _grade_of(record)}
            else:
                grades = {id: _grade_of(one) for id, one in record.items() if _is_report(one)}
            for instance, grade in grades.items():
                yield GradeRow(instance, grade, optional=True)


def failed_tests(names: Sequence[Any]) -> str:
    more = f" and {len(names) - _TESTS_NAMED} more" if len(names) > _TESTS_NAMED else ""
    return f"Failed: {', '.join(map(str, names[:_TESTS_NAMED]))}{more}" if names else ""


def _is_report(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("resolved"), bool)
        and any(key in value for key in ("patch_exists", "tests_status", "api_calls"))
        and not any(key in value for key in ("messages", "history", "trajectory"))
    )


def _is_summary(record: dict[str, Any]) -> bool:
    return isinstance(values.first_of(record, *_RESOLVED), list) and any(
        key in record for key in _UNRESOLVED
    )


def _summarised(summary: dict[str, Any], source: Source) -> dict[str, Grade]:
    if not any(key in summary for key in _TRIED):
        summary = {**summary, "generated": _submitted_beside(source)}
    grades = {
        str(id): Grade(OUTCOME, "fail", HARNESS, reason)
        for key, reason in _UNRESOLVED.items()
        if isinstance(summary.get(key), list)
        for id in summary[key]
    }
    resolved = values.first_of(summary, *_RESOLVED)
    return grades | {str(id): Grade(OUTCOME, "pass", HARNESS) for id in resolved}


def _submitted_beside(source: Source) -> list[str]:
    """A leaderboard entry lists its passes only, which by themselves would make a perfect score."""
    if trajectories := source.neighbours("../trajs", "**/*.traj*"):
        return [file.path.name.rpartition(".traj")[0] for file in trajectories]
    raise PassedOver("a SWE-bench summary that does not say which instances failed")


def _grade_of(report: dict[str, Any]) -> Grade:
    if report["resolved"]:
        return Grade(OUTCOME, "pass", HARNESS)
    groups = (
        values.dig(report, "tests_status", group, "failure")
        for group in ("FAIL_TO_PASS", "PASS_TO_PASS")
    )
    reason = failed_tests([name for names in groups if isinstance(names, list) for name in names])
    if not reason and report.get("patch_exists") is False:
        reason = "There was no patch."
    return Grade(OUTCOME, "fail", HARNESS, reason)
