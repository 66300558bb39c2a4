"""Traces from OpenTelemetry GenAI, OpenInference, Langfuse, LangSmith and MLflow, a run each.

`shapes` and `index` find each trace's records, `producers` turn them into spans, `tree` joins the
spans, and `thread` tells them as one transcript. All but `shapes` load only for a span file.
"""

from collections.abc import Iterator
from typing import Any

from tracelens.formats.base import FileFormat
from tracelens.formats.source import Source
from tracelens.formats.spans.shapes import pieces_in
from tracelens.model import GradeRow, Label, Run


class Spans(FileFormat):
    """Its runs take the name of their producer as their format."""

    name = "spans"

    def matches(self, source: Source) -> bool:
        head = source.head
        return any(pieces_in(head)) and not any("messages" in record for record in head)

    def scan(self, source: Source) -> Iterator[tuple[Any, Run] | GradeRow]:
        from tracelens.formats.spans import runs

        return runs.scan(source)

    def load(self, source: Source, locator: Any) -> Run:
        from tracelens.formats.spans import runs

        return runs.load(source, locator)


def annotations(source: Source) -> Iterator[Label]:
    """What people said of the traces. In a file of scores alone, a label has no digest."""
    from tracelens.formats.spans import runs

    return runs.annotations(source)
