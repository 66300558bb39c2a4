"""What model judges have said, by run digest and judge version."""

from tracelens.labels.log import Event, Log
from tracelens.model import Grade


class Verdicts(Log):
    kind = "verdicts"

    def _clear(self) -> None:
        self._grades: dict[str, dict[str, Grade]] = {}

    def _add(self, event: Event) -> None:
        grade = Grade(
            event["criterion"], event["verdict"], event["version"], event["reason"], origin="judge"
        )
        self._grades.setdefault(event["digest"], {})[grade.grader] = grade

    def grades(self, digest: str) -> list[Grade]:
        with self._guard:
            return list(self._grades.get(digest, {}).values())
