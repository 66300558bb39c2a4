"""The Agent Trajectory Interchange Format: steps, continuations and sub-agents."""

from collections import Counter
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import Unreadable
from tracelens.formats.content import content_text
from tracelens.formats.dialects.agents import numbered
from tracelens.formats.harnesses import terminus
from tracelens.formats.harnesses.shell_output import unwrapped
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Role, Run, Usage
from tracelens.model.run import digest_of

_ERROR_MARKS = ("is_error", "tool_result_is_error")


def is_trajectory(record: dict[str, Any]) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-v") and "steps" in record


def run_of(stages: list[tuple[dict[str, Any], Source]]) -> Run:
    """One run from a trajectory and its file, or from one for each stage of a task.

    The digest is the first trajectory's alone: what else is in reach depends on what was opened.
    """
    first = stages[0][0]
    agent, id = values.mapping(first.get("agent")), first.get("session_id")
    reader, into = _Reader(), Transcript()
    usage = sum((reader.read_run(*stage, into) for stage in stages), Usage())
    if usage.tokens == into.agent_tokens.get(into.agent or ""):
        # These totals leave the sub-agents out, so the sum of the steps takes their place.
        usage = Usage(cost=max(usage.cost or 0, into.usage.cost or 0) or None)
    return into.run(
        digest_of(first["steps"], id=id, model=agent.get("model_name")),
        id=values.text(id or first.get("trajectory_id")) or "",
        model=values.text(agent.get("model_name")),
        usage=usage,
        started=min(reader.times, default=None),
        seconds=max(reader.times) - min(reader.times) if len(reader.times) > 1 else None,
        fingerprint={"agent": f"{agent['name']} {agent.get('version')}"} if "name" in agent else {},
        record=first,
    )


class _Reader:
    def __init__(self) -> None:
        self.times: list[float] = []
        self._followed: set[str] = set()
        self._names: Counter[str] = Counter()

    def read_run(self, trajectory: dict[str, Any], file: Source, into: Transcript) -> Usage:
        self._followed.add(str(file.path))
        return self._read(trajectory, file, into, joined=False)

    def _read(
        self, trajectory: dict[str, Any], file: Source, into: Transcript, *, joined: bool
    ) -> Usage:
        """Gives the recorded totals, which a continuation carries forward."""
        if not str(version := trajectory.get("schema_version", "ATIF-v1")).startswith("ATIF-v1"):
            raise Unreadable(f"unknown version of the format: {version}")
        steps = values.objects(trajectory.get("steps"))
        embedded = values.objects(trajectory.get("subagent_trajectories"))
        if not into.agent and (embedded or any(map(_has_sub_agents, steps))):
            into.agent = self._name_of(trajectory)
        for step in steps:
            if not (joined and step.get("is_copied_context")):
                self.times += filter(None, [values.moment(step.get("timestamp"))])
                for call, reference in _read_step(step, into):
                    self._nest(reference, embedded, file, call, into)
        for child in embedded:
            self._nest_found(child, file, None, into)
        totals = _totals(trajectory)
        if path := trajectory.get("continued_trajectory_ref"):
            if rest := self._follow(path, file):
                later = self._read(*rest, into, joined=True)
                return later if later.tokens else totals
            into.say("event", f"Continued in {path}, which is not here.")
        return totals

    def _nest(
        self,
        reference: dict[str, Any],
        embedded: list[dict[str, Any]],
        file: Source,
        call: Call | None,
        into: Transcript,
    ) -> None:
        key = "trajectory_id" if reference.get("trajectory_id") else "session_id"
        path = reference.get("trajectory_path")
        if child := next((c for c in embedded if c.get(key) == reference.get(key)), None):
            embedded.remove(child)
            self._nest_found(child, file, call, into)
        elif path and (found := self._follow(path, file)):
            self._nest_found(*found, call, into)
        else:
            into.say("event", f"Sub-agent {path or reference.get(key)}: no steps to show here.")

    def _nest_found(
        self, trajectory: dict[str, Any], file: Source, call: Call | None, into: Transcript
    ) -> None:
        child = Transcript(self._name_of(trajectory))
        totals = self._read(trajectory, file, child, joined=True)
        if child.usage.tokens is None:
            child.spend(totals)
        into.nest(call, child)

    def _follow(self, path: Any, file: Source) -> tuple[dict[str, Any], Source] | None:
        """Paths are often those of the container, so the bare name is tried too."""
        other = file.neighbour(str(path)) or file.neighbour(str(path).rpartition("/")[2])
        if other and str(other.path) not in self._followed:
            self._followed.add(str(other.path))
            if trajectory := next(filter(is_trajectory, other.objects()), None):
                file.absorb(other)
                return trajectory, other
        file.pass_over("reference to a trajectory that is not in the opened folder")
        return None

    def _name_of(self, trajectory: dict[str, Any]) -> str:
        name = values.text(values.dig(trajectory, "agent", "name"))
        return numbered(name or "agent", self._names)


