"""The events of the OpenHands SDK, each of which names its `kind`."""

from typing import Any

from tracelens.formats import values
from tracelens.formats.content import content_text
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Usage

_FINISH = "finish"
_COMMENTARY = ("security_risk", "summary")
"""Arguments added to every tool. They differ between calls that are otherwise the same."""
_NOTICES = {
    "Condensation": "Earlier steps were condensed.",
    "PauseEvent": "Paused by the user.",
    "InterruptEvent": "Interrupted by the user.",
    "ConversationErrorEvent": "The conversation failed.",
}


def is_event(value: Any) -> bool:
    return isinstance(value, dict) and "source" in value and _kind(value).endswith("Event")


def read(
    events: list[dict[str, Any]], metrics: list[dict[str, Any]], into: Transcript, source: Source
) -> None:
    usages = {
        str(usage.get("response_id")): values.usage(usage)
        for of_one_model in metrics
        for usage in values.objects(of_one_model.get("token_usages"))
    }
    # Another program's agent reports each call several times as it progresses.
    relayed = {str(e.get("tool_call_id")): e for e in events if _kind(e) == "ACPToolCallEvent"}
    response = None
    for event in events:
        kind = _kind(event)
        if kind == "ActionEvent" or (kind == "MessageEvent" and event.get("source") == "agent"):
            if response is None or event.get("llm_response_id") != response:
                response = event.get("llm_response_id")
                into.turn(usages.pop(str(response), Usage()))
            _read_reply(event, into)
        elif kind == "MessageEvent":
            text = content_text(values.dig(event, "llm_message", "content") or None)
            into.say("user" if event.get("source") == "user" else "event", text)
        elif kind == "SystemPromptEvent":
            into.say("system", content_text(event.get("system_prompt")))
        elif kind in ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation"):
            _read_result(event, into)
        elif kind in _NOTICES:
            detail = values.text(values.first_of(event, "summary", "detail")) or ""
            into.say("event", f"{_NOTICES[kind]} {detail}".strip())
        elif last := relayed.pop(str(event.get("tool_call_id")), None):
            _read_relayed(last, into)
        else:
            source.pass_over(f"event of kind {kind}")


def crash_in(events: list[dict[str, Any]]) -> str | None:
    """An error after which the agent did nothing more."""
    for event in reversed(events):
        if _kind(event) == "ConversationErrorEvent":
            return f"{event.get('code')}: {event.get('detail')}"
        if event.get("source") == "agent":
            break
    return None


def _kind(event: dict[str, Any]) -> str:
    return str(event.get("kind"))


def _read_reply(event: dict[str, Any], into: Transcript) -> None:
    message = values.mapping(event.get("llm_message")) or event
    blocks = values.objects(message.get("thinking_blocks"))
    thinking = "\n\n".join(values.text(block.get("thinking")) or "" for block in blocks)
    into.say("reasoning", values.text(message.get("reasoning_content")) or thinking)
    into.say("assistant", content_text(message.get("content") or message.get("thought") or None))
    if event.get("tool_name") == _FINISH and event.get("action"):
        into.say("assistant", values.text(values.dig(event, "action", "message")))
    elif _kind(event) == "ActionEvent":
        request = values.mapping(event.get("tool_call"))
        given = values.mapping(request.get("function", request)).get("arguments")
        call = into.call(
            event.get("tool_name"), given or event.get("action"), event.get("tool_call_id")
        )
        if isinstance(call.arguments, dict):
            own = values.mapping(event.get("action"))
            call.arguments = {
                key: value
                for key, value in call.arguments.items()
                if key not in _COMMENTARY or key in own
            }


def _read_result(event: dict[str, Any], into: Transcript) -> None:
    id, observation = event.get("tool_call_id"), values.mapping(event.get("observation"))
    if _kind(event) != "ObservationEvent":
        reason = values.first_of(event, "error", "rejection_reason")
        into.result(values.text(reason), id, status="error")
    elif event.get("tool_name") != _FINISH:
        failed = observation.get("is_error") or observation.get("error")
        content = observation.get("content", observation.get("output", observation))
        into.result(
            content_text(content or observation.get("error") or ""),
            id,
            status="error" if failed else None,
            exit_code=values.integer(observation.get("exit_code")),
        )


def _read_relayed(event: dict[str, Any], into: Transcript) -> None:
    into.turn()
    call = into.call(event.get("tool_kind") or event.get("title"), event.get("raw_input"))
    if event.get("tool_kind") == "execute":
        call.command = values.text(values.dig(call.arguments, "command"))
    if event.get("status") not in ("pending", "in_progress"):
        failed = event.get("is_error") or event.get("status") == "failed"
        text = content_text(values.first_of(event, "raw_output", "content"))
        into.answer(call, text, status="error" if failed else None)
