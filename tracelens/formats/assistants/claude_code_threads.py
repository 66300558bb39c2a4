"""Telling which lines of a Claude Code log are whose, and which call started each sub-agent."""

import re
from dataclasses import dataclass, field
from typing import Any

from tracelens.formats import values
from tracelens.formats.assistants.claude_code_lines import Line, blocks_of, is_message
from tracelens.formats.content import content_text
from tracelens.model import Call

_AGENT_TOOLS = ("Task", "Agent")
_AGENT_ID = re.compile(r"^agentId: ([\w-]+) \(", re.MULTILINE)


@dataclass(eq=False)
class Thread:
    """The lines of one agent."""

    lines: list[Line] = field(default_factory=list)
    agent_id: str | None = None
    call_id: str | None = None
    """The call that started it."""
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def opening(self) -> Line:
        return next(filter(is_message, self.lines), {})

    @property
    def prompt(self) -> str:
        return (content_text(values.dig(self.opening, "message", "content")) or "").strip()

    @property
    def is_sidechain(self) -> bool:
        return bool(self.opening.get("isSidechain"))

    @property
    def is_housekeeping(self) -> bool:
        """Requests that Claude Code makes for itself, in which nobody asked for any work."""
        suggests = (self.agent_id or "").startswith("aprompt_suggestion")
        return suggests or (self.is_sidechain and self.prompt == "Warmup")

    def name(self, call: Call | None) -> str:
        named = values.first_of(values.mapping(call and call.arguments), "name", "subagent_type")
        return values.text(named or self.about.get("agentType")) or "sub-agent"


def threads_of(lines: list[Line]) -> list[Thread]:
    """The main thread, then the sub-agents'. In a sub-agent's own file, that agent leads."""
    main = Thread()
    threads: dict[Any, Thread] = {None: main}
    owners: dict[str | None, Thread] = {}
    for position, line in enumerate(lines):
        call_id = values.text(line.get("parent_tool_use_id"))
        agent_id = values.text(line.get("agentId"))
        parent = values.text(line.get("parentUuid") or line.get("logicalParentUuid"))
        if not call_id and not line.get("isSidechain"):
            thread = main
        elif call_id or agent_id:
            thread = threads.setdefault(call_id or agent_id, Thread([], agent_id, call_id))
        else:
            thread = owners.get(parent) or threads.setdefault(position, Thread())
        thread.lines.append(line)
        if thread is not main and (uuid := values.text(line.get("uuid"))):
            owners[uuid] = thread
    speaking = [thread for thread in threads.values() if thread.opening]
    for thread in threads.values():
        if not thread.opening:
            speaking[0].lines += thread.lines
    return speaking


def agent_calls(lines: list[Line]) -> dict[str, str | None]:
    """For each sub-agent that the lines name, the call that started it."""
    calls: dict[str, Any] = {}
    for line in lines:
        if agent := values.text(values.dig(line, "data", "agentId")):
            calls.setdefault(agent, line.get("parentToolUseID"))
        for block in blocks_of(line):
            if "tool_use_id" in block and (agent := _agent_in(line, block)):
                calls.setdefault(agent, block["tool_use_id"])
    return {agent: values.text(call) for agent, call in calls.items()}


def link(main: Thread, others: list[Thread]) -> None:
    """Give each thread its call: the one that names its agent, or else one with its prompt."""
    if not others:
        return
    lines = [line for thread in (main, *others) for line in thread.lines]
    named = agent_calls(lines)
    for thread in others:
        thread.call_id = thread.call_id or named.get(thread.agent_id or "")
    taken = {thread.call_id for thread in others} | set(named.values())
    blocks = [block for line in lines for block in blocks_of(line)]
    failed = {str(block.get("tool_use_id")) for block in blocks if block.get("is_error")}
    requests = {
        str(block.get("id")): str(values.dig(block, "input", "prompt")).strip()
        for block in blocks
        if block.get("name") in _AGENT_TOOLS and str(block.get("id")) not in taken
    }
    unlinked = [thread for thread in others if not thread.call_id]
    for prompt in dict.fromkeys(thread.prompt for thread in unlinked):
        threads = [thread for thread in unlinked if thread.prompt == prompt]
        ids = [id for id, asked in requests.items() if asked == prompt]
        # With more calls than threads, some were refused before any agent started.
        if len(ids) > len(threads):
            ids = [id for id in ids if id not in failed] or ids
        for thread, id in zip(threads, ids, strict=False):
            thread.call_id = id


def _agent_in(line: Line, result: dict[str, Any]) -> str | None:
    if agent := values.text(values.dig(line, "toolUseResult", "agentId")):
        return agent
    parts = values.objects(result.get("content"))
    found = _AGENT_ID.search(str(parts[-1].get("text"))) if parts else None
    return found[1] if found else None
