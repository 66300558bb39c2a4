"""Where in a file each trace lies, so that it can be read without the others."""

import json
import re
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from tracelens.formats.base import Unreadable
from tracelens.formats.records import Record
from tracelens.formats.source import Source
from tracelens.formats.spans.shapes import Piece, Route, folded, pieces_in
from tracelens.text.jsonio import decode

Range = tuple[int, int]

_GAP = re.compile(r"[ \t\r\n,:]*")
_take = json.JSONDecoder().raw_decode


def index(source: Source) -> "dict[str, array[int]]":
    """Each trace's byte ranges, as start, end, start, end. Any record may belong to any trace."""
    traces: dict[str, array[int]] = {}
    run_traces: dict[Any, str] = {}
    for record in source.records():
        routes: dict[str, dict[Route, None]] = {}
        pieces = list(pieces_in(record.value))
        for piece in pieces:
            if trace_id := _trace_of(piece, run_traces):
                resource = [piece.resource[0]] if piece.resource else []
                routes.setdefault(trace_id, {}).update(dict.fromkeys([*resource, piece.route]))
            else:
                source.pass_over(f"{piece.shape} that names no trace")
        if not pieces:
            source.pass_over("JSON that is not a span")
        elif len(routes) == 1:
            traces.setdefault(next(iter(routes)), array("q")).extend((record.start, record.end))
        elif routes:
            ranges = _ranges(source, record, (r for own in routes.values() for r in own))
            for trace_id, own in routes.items():
                for route in own:
                    traces.setdefault(trace_id, array("q")).extend(ranges[route])
    return traces


def pieces_at(source: Source, trace_id: str, offsets: Sequence[int]) -> list[Piece]:
    pieces: list[Piece] = []
    resource = None
    with source.open() as file:
        for start, end in zip(offsets[::2], offsets[1::2], strict=True):
            file.seek(start)
            value = decode(file.read(end - start))
            found = list(pieces_in(value, resource=resource))
            pieces += found
            resource = resource if found else ((), value)
    named = {piece.trace_id for piece in pieces if piece.shape != "score"}
    if not pieces or (named - {""} and trace_id not in named):
        raise Unreadable("the trace is no longer in this file")
    return [piece for piece in pieces if piece.trace_id or piece.shape != "score"]


def _trace_of(piece: Piece, run_traces: dict[Any, str]) -> str:
    """A LangSmith run may name only its parent, and a patch or feedback only its run."""
    if piece.shape != "langsmith run":
        return run_traces.get(piece.trace_id, piece.trace_id)
    fields = folded(piece.record)
    id = str(fields.get("id") or fields.get("runid"))
    parent = str(fields.get("parentrunid") or id)
    return run_traces.setdefault(id, piece.trace_id or run_traces.get(parent, parent))


def _ranges(source: Source, record: Record, routes: Iterable[Route]) -> dict[Route, Range]:
    """Where values lie within a record that holds several traces."""
    # In Latin-1 a character's index is its byte offset.
    text = source.bytes_at(record.start, record.end).decode("latin-1")
    on_the_way = {route[:length] for route in routes for length in range(len(route))}
    ranges: dict[Route, Range] = {}

    def past_gap(at: int) -> int:
        return _GAP.match(text, at).end()  # type: ignore[union-attr]

    def past_value(start: int, route: Route) -> int:
        if route not in on_the_way:
            end: int = _take(text, start)[1]
            ranges[route] = record.start + start, record.start + end
            return end
        at, position = past_gap(start + 1), 0
        while text[at] not in "]}":
            key, at = _take(text, at) if text[start] == "{" else (position, at)
            at, position = past_gap(past_value(past_gap(at), (*route, key))), position + 1
        return at + 1

    past_value(past_gap(0), ())
    return ranges
