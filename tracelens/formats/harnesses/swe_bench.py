"""SWE-bench and SWE-smith reports, which grade runs that are kept elsewhere."""

from collections.abc import Sequence
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import RecordFormat
from tracelens.formats.source import Source
from tracelens.model import HARNESS, OUTCOME, Grade, GradeRow

_RESOLVED = ("resolved_ids", "ids_resolved", "resolved")
_UNRESOLVED = {
    **dict.fromkeys(("unresolved_ids", "ids_unresolved", "generated"), "Not resolved."),
    **dict.fromkeys(("error_ids", "no_logs"), "The evaluation ended in an error."),
    **dict.fromkeys(("empty_patch_ids", "no_generation"), "There was no patch."),
}
"""The benchmark's own figure counts all of these against the agent."""
_TESTS_NAMED = 5


class SweBenchReport(RecordFormat):
    name = "swe-bench-report"

    def matches(self, record: dict[str, Any]) -> bool:
        if isinstance(values.first_of(record, *_RESOLVED), list):
            return any(key in record for key in _UNRESOLVED)
        return _is_report(record) or _is_report(next(iter(record.values()), None))

    def split(self, record: dict[str, Any]) -> Sequence[Any]:
        """Pairs of an instance and its grade."""
        if isinstance(resolved := values.first_of(record, *_RESOLVED), list):
            return list(_summarised(record, resolved).items())
        if _is_report(record):
            return [(record.get("instance_id"), _grade_of(record))]
        return [(id, _grade_of(report)) for id, report in record.items() if _is_report(report)]

    def read(self, part: tuple[Any, Grade], source: Source) -> GradeRow:
        instance, grade = part
        return GradeRow(values.text(instance) or source.path.parent.name, grade, optional=True)


def failed_tests(names: Sequence[Any]) -> str:
    more = f" and {len(names) - _TESTS_NAMED} more" if len(names) > _TESTS_NAMED else ""
    return f"Failed: {', '.join(map(str, names[:_TESTS_NAMED]))}{more}" if names else ""


def _is_report(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("resolved"), bool)
        and any(key in value for key in ("patch_exists", "tests_status", "api_calls"))
        and "messages" not in value
    )


def _summarised(summary: dict[str, Any], resolved: list[Any]) -> dict[str, Grade]:
    grades = {
        str(id): Grade(OUTCOME, "fail", HARNESS, reason)
        for key, reason in _UNRESOLVED.items()
        if isinstance(summary.get(key), list)
        for id in summary[key]
    }
    return grades | {str(id): Grade(OUTCOME, "pass", HARNESS) for id in resolved}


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
