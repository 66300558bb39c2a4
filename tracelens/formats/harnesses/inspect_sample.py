"""One sample of an Inspect log as a run."""

from collections import Counter
from itertools import groupby
from typing import Any

from tracelens.formats import values
from tracelens.formats.content import content_text, is_part
from tracelens.formats.harnesses import inspect_scores
from tracelens.formats.harnesses.inspect_events import Events
from tracelens.formats.harnesses.naming import fingerprint_of, mark_of
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Role, Run
from tracelens.model.run import digest_of
from tracelens.text.jsonio import as_text

_REFERENCES = ("attachment://", "tc://")
_FINGERPRINT = {
    "harness": ("eval", "packages", "inspect_ai"),
    "commit": ("eval", "revision", "commit"),
    "dataset": ("eval", "dataset", "name"),
    "task_version": ("eval", "task_version"),
    "task_args": ("eval", "task_args"),
    "solver": ("eval", "solver"),
    "temperature": ("plan", "config", "temperature"),
    "reasoning_effort": ("plan", "config", "reasoning_effort"),
}


def run_of(sample: Any, header: dict[str, Any], source: Source) -> Run:
    if not isinstance(sample, dict) or "id" not in sample:
        raise ValueError("not an Inspect sample: it has no id")
    get, spec = sample.get, values.mapping(header.get("eval"))
    attachments = values.mapping(get("attachments") or values.dig(sample, "transcript", "content"))
    messages = _resolved(values.objects(get("messages")) or _input_and_output(sample), attachments)
    events = Events(get("events") or values.dig(sample, "transcript", "events"))
    transcript = Transcript()
    for message in messages:
        _read_message(message, events, transcript)
    called = Counter(step.tool for step in transcript.steps if isinstance(step, Call))
    called_inside = _nest_delegated(events, attachments, transcript)
    if unseen := events.called - called - called_inside:
        listed = ", ".join(f"{tool} ({count})" for tool, count in unseen.items())
        transcript.say("event", f"Further calls are only in the source record's events: {listed}")
    # An agent whose calls are all unseen did not answer without tools.
    tools_on_offer = bool(called) or (_offered_tools(events, header) and not unseen)

    id, epoch, model = get("id"), get("epoch"), values.text(spec.get("model"))
    # Every task numbers its samples from 1, and one task may be run on one model in several ways.
    task = (values.text(spec.get("task")) or "").rpartition("/")[2]
    log = mark_of(spec.get("task_id"), spec.get("created")) if spec else None
    metadata = values.mapping(get("metadata"))
    run = transcript.run(
        digest_of(messages, id=id, task=spec.get("task_id"), trial=epoch, model=spec.get("model")),
        task="/".join(filter(None, (task, as_text(id)))),
        trial=values.integer(epoch),
        experiment=" ".join(filter(None, (task, model, log))),
        model=model,
        world=task or None,
        category=values.text(metadata.get("category")),
        tags=[as_text(tag) for tag in _listed(header.get("tags") or spec.get("tags"))],
        fingerprint=fingerprint_of(header, _FINGERPRINT),
        started=values.moment(get("started_at") or events.started),
        seconds=values.number(get("total_time")),
        usage=events.agent_usage(values.mapping(get("model_usage"))),
        error=values.text(values.dig(sample, "error", "message") or get("error") or None),
        expected=get("target") or None,
        tools_on_offer=tools_on_offer,
        metadata=metadata | _circumstances(sample, header, events),
        record=sample,
    )
    inspect_scores.grade(run, sample, header, source.pass_at)
    return run


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _input_and_output(sample: dict[str, Any]) -> list[dict[str, Any]]:
    """All there is of a sample that crashed early, or whose solver kept no messages."""
    given = sample.get("input")
    choices = values.objects(values.dig(sample, "output", "choices"))
    asked = given if isinstance(given, list) else [{"role": "user", "content": given}]
    return values.objects([*asked, *(choice.get("message") for choice in choices[:1])])


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, str) and value.startswith(_REFERENCES):
        return attachments.get(value.partition("://")[2], value)
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


def _nest_delegated(events: Events, attachments: dict[str, Any], into: Transcript) -> Counter[str]:
    """Calls that only events hold are told, but not counted: a run's calls are its messages'."""
    calls = [step for step in into.steps if isinstance(step, Call)]
    uses = Counter(call.id for call in calls)
    told: Counter[str] = Counter()
    for call in (call for call in calls if uses[call.id] == 1):
        child = Transcript(call.tool.removeprefix("transfer_to_"))
        for event in _resolved(events.delegated.get(str(call.id), []), attachments):
            if not uses[values.text(event.get("id"))]:
                result = values.dig(event, "error", "message") or content_text(event.get("result"))
                request = f"{event.get('function')} {as_text(event.get('arguments'))}"
                child.say("event", f"{request}\n{result or ''}".strip())
                told[str(event.get("function"))] += 1
        if child.steps:
            into.nest(call, child)
    return told


def _read_message(message: dict[str, Any], events: Events, into: Transcript) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "assistant":
        into.turn(events.replies.get(values.text(message.get("id"))))
        _read_content(content, "assistant", into)
        for request in values.objects(message.get("tool_calls")):
            into.call(request.get("function"), request.get("arguments"), request.get("id"))
    elif role == "tool" or (role is None and "tool_call_id" in message):
        id, text, error = message.get("tool_call_id"), content_text(content), message.get("error")
        if error:
            complaint = as_text(values.dig(error, "message") or error)
            text = complaint if not text or text in complaint else f"{complaint}\n{text}"
        seconds = events.seconds.get(values.text(message.get("id")))
        status = "error" if error else None
        into.result(text, id, message.get("function"), status=status, seconds=seconds)
    else:
        # A user message that names calls only carries the images of their results.
        person = role == "user" and not message.get("tool_call_id")
        _read_content(
            content, "user" if person else "system" if role == "system" else "event", into
        )


def _read_content(content: Any, role: Role, into: Transcript) -> None:
    if not values.objects(content):
        into.say(role, content_text(content or None))
        return
    for plain, blocks in groupby(values.objects(content), is_part):
        if plain:
            into.say(role, content_text(list(blocks)))
        else:
            for block in blocks:
                _read_block(block, into)


def _read_block(block: dict[str, Any], into: Transcript) -> None:
    get = block.get
    if get("type") == "reasoning":
        thought = None if get("redacted") else get("reasoning")
        into.say("reasoning", values.text(thought or get("summary")) or "[redacted]")
    elif get("type") == "tool_use":  # Run by the provider, which often keeps the result to itself.
        call = into.call(get("name") or get("tool_type"), get("arguments"), get("id"))
        result = values.text(get("error") or get("result"))
        into.answer(call, result, status="error" if get("error") else None)
    else:
        into.say("event", f"[{get('type')} block]")


def _circumstances(sample: dict[str, Any], log: dict[str, Any], events: Events) -> dict[str, Any]:
    found = {
        "sample_id": sample["id"],
        "log_status": log.get("status"),
        "limit": values.dig(sample, "limit", "type"),
        "retries": len(values.objects(sample.get("error_retries"))) or None,
        "invalidated": bool(sample.get("invalidation")) or None,
        "grader_tokens": events.grader_usage.tokens,
    }
    return {key: value for key, value in found.items() if value is not None}


def _offered_tools(events: Events, header: dict[str, Any]) -> bool:
    if events.offered is None:
        return "tools" in as_text(values.dig(header, "plan", "steps"))
    return bool(events.offered)