def _totals(trajectory: dict[str, Any]) -> Usage:
    totals = values.mapping(trajectory.get("final_metrics"))
    usage = values.usage({key.removeprefix("total_"): value for key, value in totals.items()})
    return usage if usage.tokens else Usage(cost=usage.cost or None)


def _results(step: dict[str, Any]) -> list[dict[str, Any]]:
    return values.objects(values.dig(step, "observation", "results"))


def _has_sub_agents(step: dict[str, Any]) -> bool:
    return bool(values.dig(step, "extra", "is_sidechain")) or any(
        result.get("subagent_trajectory_ref") for result in _results(step)
    )


def _read_step(step: dict[str, Any], into: Transcript) -> list[tuple[Call | None, dict[str, Any]]]:
    """Gives the references to sub-agents, each with the call that started it."""
    by_agent, main = step.get("source") == "agent", into.agent
    if values.dig(step, "extra", "is_sidechain"):
        into.agent = "sub-agent"
    role: Role = "user" if step.get("source") == "user" else "event" if into.steps else "system"
    if by_agent:
        into.turn(values.usage(step.get("metrics")))
        into.model = into.model or values.text(step.get("model_name"))
        into.say("reasoning", content_text(step.get("reasoning_content")))
    into.say("assistant" if by_agent else role, content_text(step.get("message") or None))
    calls = [
        into.call(
            request.get("function_name"), request.get("arguments"), request.get("tool_call_id")
        )
        for request in values.objects(step.get("tool_calls"))
    ]
    references = []
    # Results that name their call go first, so that the others are paired with what is left.
    for result in sorted(_results(step), key=lambda result: not result.get("source_call_id")):
        call = _read_result(result, step, calls, into)
        references += [(call, ref) for ref in values.objects(result.get("subagent_trajectory_ref"))]
    into.agent = main
    return references


def _read_result(
    result: dict[str, Any], step: dict[str, Any], calls: list[Call], into: Transcript
) -> Call | None:
    id, text = result.get("source_call_id"), content_text(result.get("content"))
    if not id and all(call.answered for call in calls):
        into.say("result" if step.get("source") == "agent" else "event", text)
        return None
    if text and len(_results(step)) == 1 and any(map(terminus.types, calls)):
        terminus.share_screen(text, calls, into)
        return None
    marks = values.mapping(step.get("extra") if len(calls) == 1 else None)
    marks = marks | values.mapping(result.get("extra"))
    failed = any(marks.get(mark) is True for mark in _ERROR_MARKS)
    call = into.result(text, id, status="error" if failed else None)
    if call and call.command is not None:
        facts = unwrapped(text)
        # A command that exits with 1 is marked as an error even when it only found no match.
        if facts.get("exit_code") is not None:
            call.declared = None
        into.answer(call, text, **facts)
    return call
