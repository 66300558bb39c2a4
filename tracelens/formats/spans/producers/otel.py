"""OpenTelemetry spans as OTLP JSON, Tempo, Jaeger, Phoenix and the SDKs' flat dumps write them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tracelens.formats import values
from tracelens.formats.spans.payloads import unquoted
from tracelens.formats.spans.producers import conventions
from tracelens.formats.spans.scores import Score, score_of
from tracelens.formats.spans.shapes import Piece, folded, hex_id, span_field, start_of
from tracelens.formats.spans.span import Span, Trace

_EVALUATION = "gen_ai.evaluation."
_ISO_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?")


def read(pieces: list[Piece], logs: list[Piece], trace: Trace) -> None:
    trace.format = "otel-genai"
    events = _logged_events(logs)
    for piece in pieces:
        resource = piece.resource[1] if piece.resource else piece.record.get("resource")
        about = _attributes(values.dig(resource, "attributes") or resource)
        trace.whole.metadata = conventions.resource_metadata(about) | trace.whole.metadata
        for fields in _with_children(piece.record):
            add_span(fields, trace, events.get(str(fields.get("spanid")), []))


def add_span(fields: dict[str, Any], trace: Trace, logs: Sequence[conventions.Event] = ()) -> None:
    attributes = _attributes(values.first_of(fields, "attributes", "spanattributes", "tags"))
    ungraded = {key: v for key, v in attributes.items() if not key.startswith(_EVALUATION)}
    if str(fields.get("spankind")).upper() in conventions.OPENINFERENCE_KINDS:
        attributes.setdefault("openinference.span.kind", fields["spankind"])
    if "mlflow.spanType" in attributes:
        trace.format = "mlflow"
        attributes = _attributes({key: unquoted(value) for key, value in attributes.items()})
    elif "openinference.span.kind" in attributes and trace.format != "mlflow":
        trace.format = "openinference"
    name = str(values.first_of(fields, "name", "operationname", "spanname") or "")
    logged = [*_events(fields), *logs]
    events = [event for event in logged if not event[0].startswith(_EVALUATION)]
    span = conventions.span_of(name, attributes, events)
    id = span_field(fields, "spanid")
    span.id, span.parent = hex_id(id, 16) or "", hex_id(_parent(fields), 16)
    span.error = _error(fields, attributes, events)
    span.recorded = [id, name, ungraded, events] if ungraded or events else None
    _set_times(fields, span)
    trace.spans.append(span)
    for about in (attributes, *(about for _, about in logged)):
        if f"{_EVALUATION}name" in about:
            trace.scores.append(_evaluation(about))
    trace.scores += map(score_of, values.objects(fields.get("annotations")))


def _with_children(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    fields = folded(record)
    # A table of Phoenix's has a column for each attribute.
    columns = {k[11:]: v for k, v in record.items() if k.startswith("attributes.")}
    yield {"attributes": columns, **fields} if columns else fields
    for child in values.objects(values.first_of(fields, "childspans", "children")):
        yield from _with_children(child)


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, list):
        listed = _pairs(listed)
    return conventions.flattened(listed)


def _pairs(listed: Any) -> dict[str, Any]:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in values.objects(listed)}


def _value(typed: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(typed, dict):
        return typed
    for kind, value in folded(typed).items():
        if kind == "arrayvalue":
            return [_value(item) for item in values.objects(values.dig(value, "values"))]
        if kind == "kvlistvalue":
            return _pairs(values.dig(value, "values"))
        return values.integer(value) if kind == "intvalue" else value
    return None


def _events(fields: dict[str, Any]) -> Iterator[conventions.Event]:
    for event in values.objects(values.first_of(fields, "events", "spanevents", "logs")):
        listed = values.first_of(event, "attributes", "Attributes", "fields")
        about = _pairs(listed) if isinstance(listed, list) else values.mapping(listed)
        name = values.first_of(event, "name", "Name", "event_name") or about.get("event")
        yield str(name or ""), about
        yield from _body_events(values.mapping(event.get("body")))


def _logged_events(logs: list[Piece]) -> dict[str, list[conventions.Event]]:
    """By span, the GenAI events that were sent as log records."""
    events: dict[str, list[conventions.Event]] = {}
    for fields in (folded(piece.record) for piece in logs):
        listed, body = fields.get("attributes"), fields.get("body")
        is_typed = not isinstance(listed, dict)
        body = values.mapping(_value(body) if is_typed else body)
        about = (_pairs(listed) if is_typed else values.mapping(listed)) | body
        name = str(fields.get("eventname") or about.get("event.name"))
        own = events.setdefault(str(fields["spanid"]), [])
        own += [(name, about)] if name.startswith("gen_ai.") else _body_events(body)
    return events


def _body_events(body: dict[str, Any]) -> Iterator[conventions.Event]:
    """AWS's distribution moves a span's content into a log record. This puts it back."""
    for side in ("input", "output"):
        messages = values.objects(values.dig(body, side, "messages"))
        for message in messages:
            content = message.get("content")
            if len(messages) == 1 and isinstance(content, str):
                yield f"gen_ai.content.{side}", {f"{side}.value": content}
            else:
                name = "choice" if side == "output" else f"{message.get('role')}.message"
                yield f"gen_ai.{name}", values.mapping(content) or {"content": content}


def _parent(fields: dict[str, Any]) -> Any:
    context = values.first_of(fields, "parent", "parentspancontext")
    references = values.objects(fields.get("references") or [context])
    own = values.first_of(fields, "parentspanid", "parentid")
    return own or (folded(references[0]).get("spanid") if references else context)


def _set_times(fields: dict[str, Any], span: Span) -> None:
    if "starttimeunixnano" in fields:
        start, end = (values.number(fields.get(f"{at}timeunixnano")) for at in ("start", "end"))
        span.start, span.end = start and start / 1e9, end / 1e9 if end else None
        return
    span.start = _moment(start_of(fields))
    span.end = _moment(values.first_of(fields, "endtime", "endtimestamp"))
    duration = fields.get("duration")
    if span.start is None or span.end is not None:
        return
    if parts := _ISO_DURATION.fullmatch(str(duration)):
        hours, minutes, seconds = map(float, parts.groups(0))
        span.end = span.start + 3600 * hours + 60 * minutes + seconds
    elif (count := values.number(duration)) is not None:
        # Jaeger counts microseconds; ClickHouse, which gives the start as text, nanoseconds.
        span.end = span.start + count / (1e9 if isinstance(start_of(fields), str) else 1e6)


def _moment(value: Any) -> float | None:
    """JavaScript writes seconds and nanoseconds as a pair."""
    if isinstance(value, list) and len(value) == 2:
        return (values.number(value[0]) or 0) + (values.number(value[1]) or 0) / 1e9
    return values.moment(value)


def _error(
    fields: dict[str, Any], attributes: dict[str, Any], events: list[conventions.Event]
) -> str | None:
    status = folded(fields.get("status")) or fields
    code = values.first_of(status, "code", "statuscode", "status")
    word = str(code or attributes.get("otel.status_code")).lower()
    word = word.removeprefix("status_code_").removeprefix("statuscode.")
    raised = next((about for name, about in reversed(events) if name == "exception"), {})
    marked = raised or attributes.get("error.type") or attributes.get("error") in (True, "true")
    if word not in ("error", "2") and (not marked or word in ("ok", "1")):
        return None
    exception = [raised.get("exception.type"), raised.get("exception.message")]
    return str(
        ": ".join(str(part) for part in exception if part)
        or values.first_of(status, "message", "description", "statusmessage")
        or values.first_of(attributes, "otel.status_description", "error.message", "error.type")
        or conventions.FAILED
    )


def _evaluation(about: dict[str, Any]) -> Score:
    def field(*names: str) -> Any:
        return values.first_of(about, *(_EVALUATION + name for name in names))

    comment = values.text(field("explanation")) or ""
    return Score(str(field("name")), field("score.label", "score.value"), "evaluator", comment)
