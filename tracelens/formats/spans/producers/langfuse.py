"""Langfuse traces and observations, from the UI, the API, an SDK or a bulk export."""

from typing import Any

from tracelens.formats import values
from tracelens.formats.spans.payloads import unquoted
from tracelens.formats.spans.producers import conventions
from tracelens.formats.spans.scores import score_of
from tracelens.formats.spans.shapes import Piece, folded
from tracelens.formats.spans.span import Span, Trace, kind_of
from tracelens.model import Usage
from tracelens.text.jsonio import embedded


def read(pieces: list[Piece], trace: Trace) -> None:
    trace.format = "langfuse"
    about: dict[str, Any] = {}
    listed: list[dict[str, Any]] = []
    for piece in pieces:
        fields = folded(piece.record)
        if piece.shape == "observation":
            listed.append(fields)
        else:
            about |= fields
            listed[:0] = map(folded, values.objects(fields.get("observations")))
    # A download lists each observation twice, first without its content.
    observations: dict[str, dict[str, Any]] = {}
    for fields in listed:
        observations.setdefault(str(fields.get("id")), {}).update(fields)
    trace.spans = [_span_of(fields) for fields in observations.values()]
    _read_whole(about, listed[0] if listed else {}, trace)
    holders = [about, *observations.values()]
    scores = [score for holder in holders for score in values.objects(holder.get("scores"))]
    unique = {str(score.get("id", position)): score for position, score in enumerate(scores)}
    trace.scores = [score_of(score) for score in unique.values()]


def _read_whole(about: dict[str, Any], observation: dict[str, Any], trace: Trace) -> None:
    """Observations that come without their trace repeat some of its fields."""
    whole, known = trace.whole, observation | about
    whole.name = values.text(about.get("name") or known.get("tracename")) or ""
    whole.input, whole.output = unquoted(about.get("input")), unquoted(about.get("output"))
    whole.start = values.moment(about.get("timestamp"))
    whole.recorded = None if trace.spans else [about.get("input"), about.get("output")]
    whole.metadata = values.mapping(embedded(about.get("metadata"))) | {
        "session": known.get("sessionid"),
        "release": known.get("release"),
        "environment": known.get("environment"),
    }
    if isinstance(tags := known.get("tags"), list):
        trace.tags = [str(tag) for tag in tags]


def _span_of(fields: dict[str, Any]) -> Span:
    metadata = values.mapping(embedded(fields.get("metadata")))
    attributes = conventions.flattened(metadata.get("attributes"))
    name, word = values.text(fields.get("name")) or "", str(fields.get("type")).upper()
    if word != "SPAN":  # Langfuse's word for a span that it did not recognise
        attributes = attributes | {"langfuse.observation.type": word}
    span = conventions.span_of(name, attributes, [])
    if span.kind == "plumbing":
        span.kind = kind_of(word)
    span.id, span.parent = str(fields.get("id")), values.text(fields.get("parentobservationid"))
    span.start = values.moment(fields.get("starttime"))
    span.end = values.moment(fields.get("endtime"))
    # For an ADK tool, Langfuse takes these from the wrong attributes.
    if span.kind != "tool" or conventions.ADK_RESULT not in attributes:
        span.input = unquoted(fields.get("input", span.input))
        span.output = unquoted(fields.get("output", span.output))
    if str(fields.get("level")).upper() == "ERROR":
        span.error = values.text(fields.get("statusmessage")) or conventions.FAILED
    span.usage = _usage(fields)
    span.model = values.text(values.first_of(fields, "model", "providedmodelname")) or span.model
    span.offers_tools |= bool(
        fields.get("tooldefinitions")
        or metadata.get("tools")
        or values.dig(fields, "modelparameters", "tools")
    )
    span.metadata |= metadata
    span.recorded = [fields.get(key) for key in ("id", "name", "input", "output")]
    return span


def _usage(fields: dict[str, Any]) -> Usage:
    """Cached and reasoning tokens are counted apart, but are in the total. Zero means unknown."""
    details = values.mapping(embedded(fields.get("usagedetails") or fields.get("usage")))
    counts = {key: values.integer(value) or 0 for key, value in details.items()}
    given = sum(count for key, count in counts.items() if key.startswith("output"))
    taken = sum(count for key, count in counts.items() if "input" in key)
    total = counts.get("total")
    if taken or given:
        usage = Usage(total - given if total and total >= given else taken, given)
    else:
        usage = Usage(total_tokens=total) if total else values.usage(details)
    cost = values.first_of(fields, "totalcost", "calculatedtotalcost")
    usage.cost = values.number(values.dig(fields, "costdetails", "total") or cost) or None
    return usage if usage.tokens else Usage(cost=usage.cost)
