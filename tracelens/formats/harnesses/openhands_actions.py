"""OpenHands's actions and observations: in pairs, in a list, or flattened by the issue resolver."""

from typing import Any

from tracelens.formats import values
from tracelens.formats.content import content_text
from tracelens.formats.dialects.agents import MAIN
from tracelens.formats.harnesses.shell_output import without_closing_lines
from tracelens.formats.transcript import Transcript
from tracelens.model import Call

_BOOKKEEPING = ("null", "change_agent_state", "agent_state_changed", "recall")
_HOUSEKEEPING_ARGUMENTS = {
    *("action", "thought", "keep_prompt", "is_confirmed", "confirmation_state", "action_risk"),
    *("security_risk", "kernel_init_code", "include_extra", "impl_source", "blocking", "hidden"),
}


def is_event(value: Any) -> bool:
    return isinstance(value, dict) and (
        (isinstance(value.get("action"), str) and {"args", "source"} <= value.keys())
        or (isinstance(value.get("observation"), str) and {"extras", "content"} <= value.keys())
        or (value.get("action") == "message" and "wait_for_response" in value)
    )


def read(events: list[dict[str, Any]]) -> Transcript:
    delegates = any(event.get("action") == "delegate" for event in events)
    return _Agent(MAIN if delegates else None).read(events[::-1])


def crash_in(events: list[dict[str, Any]]) -> str | None:
    """Why the agent was left in the state `error`, if it was."""
    changes = [e.get("extras") for e in events if e.get("observation") == "agent_state_changed"]
    last = values.mapping(changes[-1]) if changes else {}
    if last.get("agent_state") != "error":
        return None
    return values.text(last.get("reason")) or "The agent stopped with an error."


class _Agent:
    """One agent's share of the events. A delegate's lie between its call and that call's result."""

    def __init__(self, name: str | None, started_by: Call | None = None) -> None:
        self.into = Transcript(name)
        self._started_by = started_by
        self._latest: Call | None = None
        self._ids: set[str | None] = set()
        self._response: Any = None

    def read(self, remaining: list[dict[str, Any]]) -> Transcript:
        while remaining and not self._is_handed_back(remaining[-1]):
            event = remaining.pop()
            if "action" not in event:
                self._observe(event)
            elif (call := self._act(event)) and event["action"] == "delegate":
                name = values.text(_arguments(event).get("agent")) or "delegate"
                self.into.nest(call, _Agent(name, call).read(remaining))
                if remaining:
                    self.into.answer(call, **_result_of(remaining.pop()))
        return self.into

    def _is_handed_back(self, event: dict[str, Any]) -> bool:
        kind = event.get("observation")
        if not self._started_by or kind not in ("delegate", "error"):
            return False
        return kind == "delegate" or str(event.get("cause")) == self._started_by.id

    def _act(self, event: dict[str, Any]) -> Call | None:
        kind, arguments, into = event["action"], _arguments(event), self.into
        # Flattened events have no source, but only the agent waits for a response.
        is_user = kind == "message" and not arguments.get("wait_for_response")
        by_agent = (event.get("source") or ("user" if is_user else "agent")) == "agent"
        content = content_text(arguments.get("content"))
        if kind in _BOOKKEEPING:
            pass
        elif kind == "system":
            into.say("system", content)
        elif kind == "message" and not by_agent:
            into.say("user", content)
        elif not by_agent or str(kind).startswith("condensation"):
            into.say("event", values.text(event.get("message")) or f"[{kind}]")
        elif kind in ("message", "finish", "reject"):
            self._begin_turn(event)
            said = (arguments.get(key) or None for key in ("thought", "final_thought", "outputs"))
            into.say("assistant", content or "\n\n".join(filter(None, map(values.text, said))))
        else:
            self._begin_turn(event)
            return self._call(event, arguments)
        return None

    def _begin_turn(self, event: dict[str, Any]) -> None:
        """Each call of one response carries that whole response, with its usage."""
        response = values.mapping(values.dig(event, "tool_call_metadata", "model_response"))
        if not response or response != self._response:
            self.into.turn(values.usage(response.get("usage")))
            self.into.model = self.into.model or values.text(response.get("model"))
            self.into.say("reasoning", values.text(_reply(event).get("reasoning_content")))
        self._response = response

    def _call(self, event: dict[str, Any], arguments: dict[str, Any]) -> Call:
        kind, metadata = event["action"], values.mapping(event.get("tool_call_metadata"))
        if kind == "think":
            given: Any = {"thought": arguments.get("thought")}
        else:
            self.into.say("assistant", values.text(arguments.get("thought")))
            given = {
                key: value
                for key, value in arguments.items()
                if key not in _HOUSEKEEPING_ARGUMENTS and value is not None
            }
        for request in values.objects(_reply(event).get("tool_calls")):
            if request.get("id") == metadata.get("tool_call_id"):
                given = values.dig(request, "function", "arguments")
                break
        call = self.into.call(metadata.get("function_name") or kind, given, event.get("id"))
        if kind == "run":
            call.command = values.text(arguments.get("command")) or ""
        self._latest = call
        self._ids.add(call.id)
        return call

    def _observe(self, event: dict[str, Any]) -> None:
        kind, cause = event.get("observation"), event.get("cause")
        result = _result_of(event)
        if cause is not None and str(cause) in self._ids and kind != "agent_state_changed":
            self.into.result(id=cause, **({"text": None} if kind == "null" else result))
        elif kind in _BOOKKEEPING:
            pass
        elif self._latest and not self._latest.answered and not (cause and self._latest.id):
            self.into.answer(self._latest, **result)
        else:
            self.into.say("event", result["text"])


def _arguments(event: dict[str, Any]) -> dict[str, Any]:
    return values.mapping(event.get("args", event))


def _reply(event: dict[str, Any]) -> dict[str, Any]:
    choices = values.objects(values.dig(event, "tool_call_metadata", "model_response", "choices"))
    return values.mapping(choices[0].get("message")) if choices else {}


def _result_of(event: dict[str, Any]) -> dict[str, Any]:
    kind, extras = event.get("observation"), values.mapping(event.get("extras", event))
    shown = extras.get("formatted_output_and_error") or event.get("content")
    text = content_text(shown or extras.get("outputs") or shown)
    facts = without_closing_lines(text) if text and kind in ("run", "run_ipython") else {}
    code = values.first_of(values.mapping(extras.get("metadata")) | extras, "exit_code")
    if code is not None:
        facts["exit_code"] = values.integer(code)
    refused = kind in ("read", "edit") and (text or "").startswith("ERROR:")
    if kind == "error" or refused or extras.get("error") is True:
        facts["status"] = "error"
    return {"text": text, **facts}
