"""What a span's attributes mean, in the vocabulary of whichever library wrote them."""

import re
from typing import Any

from tracelens.formats import values
from tracelens.formats.spans.span import Kind, Span, kind_of
from tracelens.model import Usage
from tracelens.text.jsonio import embedded

Event = tuple[str, dict[str, Any]]

FAILED = "failed, with no message recorded"
OPENINFERENCE_KINDS = {"LLM", "TOOL", "AGENT", "CHAIN", "RETRIEVER", "EMBEDDING", "EVALUATOR"}
ADK_RESULT = "gcp.vertex.agent.tool_response"

# Each list is in order of preference.
_KIND = (
    *("mlflow.spanType", "openinference.span.kind"),
    *("gen_ai.operation.name", "traceloop.span.kind", "langsmith.span.kind", "gen_ai.span.kind"),
    *("llm.request.type", "langfuse.observation.type"),
)
_TOOL = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id", "tool_call_id")
_AGENT = ("gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id")
_MODEL = (
    *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "mlflow.llm.model"),
    "ai.model.id",
)
_ANY_INPUT = (
    *("input.value", "mlflow.spanInputs", "langfuse.observation.input", "traceloop.entity.input"),
    *("gen_ai.prompt", "ai.prompt"),
)
_ANY_OUTPUT = (
    *("output.value", "mlflow.spanOutputs", "langfuse.observation.output"),
    *("traceloop.entity.output", "gen_ai.completion", "gen_ai.output"),
)
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gen_ai.tool.input", "tool_arguments"),
    *("gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "ai.toolCall.input"),
    *(*_ANY_INPUT, "gen_ai.input.messages"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gen_ai.tool.output", "tool_response", ADK_RESULT),
    *("ai.toolCall.result", "ai.toolCall.output", *_ANY_OUTPUT, "gen_ai.output.messages"),
)
_PROMPT = ("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "ai.prompt.messages")
_REPLY = ("pydantic_ai.all_messages", "gen_ai.output.messages", "gcp.vertex.agent.llm_response")
_CACHED = [
    (
        *(f"llm.token_count.prompt_details.cache_{use}", f"gen_ai.usage.cache_{word}.input_tokens"),
        f"gen_ai.usage.cache_{word}_input_tokens",
    )
    for use, word in (("read", "read"), ("write", "creation"))
]
_PAYLOADS = {
    *(*_ARGUMENTS, *_RESULT, *_PROMPT, *_REPLY),
    *("metadata", "invocation_params", "llm.invocation_parameters", "mlflow.chat.tokenUsage"),
    "mlflow.llm.cost",
}
_NOT_METADATA = {*_PAYLOADS, *_AGENT, "model_name", "final_result", "all_messages_events", "events"}
_NOT_RECORDED = ("__REDACTED__", "[REDACTED]", "<not specified>", "<not serializable>")
_TOOL_LISTS = ("gen_ai.tool.definitions", "gen_ai.agent.tools", "mlflow.chat.tools", "llm.tools")
_TOOL_LIST_PARTS = ("llm.tools.", "llm.request.functions.", "ai.prompt.tools")
_METADATA = re.compile(
    r"(?:metadata|langsmith\.metadata|langfuse\.\w+\.metadata|ai\.telemetry\.metadata"
    r"|traceloop\.association\.properties)\.(.+)|(?:.*\btool\.|app\.)(tier|status)|([^.]+)"
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_WRAPPERS = ("message", "tool_call", "message_content")
"""OpenInference names each item of a list once more: `tool_calls.0.tool_call.id`."""


def span_of(name: str, attributes: dict[str, Any], events: list[Event]) -> Span:
    for event, about in events:
        if event.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = about | attributes
    said, replied = _event_messages(events, attributes)
    span = Span(
        name=name,
        kind=_kind(name, attributes),
        usage=_usage(attributes),
        model=values.text(values.first_of(attributes, *_MODEL)),
        agent=values.text(values.first_of(attributes, *_AGENT)),
        call_id=values.text(values.first_of(attributes, *_CALL_ID)),
        response_id=values.text(attributes.get("gen_ai.response.id")),
        metadata=_metadata(attributes),
    )
    if span.kind == "tool":
        span.name = str(values.first_of(attributes, *_TOOL, "traceloop.entity.name") or name)
        span.input, span.output = _payload(attributes, _ARGUMENTS), _payload(attributes, _RESULT)
        if said and span.input is None:
            span.input = said[-1].get("content")
        if replied and span.output is None:
            span.output = replied[-1].get("content")
    elif span.kind != "plumbing":
        span.input = _prompt(attributes, said, span.kind)
        span.output = _reply(attributes, replied, span.kind)
        span.offers_tools = _offers_tools(attributes)
    return span


def flattened(attributes: Any, prefix: str = "") -> dict[str, Any]:
    """With dotted keys, which some exports turn into nested objects."""
    flat: dict[str, Any] = {}
    for key, value in values.mapping(embedded(attributes)).items():
        if isinstance(value, dict) and prefix + key not in _PAYLOADS:
            flat |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value
    return flat


def resource_metadata(resource: dict[str, Any]) -> dict[str, Any]:
    """Without the names of hosts and users, which resources are full of."""
    named = {
        "service": resource.get("service.name"),
        "release": resource.get("service.version"),
        "environment": values.first_of(
            resource, "deployment.environment.name", "deployment.environment"
        ),
    }
    known = {k: v for k, v in named.items() if v and not str(v).startswith("unknown_service")}
    return known | _metadata(resource)


def _kind(name: str, attributes: dict[str, Any]) -> Kind:
    if stated := [kind_of(attributes[key]) for key in _KIND if key in attributes]:
        return next((kind for kind in stated if kind != "step"), "step")
    if values.first_of(attributes, *_TOOL) or name.startswith("execute_tool "):
        return "tool"
    if name.startswith(("invoke_agent", "agent_run [")) or "agent_name" in attributes:
        return "agent"
    if values.first_of(attributes, *_MODEL, *_PROMPT, "gen_ai.prompt.0.role"):
        return "plumbing" if "embed" in name.lower() else "model"
    return "step" if values.first_of(attributes, *_ANY_INPUT, *_ANY_OUTPUT) else "plumbing"


def _payload(attributes: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = attributes.get(key)
        # ADK writes `{}` for whatever it did not capture.
        blank = key.startswith("gcp.") and value in ("{}", {})
        if value is not None and value not in _NOT_RECORDED and not blank:
            return value
    return None


def _prompt(attributes: dict[str, Any], said: list[dict[str, Any]], kind: Kind) -> Any:
    listed = _numbered(attributes, "llm.input_messages") if kind == "model" else None
    prompt = (
        _payload(attributes, _PROMPT)
        or listed
        or _numbered(attributes, "gen_ai.prompt")
        or said
        or _payload(attributes, _ANY_INPUT)
    )
    if system := attributes.get("gen_ai.system_instructions"):
        return [{"role": "system", "parts": embedded(system)}, embedded(prompt)]
    return prompt


def _reply(attributes: dict[str, Any], replied: list[dict[str, Any]], kind: Kind) -> Any:
    if kind == "retriever" and (documents := _numbered(attributes, "retrieval.documents")):
        return [document.get("document", document) for document in documents]
    text, calls = attributes.get("ai.response.text"), attributes.get("ai.response.toolCalls")
    return (
        _payload(attributes, _REPLY)
        or _numbered(attributes, "llm.output_messages")
        or _numbered(attributes, "gen_ai.completion")
        or replied
        or (calls and [{"role": "assistant", "content": text}, embedded(calls)])
        or text
        or _payload(attributes, (*_ANY_OUTPUT, "ai.response.object", "final_result"))
    )


def _numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that keys such as `gen_ai.prompt.0.role` spell out."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and value not in _NOT_RECORDED:
            _plant(tree, key[len(prefix) :].split(".")[1:], value)
    items = values.objects(_with_lists(tree))
    return [item for item in items if item.keys() - {"finish_reason"}]


def _plant(tree: dict[str, Any], path: list[str], value: Any) -> None:
    if isinstance(value, list | dict) and value and path[-1:] not in (["arguments"], ["content"]):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _plant(tree, [*path, *str(key).split(".")], item)
    elif path := [step for step in path if step not in _WRAPPERS]:
        for step in path[:-1]:
            if not isinstance(tree.get(step), dict):
                tree[step] = {}
            tree = tree[step]
        tree.setdefault(path[-1], value)


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if numbers := sorted(filter(str.isdecimal, tree), key=int):
        return [_with_lists(tree[number]) for number in numbers]
    return {key: v if key == "arguments" else _with_lists(v) for key, v in tree.items()}


def _event_messages(
    events: list[Event], attributes: dict[str, Any]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The prompt and the reply, in the convention that makes each message an event."""
    inline = values.objects(embedded(attributes.get("events")))
    said, replied = [], []
    for name, about in [*events, *((str(event.get("event.name")), event) for event in inline)]:
        body = values.mapping(embedded(about.get("gen_ai.event.content"))) or about
        if role := _MESSAGE_EVENT.fullmatch(name):
            said.append({"role": role[1], **body})
        elif name == "gen_ai.choice":
            message = embedded(body.get("message", body))
            if not isinstance(message, dict) or message.keys().isdisjoint(
                ("role", "content", "tool_calls")
            ):
                message = {"content": body.get("message")}
            replied.append({"role": "assistant", **message})
    return said, replied


def _usage(attributes: dict[str, Any]) -> Usage:
    def count(new: str, old: str) -> int | None:
        keys = (
            *(f"gen_ai.usage.{new}_tokens", f"gen_ai.usage.{old}_tokens", f"llm.token_count.{old}"),
            *(f"gen_ai.aggregated_usage.{new}_tokens", f"llm.usage.{old}_tokens"),
            *(f"ai.usage.{new}Tokens", f"ai.usage.{old}Tokens"),
        )
        return values.integer(values.first_of(attributes, *keys))

    totals = ("llm.cost.total", "gen_ai.usage.cost", "operation.cost")
    itemised = values.dig(embedded(attributes.get("mlflow.llm.cost")), "total_cost")
    cost = values.number(values.first_of(attributes, *totals) or itemised)
    for side in ("input", "output") if cost is None else ():
        if (part := values.number(attributes.get(f"gen_ai.usage.{side}_cost"))) is not None:
            cost = (cost or 0) + part
    usage = values.usage(embedded(attributes.get("mlflow.chat.tokenUsage")))
    if usage.tokens is None:
        usage = Usage(count("input", "prompt"), count("output", "completion"))
        usage.total_tokens = count("total", "total")
        cached = sum(values.integer(values.first_of(attributes, *keys)) or 0 for keys in _CACHED)
        if usage.input_tokens is not None and cached > usage.input_tokens:
            usage.input_tokens += cached  # So they were counted apart, as Anthropic does.
    usage.cost = cost
    return usage


def _offers_tools(attributes: dict[str, Any]) -> bool:
    settings = values.first_of(attributes, "llm.invocation_parameters", "invocation_params")
    return (
        any(embedded(attributes.get(key)) for key in _TOOL_LISTS)
        or any(key.startswith(_TOOL_LIST_PARTS) for key in attributes)
        or bool(values.dig(embedded(settings), "tools"))
        or bool(values.dig(embedded(attributes.get("model_request_parameters")), "function_tools"))
    )


def _metadata(attributes: dict[str, Any]) -> dict[str, Any]:
    """The application's own attributes, which have no library's prefix or one meant for them."""
    metadata = dict(values.mapping(embedded(attributes.get("metadata"))))
    for key, value in attributes.items():
        if key not in _NOT_METADATA and (found := _METADATA.fullmatch(key)):
            metadata[found[found.lastindex or 0]] = value
    if session := values.first_of(attributes, "session.id", "gen_ai.conversation.id"):
        metadata["session"] = session
    return metadata
