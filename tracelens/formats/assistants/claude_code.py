"""Claude Code: session logs, and the stream that a headless run prints."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tracelens.formats import values
from tracelens.formats.assistants import claude_code_lines, sessions
from tracelens.formats.assistants.claude_code_lines import Line, is_message
from tracelens.formats.assistants.claude_code_threads import Thread, agent_calls, link, threads_of
from tracelens.formats.base import FileFormat, PassedOver
from tracelens.formats.dialects.agents import MAIN, numbered
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Run, Usage
from tracelens.model.run import digest_of

_MARKS = {
    "summary": "leafUuid",
    "file-history-snapshot": "snapshot",
    "queue-operation": "sessionId",
    "attachment": "parentUuid",
    "progress": "parentUuid",
}
"""Records that may fill the top of a log, each with a key that it always has."""
_HOUSEKEEPING = "warm-up or prompt suggestion"
_NAME = re.compile(r"[\w-]+")


class ClaudeCode(FileFormat):
    name = "claude-code"

    def matches(self, source: Source) -> bool:
        return any(is_message(line) or _is_preamble(line) for line in source.head)

    def scan(self, source: Source) -> Iterator[tuple[Any, Run]]:
        lines = list(source.objects())
        messages = [line["message"] for line in lines if is_message(line)]
        if not messages:
            raise PassedOver("Claude Code log without a conversation")
        main, *others = threads_of(lines)
        if main.is_housekeeping and source.opened != source.path:
            raise PassedOver(_HOUSEKEEPING)
        session = _latest(lines, "sessionId") or _latest(lines, "session_id")
        if not main.is_sidechain:
            others += _threads_in_other_files(lines, session, source)
        transcript, error = _read_threads(main, others, source)
        id = (main.agent_id and f"agent-{main.agent_id}") if main.is_sidechain else session
        run = transcript.run(
            digest_of(messages, id=id),
            id=id or "",
            error=error,
            fingerprint=values.texts(
                harness=_latest(lines, "version") or _latest(lines, "claude_code_version")
            ),
            metadata=values.texts(
                session=session,
                title=_latest(lines, "customTitle") or _latest(lines, "aiTitle"),
                cwd=_latest(lines, "cwd"),
                branch=_latest(lines, "gitBranch"),
            ),
            record=lines,
        )
        _read_headless(lines, run)
        yield None, run


def _is_preamble(line: Line) -> bool:
    kind = str(line.get("type"))
    return _MARKS.get(kind) in line or (kind == "system" and {"subtype", "session_id"} <= set(line))


def _latest(lines: list[Line], key: str) -> str | None:
    return next((values.text(line[key]) for line in reversed(lines) if line.get(key)), None)


def _threads_in_other_files(lines: list[Line], session: str | None, source: Source) -> list[Thread]:
    """Sub-agents' logs lie in a folder named after the session, or else beside it."""
    agents = [agent for agent in agent_calls(lines) if _NAME.fullmatch(agent)]
    files = [source.neighbour(f"agent-{agent}.jsonl") for agent in agents]
    for folder in dict.fromkeys(filter(None, (session, source.path.name.partition(".")[0]))):
        files += source.neighbours(f"{folder}/subagents", "**/agent-*.jsonl*")
    threads = []
    for file in filter(None, files):
        if sessions.joins_subagents(source):
            source.absorb(file)
            name, about = file.path.name.partition(".jsonl")[0], {}
            if description := file.neighbour(f"{name}.meta.json"):
                source.absorb(description)
                about = next(description.objects(), {})
            agent_id = name.removeprefix("agent-")
            call_id = values.text(about.get("toolUseId"))
            threads.append(Thread(list(file.objects()), agent_id, call_id, about))
    return threads


def _read_threads(
    main: Thread, others: list[Thread], source: Source
) -> tuple[Transcript, str | None]:
    """The session with its sub-agents nested, and the error on which it ended."""
    waiting = [thread for thread in others if not thread.is_housekeeping]
    for _ in range(len(others) - len(waiting)):
        source.pass_over(_HOUSEKEEPING)
    link(main, waiting)
    seen: set[bytes] = set()
    names = Counter([MAIN])

    def read(thread: Thread, into: Transcript) -> str | None:
        error = claude_code_lines.read(thread.lines, into, source, seen)
        for id, call in sessions.calls_by_id(into).items():
            for child in [child for child in waiting if child.call_id == id]:
                nest(child, call, into)
        return error

    def nest(thread: Thread, call: Call | None, parent: Transcript) -> None:
        if thread in waiting:
            waiting.remove(thread)
            child = Transcript(numbered(thread.name(call), names))
            read(thread, child)
            if child.steps:
                parent.nest(call, child)

    transcript = Transcript(MAIN if waiting else None)
    error = read(main, transcript)
    while waiting:
        nest(waiting[0], None, transcript)
    return transcript, error


def _read_headless(lines: list[Line], run: Run) -> None:
    """A stream's `init` line lists the tools, and its `result` lines have the true totals."""
    for line in lines:
        if line.get("subtype") == "init" and isinstance(line.get("tools"), list):
            run.tools_on_offer = bool(line["tools"])
    results = [line for line in lines if line.get("type") == "result" and "subtype" in line]
    if not results:
        return
    # Cost and `modelUsage` are running totals of a session; the rest is counted a prompt.
    totals = {str(line.get("session_id")): line for line in results}.values()
    by_model = [m for line in totals for m in values.mapping(line.get("modelUsage")).values()]
    counted = list(map(_model_usage, by_model)) or [values.usage(r.get("usage")) for r in results]
    if (usage := sum(counted, Usage())).tokens:
        run.usage = usage
    costs = [values.number(values.first_of(line, "total_cost_usd", "cost_usd")) for line in totals]
    run.usage.cost = sum((Usage(cost=cost) for cost in costs), Usage()).cost
    if waited := sum(values.number(line.get("duration_ms")) or 0 for line in results):
        run.seconds = waited / 1000
    last = results[-1]
    if last.get("is_error") or str(last["subtype"]).startswith("error"):
        run.error = values.text(last.get("result") or last.get("errors") or last["subtype"])


def _model_usage(counts: Any) -> Usage:
    def count(key: str) -> int:
        return values.integer(values.dig(counts, key)) or 0

    taken = count("inputTokens") + count("cacheReadInputTokens") + count("cacheCreationInputTokens")
    return Usage(taken, count("outputTokens"))
