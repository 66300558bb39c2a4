"""A trace and its spans, in the terms that every producer's records are turned into."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tracelens.formats.spans.scores import Score
from tracelens.model import Usage

Kind = Literal["model", "tool", "agent", "retriever", "evaluator", "step", "plumbing"]
"""A `step` holds other spans or does work of the application's own. `plumbing` says nothing of
models at all, as with an HTTP request."""

_KINDS: dict[Kind, tuple[str, ...]] = {
    "model": (
        *("llm", "chat", "chat_model", "generation", "completion", "text_completion"),
        *("generate_content", "call_llm", "responses"),
    ),
    "tool": ("tool", "execute_tool"),
    "agent": ("agent", "invoke_agent"),
    "retriever": ("retriever", "retrieval"),
    "evaluator": ("evaluator", "evaluation", "evaluate"),
    "plumbing": ("embedding", "embeddings", "create_agent"),
}
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words}


@dataclass(slots=True, eq=False, kw_only=True)
class Span:
    id: str = ""
    parent: str | None = None
    name: str = ""
    """For a tool span, the tool's."""
    kind: Kind = "step"
    start: float | None = None
    end: float | None = None
    input: Any = None
    """As the application gave it; None if it was not recorded. So too `output`."""
    output: Any = None
    error: str | None = None
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    agent: str | None = None
    call_id: str | None = None
    response_id: str | None = None
    offers_tools: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    recorded: Any = None
    """What the digest is taken of: the source's own values, which grading does not change."""
    children: list["Span"] = field(default_factory=list)

    @property
    def seconds(self) -> float | None:
        known = self.start is not None and self.end is not None and self.end >= self.start
        return round(self.end - self.start, 6) if known else None  # type: ignore[operator]


@dataclass(slots=True)
class Trace:
    id: str
    format: str = ""
    spans: list[Span] = field(default_factory=list)
    whole: Span = field(default_factory=Span)
    """What is recorded of the trace itself. The spans without a parent go under it."""
    scores: list[Score] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    expected: dict[str, Any] = field(default_factory=dict)


def kind_of(word: Any) -> Kind:
    return _KIND_OF_WORD.get(str(word).lower(), "step")
