"""Each producer's records as the spans and scores of one trace."""

from tracelens.formats.spans.producers import langfuse, langsmith, mlflow, otel
from tracelens.formats.spans.scores import score_of
from tracelens.formats.spans.shapes import Piece
from tracelens.formats.spans.span import Trace


def trace_of(id: str, pieces: list[Piece]) -> Trace:
    def shaped(*shapes: str) -> list[Piece]:
        return [piece for piece in pieces if piece.shape in shapes]

    trace = Trace(id)
    if found := shaped("mlflow trace"):
        mlflow.read(found[-1].record, trace)
    elif found := shaped("langfuse trace", "observation"):
        langfuse.read(found, trace)
    elif found := shaped("langsmith run"):
        langsmith.read([piece.record for piece in found], trace)
    else:
        otel.read(shaped("span"), shaped("log"), trace)
    if scores := [score_of(piece.record) for piece in shaped("score")]:
        # They stand in for any copy or summary that the trace holds.
        named = {score.name for score in scores}
        trace.scores = [score for score in trace.scores if score.name not in named] + scores
    return trace
