"""Traces as runs, and their scores as grades and labels."""

from collections.abc import Iterator, Sequence
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import Unreadable
from tracelens.formats.dialects.agents import MAIN
from tracelens.formats.run_record import run_of
from tracelens.formats.source import Source
from tracelens.formats.spans import payloads
from tracelens.formats.spans.index import index, pieces_at
from tracelens.formats.spans.producers import trace_of
from tracelens.formats.spans.span import Span, Trace
from tracelens.formats.spans.thread import transcript_of
from tracelens.formats.spans.tree import acts_of, descendants, tree_of
from tracelens.model import GradeRow, Label, Run
from tracelens.model.run import digest_of
from tracelens.text.jsonio import TOO_DEEP

_RUN_FIELDS = ("task", "task_id", "trial", "experiment", "world", "category", "passed")
"""Those of the run record that an application may set on its trace."""
_TRACERS_OWN = ("ls_", "lc_", "langgraph_", "langsmith_", "langchain_", "checkpoint_")
_LONGEST_VALUE = 200


def scan(source: Source) -> Iterator[tuple[Any, Run] | GradeRow]:
    for locator, trace, run in _traces(source):
        if run:
            yield locator, run
        elif trace.spans or not trace.scores:
            source.pass_over("trace with no model or tool call")
        else:
            yield from (GradeRow(trace.id, score.grade) for score in trace.scores)


def load(source: Source, locator: Any) -> Run:
    if run := _read(source, *locator)[1]:
        return run
    raise Unreadable("the trace is no longer in this file")


def annotations(source: Source) -> Iterator[Label]:
    for _, trace, run in _traces(source):
        for score in trace.scores:
            if score.by_person and (score.verdict or score.reason):
                yield Label(
                    digest=run.digest if run else "",
                    run_id=trace.id,
                    reviewer=score.author,
                    criterion=score.name,
                    verdict=score.verdict,
                    note=score.reason,
                    origin="import",
                )


def _traces(source: Source) -> Iterator[tuple[Any, Trace, Run | None]]:
    for id, offsets in index(source).items():
        try:
            trace, run = _read(source, id, offsets)
        except Exception as error:  # One damaged trace must not cost the others.
            deep = isinstance(error, RecursionError)
            source.warn(f"trace {id} cannot be read: {TOO_DEEP if deep else repr(error)}")
        else:
            yield [id, offsets.tolist()], trace, run


def _read(source: Source, id: str, offsets: Sequence[int]) -> tuple[Trace, Run | None]:
    pieces = pieces_at(source, id, offsets)
    trace = trace_of(id, pieces)
    whole = tree_of(trace)
    spans = list(descendants(whole))
    transcript = transcript_of(whole)
    if not transcript.steps and not any(acts_of(whole)):
        return trace, None
    metadata = _metadata(whole)
    fields = {key: metadata.pop(key) for key in _RUN_FIELDS if key in metadata}
    run = run_of({"id": id, **fields}, None, transcript, source)
    recorded = [span.recorded for span in sorted(spans, key=lambda span: span.id) if span.recorded]
    run.digest = digest_of(recorded or whole.recorded, id=id)
    run.format, run.metadata, run.tags = trace.format, metadata, trace.tags
    run.record = [piece.record for piece in pieces] if len(pieces) > 1 else pieces[0].record
    if trace.expected:
        first, *others = trace.expected.values()
        run.expected = trace.expected if others else first
    run.error = _crash(whole)
    run.tools_on_offer = bool(run.calls) or any(map(_offers_tools, spans))
    if release := metadata.get("release"):
        run.fingerprint["release"] = str(release)
    _set_times(spans or [whole], run)
    _add_scores(trace, run)
    _drop_lone_agent(run)
    return trace, run


def _metadata(whole: Span) -> dict[str, Any]:
    """What is said of the trace, and by the spans that hold all of it."""
    roots = [span for span in whole.children if span.kind != "tool"][:1]
    agents = [span for span in acts_of(whole) if span.kind == "agent"][:1]
    metadata: dict[str, Any] = {"name": whole.name or (roots[0].name if roots else None)}
    for span in (*agents, *roots, whole):
        for key, value in span.metadata.items():
            is_brief = isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_VALUE
            if is_brief and not key.lower().startswith(_TRACERS_OWN):
                metadata[key] = value
    return {key: value for key, value in metadata.items() if value is not None}


def _crash(whole: Span) -> str | None:
    """The error that the trace ended with. That of a tool is the call's, not the run's."""
    ends = [*whole.children[-1:], *list(acts_of(whole))[-1:]]
    return next((span.error for span in ends if span.error and span.kind != "tool"), None)


def _offers_tools(span: Span) -> bool:
    return span.offers_tools or (
        span.kind == "model" and any(map(payloads.offers_tools, (span.input, span.output)))
    )


def _set_times(spans: list[Span], run: Run) -> None:
    run.started = min((span.start for span in spans if span.start), default=None)
    ended = max((span.end for span in spans if span.end), default=None)
    run.seconds = Span(start=run.started, end=ended).seconds


def _add_scores(trace: Trace, run: Run) -> None:
    figures: dict[str, list[float]] = {}
    for score in trace.scores:
        run.grades.append(score.grade)
        if (figure := values.number(score.value)) is not None:
            figures.setdefault(score.name, []).append(figure)
    run.metrics = {name: sum(given) / len(given) for name, given in figures.items()}


def _drop_lone_agent(run: Run) -> None:
    """Steps say who acted only where there is a choice."""
    agents = {step.agent for step in run.steps if step.agent} | run.agent_tokens.keys()
    if len(agents) <= 1:
        for step in run.steps:
            step.agent = None
        run.agent_tokens = {}
        if agents - {MAIN}:
            run.metadata.setdefault("agent", agents.pop())
