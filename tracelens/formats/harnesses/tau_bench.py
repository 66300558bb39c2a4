"""tau-bench results."""

from typing import Any

from tracelens.formats import values
from tracelens.formats.base import RecordFormat
from tracelens.formats.dialects import openai_chat
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Run
from tracelens.model.run import digest_of


class TauBench(RecordFormat):
    name = "tau-bench"

    def matches(self, record: dict[str, Any]) -> bool:
        return "traj" in record and "task_id" in record

    def read(self, part: dict[str, Any], source: Source) -> Run:
        transcript = Transcript()
        openai_chat.read(values.objects(part["traj"]), transcript)
        info = values.mapping(part.get("info"))
        return transcript.run(
            digest_of(part["traj"], task=part["task_id"], trial=part.get("trial")),
            task=values.text(part["task_id"]) or "",
            trial=values.integer(part.get("trial")),
            reward=values.number(part.get("reward")),
            error=values.text(info.get("error")),
            record=part,
        )
