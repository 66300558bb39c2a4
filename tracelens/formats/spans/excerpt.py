"""One span's messages as steps, before it is known which of them were told already."""

from typing import Any, NamedTuple

from tracelens.formats import values
from tracelens.formats.content import is_part
from tracelens.formats.dialects import gemini, openai_responses, parts, read_messages
from tracelens.formats.dialects.declared import declared
from tracelens.formats.spans import payloads
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Role, Step
from tracelens.text.jsonio import embedded


class Result(NamedTuple):
    text: str | None
    id: str | None
    tool: str | None
    facts: dict[str, Any]


class Excerpt(Transcript):
    def __init__(self, messages: list[dict[str, Any]]) -> None:
        super().__init__()
        self.results: dict[Step, Result] = {}
        """By the call that each answers, or by its own step if the call is not in the excerpt."""
        for message in messages:
            self.agent = None  # Who acts is for the spans to say.
            if not payloads.is_tool_definition(message):
                self._read(message)

    def result(
        self, text: str | None, id: Any = None, tool: Any = None, **facts: Any
    ) -> Call | None:
        if text and text.startswith("{") and (inner := _unwrapped(embedded(text))):
            text, facts = inner.text, inner.facts | {k: v for k, v in facts.items() if v}
        call = super().result(text, id, tool, **facts)
        self.results[call or self.steps[-1]] = Result(text, values.text(id), tool, facts)
        return call

    def _read(self, message: dict[str, Any]) -> None:
        if "role" not in message and openai_responses.claims(message):
            openai_responses.read_item(message, self)
        elif "role" not in message or gemini.claims(message):
            read_messages([message], self)
        else:
            self._read_by_role(message)

    def _read_by_role(self, message: dict[str, Any]) -> None:
        """Tracers mix dialects even within a message: Anthropic's blocks, OpenAI's calls."""
        role = parts.ROLES.get(str(message["role"]).lower(), "event")
        content = values.first_of(message, "parts", "contents", "blocks") or message.get("content")
        listed = _parts_of(content)
        extra = values.mapping(message.get("additional_kwargs"))
        if _are_calls(calls := embedded(content)):
            read_messages([{"role": "assistant", "tool_calls": calls}], self)
        elif role == "result" and not any(map(_is_result, listed or [])):
            id = message.get("tool_call_id") or extra.get("tool_call_id") or message.get("id")
            text = parts.result_text(listed or content)
            self.result(text, id, message.get("name"), **declared(message))
        elif role == "assistant":
            calls = embedded(message.get("tool_calls")) or extra.get("tool_calls")
            own = bool(listed and any(map(parts.is_part, listed)))
            reply = {
                "type": "ai",
                "content": None if own else listed or content,
                "tool_calls": calls,
                "additional_kwargs": extra | _legacy_call(message) | message,
                "usage_metadata": values.first_of(message, "usage_metadata", "usage"),
            }
            if listed and own:
                self.turn()
                parts.read_parts([p for p in listed if not (calls and _is_call(p))], role, self)
            if calls or not own:
                read_messages([reply], self)
        elif listed:
            parts.read_parts(listed, "user" if role == "result" else role, self)
        else:
            self.say(role, parts.result_text(content))


def excerpt_of(payload: Any, role: Role = "assistant", response: Any = None) -> Excerpt:
    messages = payloads.messages_in(payload, role)
    if not messages and (text := payloads.text_in(payload, role)):
        messages = [{"role": role, "content": text}]
    if role == "user" and not any(message.get("role") == "system" for message in messages):
        # A response of OpenAI's repeats the instructions, and may be the only place that has them.
        echoed = response if values.dig(embedded(response), "object") == "response" else None
        messages = (payloads.system_in(payload) or payloads.system_in(echoed)) + messages
    return Excerpt(messages)


def result_in(payload: Any) -> Result:
    """What a tool span gave, which may be a whole message or sit in a wrapper."""
    value = embedded(payload)
    if isinstance(value, dict) and value.keys() in ({"output"}, {"result"}, {"output", "kwargs"}):
        inner = values.first_of(value, "output", "result")
        return result_in("" if inner is None else inner)
    if inner := _unwrapped(value):
        return inner
    # A tool may well return a conversation, so only what names a call is taken for its result.
    told = payloads.messages_in(value, "tool")
    results = list(Excerpt(told).results.values()) if told else []
    is_update = isinstance(value, dict) and "update" in value
    if results and results[-1].id and (len(told) == 1 or is_update):
        return results[-1]
    text = parts.result_text(value)
    is_text = isinstance(payload, str) and text is not None and text[:1] in ("{", "[")
    return Result(payload if is_text and embedded(text) == value else text, None, None, {})


def _unwrapped(value: Any) -> Result | None:
    """A result in the envelope of MCP, Bedrock, ADK or Microsoft's agent framework."""
    if not isinstance(value, dict):
        return None
    content, id = value.get("content"), values.first_of(value, "toolUseId", "call_id", "id")
    if value.get("type") == "function_result":
        inner = value.get("result")
    elif value.keys() in ({"name", "response"}, {"id", "name", "response"}):
        inner = value["response"]
    elif isinstance(content, list) and (
        "toolUseId" in value or "isError" in value or (len(value) == 1 and _parts_of(content))
    ):
        inner = content or value.get("structuredContent") or ""
    else:
        return None
    failed = value.get("isError") or value.get("status") == "error" or value.get("exception")
    facts = {"status": "error"} if failed else {}
    return Result(parts.result_text(inner), values.text(id), None, facts)


def _parts_of(content: Any) -> list[Any] | None:
    """Content as a list of parts, which an attribute can only hold as JSON text."""
    listed = embedded(content)
    if not isinstance(listed, list) or not listed:
        return None
    if listed is content:
        return listed if any(map(_is_any_part, listed)) or isinstance(listed[0], str) else None
    return listed if all(map(_is_any_part, listed)) else None


def _is_any_part(value: Any) -> bool:
    kind = str(values.dig(value, "type"))
    is_block = kind.endswith(("tool_use", "tool_result", "thinking"))
    return is_block or is_part(value) or parts.is_part(value)


def _is_result(part: Any) -> bool:
    kind = str(values.dig(part, "type"))
    marks = ("tool_call_response", "tool_result", "tool-result", "tool-error")
    return kind in marks or values.dig(part, "toolResult") is not None


def _is_call(part: Any) -> bool:
    kind = values.dig(part, "type")
    return kind in ("tool_call", "tool_use") or values.dig(part, "toolUse") is not None


def _are_calls(content: Any) -> bool:
    """A tracer that knows only text may write a reply's calls as its content."""
    return isinstance(content, list) and any(
        "arguments" in values.mapping(values.dig(item, "function")) for item in content[:1]
    )


def _legacy_call(message: dict[str, Any]) -> dict[str, Any]:
    if name := message.get("function_call_name"):
        arguments = message.get("function_call_arguments_json")
        return {"function_call": {"name": name, "arguments": arguments}}
    return {}
