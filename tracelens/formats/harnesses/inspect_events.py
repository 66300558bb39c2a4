"""What an Inspect sample's events add: tokens, times, the tools on offer and sub-agents."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tracelens.formats import values
from tracelens.model import Usage

_SCORING = ("scorer", "scorers")
_CACHED = ("input_tokens_cache_read", "input_tokens_cache_write")
_SUBMIT = "submit"
"""Left out everywhere: Inspect's agents rewrite a call to this tool as a plain answer."""


class Events:
    def __init__(self, recorded: Any) -> None:
        events = values.objects(recorded)
        self.started = events[0].get("timestamp") if events else None
        self.replies: dict[str | None, Usage] = {}
        """What each assistant message cost, by its id."""
        self.seconds: dict[str | None, float | None] = {}
        """How long each result took, by its message's id."""
        self.offered: set[str] | None = None
        """None where no request to a model is recorded."""
        self.called: Counter[str] = Counter()
        """Includes the calls of sub-agents and those lost to compaction, which messages lack."""
        self.delegated = _delegated(events)
        self.grader_usage = Usage()
        self._own_usage = Usage()
        for event, scoring in _with_scoring(events):
            if event.get("event") == "model":
                self._read_request(event, scoring)
            elif event.get("event") == "tool" and not scoring:
                self._read_tool(event)

    def agent_usage(self, by_model: dict[str, Any]) -> Usage:
        """The sample's own totals, unless a grader's tokens are among them."""
        if self.grader_usage.tokens:
            return self._own_usage
        return sum(map(_usage, by_model.values()), Usage())

    def _read_request(self, event: dict[str, Any], scoring: bool) -> None:
        usage = _usage(values.dig(event, "output", "usage"))
        if scoring:
            self.grader_usage += usage
            return
        self._own_usage += usage
        names = {str(tool.get("name")) for tool in values.objects(event.get("tools"))}
        self.offered = (self.offered or set()) | (names - {_SUBMIT})
        for choice in values.objects(values.dig(event, "output", "choices")):
            if id := values.text(values.dig(choice, "message", "id")):
                self.replies[id] = usage

    def _read_tool(self, event: dict[str, Any]) -> None:
        if (tool := values.text(event.get("function"))) and tool != _SUBMIT:
            self.called[tool] += 1
        if id := values.text(event.get("message_id")):
            self.seconds[id] = values.number(event.get("working_time"))


def _delegated(events: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """By the id of a call, the tool events of the agents that ran inside it."""
    inside: dict[str, list[dict[str, Any]]] = {}
    owners: dict[str, str] = {}
    opened: dict[str, Any] = {}
    for event in events:
        id = str(event.get("id"))
        if event.get("event") == "span_begin":
            opened = event
            if owner := owners.get(str(event.get("parent_id"))):
                owners[id] = owner
        elif event.get("event") == "tool":
            if owner := owners.get(str(event.get("span_id"))):
                inside[owner].append(event)
                continue
            # Before there were spans, a call held its events itself.
            inside[id] = [e for e in values.objects(event.get("events")) if "function" in e]
            if (opened.get("type"), opened.get("name")) == ("tool", event.get("function")):
                owners[str(opened.get("id"))] = id
    return inside


def _with_scoring(events: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each event, and whether a scorer caused it: by its span, or in older logs by its step."""
    spans: set[str] = set()
    in_step = False
    for event in events:
        kind, of_scorer = event.get("event"), event.get("type") in _SCORING
        if kind == "span_begin" and (of_scorer or str(event.get("parent_id")) in spans):
            spans.add(str(event.get("id")))
        elif kind == "step" and of_scorer:
            in_step = event.get("action") == "begin"
        yield event, in_step or str(event.get("span_id")) in spans


def _usage(recorded: Any) -> Usage:
    """Versions differ on whether the input includes cached tokens; the total settles it."""
    counts = values.mapping(recorded)
    taken, given, total, *cached = (
        values.integer(counts.get(key)) or 0
        for key in ("input_tokens", "output_tokens", "total_tokens", *_CACHED)
    )
    if taken + given + sum(cached) <= total:
        taken += sum(cached)
    if not taken + given + total:
        return Usage()
    return Usage(taken, max(given, total - taken), values.number(counts.get("total_cost")))
