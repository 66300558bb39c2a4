"""What one row of promptfoo's results holds: a conversation, its cost and its assertions."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tracelens.formats import values
from tracelens.formats.content import content_text
from tracelens.formats.dialects import anthropic, gemini, is_message, openai_chat, read_messages
from tracelens.formats.transcript import Transcript
from tracelens.model import HARNESS, OUTCOME, Grade, Usage, Verdict, parse_verdict
from tracelens.text.jsonio import as_text, embedded

_LONGEST_VALUE = 200


def transcript_of(row: dict[str, Any]) -> Transcript:
    transcript = Transcript()
    response = values.mapping(row.get("response"))
    extra = values.mapping(row.get("metadata")) | values.mapping(response.get("metadata"))
    # Simulated users and attacks of several turns keep the whole conversation apart.
    conversation = _chat(extra.get("messages"))
    prompt = response.get("prompt") or values.dig(row, "prompt", "raw")
    read_messages(
        conversation or _chat(prompt) or [{"role": "user", "content": prompt}], transcript
    )
    if any(message.get("role") == "assistant" for message in conversation):
        return transcript
    for made in values.objects(extra.get("toolCalls")):
        transcript.turn()
        request = values.mapping(made.get("function")) or made
        call = transcript.call(request.get("name"), values.first_of(request, "input", "arguments"))
        result = content_text(values.first_of(made, "output", "result"))
        transcript.answer(call, result, status="error" if made.get("is_error") else None)
    _read_output(response.get("output"), transcript)
    return transcript


def is_replay(row: dict[str, Any]) -> bool:
    """A reply from promptfoo's cache, whose latency says nothing about the provider."""
    counts = values.mapping(values.dig(row, "response", "tokenUsage"))
    only_cached = counts.get("cached") and not counts.get("prompt")
    return bool(values.dig(row, "response", "cached") or only_cached)


def usage_of(row: dict[str, Any]) -> Usage:
    """The provider's alone. promptfoo writes 0 for what it does not know."""
    counts = values.mapping(values.dig(row, "response", "tokenUsage"))
    taken, given, total, cached = (
        values.integer(counts.get(key)) or None
        for key in ("prompt", "completion", "total", "cached")
    )
    cost = values.number(row.get("cost") or values.dig(row, "response", "cost"))
    if taken and total:  # Some providers leave reasoning out of the completion's count.
        given = max(given or 0, total - taken - (cached or 0)) or None
    return Usage(taken, given, cost or None, total or cached)


def expected_tools(row: dict[str, Any]) -> list[str]:
    assertions = values.objects(values.dig(row, "testCase", "assert"))
    named = [one.get("value") for one in assertions if one.get("type") == "tool-call-f1"]
    lists = (value.split(",") if isinstance(value, str) else value for value in named)
    names = (name for listed in lists if isinstance(listed, list) for name in listed)
    return list(dict.fromkeys(name.strip() for name in names if isinstance(name, str)))


def grades_of(row: dict[str, Any]) -> Iterator[Grade]:
    """The outcome, then each assertion as a criterion named by its metric or else its type."""
    grading = values.mapping(row.get("gradingResult"))
    yield Grade(
        OUTCOME, _verdict(row["success"]), HARNESS, values.text(grading.get("reason")) or ""
    )
    alone = [grading] if grading.get("assertion") else []
    uses = Counter([OUTCOME])
    for result in values.objects(grading.get("componentResults")) or alone:
        about = values.mapping(result.get("metadata"))
        assertion = values.mapping(result.get("assertion") or about.get("assertionSet"))
        kind = values.text(assertion.get("type")) or "assertion"
        name = values.text(assertion.get("metric")) or kind
        uses[name] += 1
        weight = values.number(assertion.get("weight"))
        yield Grade(
            name if uses[name] == 1 else f"{name} {uses[name]}",
            "unknown" if about.get("graderError") else _verdict(result.get("pass")),
            kind,
            _reason(result, assertion),
            1.0 if weight is None or weight < 0 else weight,
        )


def _chat(value: Any) -> list[dict[str, Any]]:
    """The messages of a prompt that is a chat, which it usually holds as JSON text."""
    messages = values.objects(embedded(value))
    return messages if any(map(is_message, messages)) else []


def _read_output(output: Any, into: Transcript) -> None:
    """An output is text or data, or a provider's request for tools, which nobody answers."""
    value = embedded(output)
    items = values.objects(value if isinstance(value, list) else [value])
    into.turn()
    if any(item.get("type") == "tool_use" for item in items):
        anthropic.read_content(items, "assistant", into)
    elif any("functionCall" in item for item in items):
        gemini.read_content({"role": "model", "parts": items}, into)
    elif items and all(map(_is_request, items)):
        openai_chat.read_calls({"tool_calls": items}, into)
    elif isinstance(value, dict) and value.get("tool_calls"):
        openai_chat.read([value | {"role": "assistant"}], into)
    else:
        into.say("assistant", content_text(output))


def _is_request(item: dict[str, Any]) -> bool:
    return (
        "arguments" in values.mapping(item.get("function")) or item.get("type") == "function_call"
    )


def _verdict(passed: Any) -> Verdict:
    return parse_verdict(passed) or "unknown"


def _reason(result: dict[str, Any], assertion: dict[str, Any]) -> str:
    """With what was asserted, since "Assertion passed" alone does not say."""
    reason = values.text(result.get("reason")) or ""
    asserted = " ".join(as_text(assertion.get("value") or "").split())
    if asserted in reason:
        return reason
    if len(asserted) > _LONGEST_VALUE:
        asserted = f"{asserted[:_LONGEST_VALUE]}…"
    return f"{reason} (asserted: {asserted})".strip()
