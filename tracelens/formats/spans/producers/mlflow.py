"""MLflow traces: OpenTelemetry spans whose every attribute is JSON text, with assessments."""

from typing import Any

from tracelens.formats import values
from tracelens.formats.spans.payloads import unquoted
from tracelens.formats.spans.producers import otel
from tracelens.formats.spans.scores import Score
from tracelens.formats.spans.shapes import folded
from tracelens.formats.spans.span import Trace


def read(record: dict[str, Any], trace: Trace) -> None:
    info = values.mapping(record.get("info", record))
    for fields in map(folded, values.objects(record.get("data", record)["spans"])):
        otel.add_span(fields, trace)
    trace.format = "mlflow"
    about = values.mapping(values.first_of(info, "trace_metadata", "request_metadata"))
    about = about | values.mapping(info.get("tags"))
    trace.whole.metadata = {key: v for key, v in about.items() if not key.startswith("mlflow.")}
    trace.whole.metadata["session"] = about.get("mlflow.trace.session")
    for assessment in values.objects(info.get("assessments")):
        # One that was overridden stays in the list.
        if assessment.get("valid") is not False:
            _read_assessment(assessment, trace)


def _read_assessment(assessment: dict[str, Any], trace: Trace) -> None:
    name = str(values.first_of(assessment, "assessment_name", "name"))
    if expectation := values.mapping(assessment.get("expectation")):
        serialised = values.dig(expectation, "serialized_value", "value")
        trace.expected[name] = expectation.get("value", unquoted(serialised))
    elif feedback := values.mapping(assessment.get("feedback")):
        source = values.mapping(assessment.get("source"))
        kind = str(source.get("source_type") or "recorded").lower()
        comment = assessment.get("rationale") or values.dig(feedback, "error", "error_message")
        author = values.text(source.get("source_id")) or kind
        trace.scores.append(
            Score(name, feedback.get("value"), author, values.text(comment) or "", kind == "human")
        )
