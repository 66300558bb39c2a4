"""One agent's lines of a Codex rollout as steps."""

import re
from typing import Any, NamedTuple

from tracelens.formats import values
from tracelens.formats.assistants.codex_results import read_outcome
from tracelens.formats.assistants.sessions import split_injected
from tracelens.formats.content import content_text, is_part
from tracelens.formats.dialects import openai_responses
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Role, Usage

SPAWN = "spawn_agent"

_ECHOES: dict[str, Role] = {"user_message": "user", "agent_message": "assistant"}
_INJECTED = re.compile(r"\s*<([a-z]+(?:_[a-z]+)+|skill)\b[^<>]*>")
_INJECTED_OPENINGS = ("# AGENTS.md instructions", "Warning: apply_patch was requested")
_IMAGE_TAG = re.compile(r"</?image\b[^<>]*>")


class Line(NamedTuple):
    kind: str
    payload: dict[str, Any]
    time: Any = None
    ordinal: int | None = None


def read(lines: list[Line], into: Transcript, source: Source) -> str | None:
    """Gives the error on which the lines end, if they do."""
    reader = _Reader(lines, into)
    for line in lines:
        if not reader.read(line):
            kind = line.payload.get("type") if line.kind == "event_msg" else line.kind
            echo = str(kind) in _ECHOES
            source.pass_over("second copy of a message" if echo else f"record of type {kind}")
    reader.meter.settle()
    return reader.error


class _Meter:
    """Gives each reply its token count, which some versions log before it and some after."""

    def __init__(self, into: Transcript) -> None:
        self.into = into
        self.total = Usage()
        self.unpaid = False
        self.ahead: Usage | None = None

    def begin_reply(self) -> None:
        self.into.turn(self.ahead)
        self.unpaid, self.ahead = self.ahead is None, None

    def count(self, info: dict[str, Any]) -> None:
        total = values.usage(info.get("total_token_usage"))
        usage = values.usage(info.get("last_token_usage"))
        if total.tokens is not None:
            if total == self.total:  # Counts are repeated whenever the rate limits change.
                return
            if usage.tokens is None:
                usage = Usage(total_tokens=max(total.tokens - (self.total.tokens or 0), 0))
            self.total = total
        if usage.tokens is None:
            return
        if self.unpaid:
            self.into.charge(usage)
            self.unpaid = False
        else:
            self.settle()
            self.ahead = usage

    def settle(self) -> None:
        """Nothing that is counted from here on belongs with what came before."""
        self.into.spend(self.ahead or Usage())
        self.unpaid, self.ahead = False, None


class _Reader:
    def __init__(self, lines: list[Line], into: Transcript) -> None:
        self.into = into
        self.meter = _Meter(into)
        self.error: str | None = None
        self.replying = False
        events = [line.payload for line in lines if line.kind == "event_msg"]
        self.endings = {str(e["call_id"]): e for e in events if "call_id" in e}
        self.typed = {
            str(e.get("message")).strip() for e in events if e.get("type") == "user_message"
        }
        items = [line.payload for line in lines if line.kind == "response_item"]
        self.roles_in_items = {
            str(item.get("role"))
            for item in items
            if item.get("role") != "user" or self._prompt_parts(item)[1]
        }

    def read(self, line: Line) -> bool:
        """Whether the line was of any use."""
        payload, into = line.payload, self.into
        if line.kind == "response_item":
            prompted = payload.get("role") in ("user", "developer")
            into.clock(values.moment(line.time), prompted=prompted)
            self._read_item(payload)
        elif line.kind == "event_msg":
            return self._read_event(payload)
        elif line.kind == "session_meta" and not into.steps:
            into.clock(values.moment(line.time), prompted=True)
            instructions = values.dig(payload, "base_instructions", "text")
            into.say("system", values.text(instructions))
        elif line.kind == "turn_context":
            into.model = into.model or values.text(payload.get("model"))
        elif line.kind == "compacted":  # Its `replacement_history` is no new activity.
            self.meter.settle()
            into.say("event", f"Context compacted\n\n{payload.get('message') or ''}".strip())
        else:
            return False
        return True

    def _read_item(self, item: dict[str, Any]) -> None:
        into, replying = self.into, openai_responses.is_reply(item)
        if replying and not self.replying:
            self.meter.begin_reply()
            self.error = None
        self.replying = replying
        if openai_responses.is_output(item):
            if call := openai_responses.read_output(item, into):
                ending = self.endings.get(str(call.id), {})
                read_outcome(call, ending)
                if call.tool == SPAWN and not ending and not (call.result or "").startswith("{"):
                    call.declared = "error"
        elif item.get("role") == "user":
            injected, typed = self._prompt_parts(item)
            into.say("event", injected)
            into.say("user", typed)
            if typed:
                self.meter.settle()
        elif item.get("type") == "agent_message":
            text = content_text(list(filter(is_part, values.objects(item.get("content")))) or None)
            into.say("event", f"{item.get('author')} → {item.get('recipient')}: {text or ''}")
        elif item.get("type") != "ghost_snapshot":
            openai_responses.read_item(item, into)

    def _prompt_parts(self, item: dict[str, Any]) -> tuple[str, str]:
        """What Codex put into a user message, and what the person did."""
        injected, typed = [], []
        content = item.get("content")
        for part in content if isinstance(content, list) else [content]:
            text = (content_text(part) or "").strip()
            if text in self.typed:
                typed.append(text)
            elif text.startswith(_INJECTED_OPENINGS):
                injected.append(text)
            elif not _IMAGE_TAG.fullmatch(text):
                before, rest = split_injected(text, _INJECTED)
                injected.append(before)
                typed.append(rest)
        return "\n".join(filter(None, injected)), "\n".join(filter(None, typed))

    def _read_event(self, event: dict[str, Any]) -> bool:
        kind, into = str(event.get("type")), self.into
        error = event.get("message") if kind == "error" else values.dig(event, "error", "message")
        if kind == "token_count":
            self.meter.count(values.mapping(event.get("info")))
        elif kind in _ECHOES and _ECHOES[kind] not in self.roles_in_items:
            into.say(_ECHOES[kind], values.text(event.get("message")))
        elif kind == "turn_aborted":
            into.say("event", f"Turn aborted: {event.get('reason') or 'interrupted'}")
        elif kind == "thread_rolled_back":
            into.say("event", f"Turns rolled back: {event.get('num_turns')}")
        elif kind in ("error", "task_complete") and error:
            if values.text(error) != self.error:
                into.say("event", f"Error: {error}")
            self.error = values.text(error)
        else:
            return "call_id" in event
        return True
