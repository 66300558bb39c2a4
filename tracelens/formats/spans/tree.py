"""Joining spans into a tree in which each piece of work is one span and names its agent."""

import re
from collections.abc import Iterator

from tracelens.formats import values
from tracelens.formats.spans import payloads
from tracelens.formats.spans.ledger import leaves_of, plain_name
from tracelens.formats.spans.span import Span, Trace
from tracelens.model import Usage

_DECORATION = re.compile(
    r"^(execute_tool|running tool:|invoke_agent|agent_run|tools/call|Tool:) \[?|\]$|\.(tool|agent)$"
)
_NO_CALL = re.compile(r"\(merged( tools)?\)|handoff( to .*)?|running (\d+ )?tools?")
"""Spans marked as tools that stand for a group of calls, or for what a call brought about."""
_CONTROL_FLOW = re.compile(r"[\w.]*(GraphInterrupt|NodeInterrupt|ParentCommand|GeneratorExit)\b")
"""LangGraph raises these to pause, to hand over and to close a stream."""
_MISTAKEN = {
    "agent": re.compile(r"Runnable[A-Z].*|\w*OutputParser"),
    "model": re.compile(r"\w+\._?prepare_\w+"),
}
"""Steps that tracers mark by a word in their name, or by the class whose method they are."""
_LOOP_NODES = {"agent", "model", "model_request", "call_model", "llm", "tools"}


def tree_of(trace: Trace) -> Span:
    """The trace as one span with all others under it, in order of time, without its graders."""
    spans = {span.id: span for span in trace.spans}
    ordered = sorted(spans.values(), key=lambda span: (span.start or 0, span.end or 0))
    _break_cycles(spans)
    for span in ordered:
        _tidy(span)
        if span.kind != "evaluator":
            parent = spans.get(span.parent) if span.parent else None
            (parent or trace.whole).children.append(span)
    for span in reversed(list(descendants(trace.whole))):
        _merge_with_twin(span)
    _adopt_sub_agents(trace.whole)
    _name_agents(trace.whole, None)
    return trace.whole


def descendants(span: Span) -> Iterator[Span]:
    """Parents before their children."""
    waiting = span.children[::-1]
    while waiting:
        yield (current := waiting.pop())
        waiting += current.children[::-1]


def acts_of(span: Span) -> Iterator[Span]:
    """The model calls, tool calls and agents under a span that no tool or other agent holds."""
    for child in span.children:
        if child.kind in ("model", "tool", "agent"):
            yield child
        if child.kind not in ("tool", "agent"):
            yield from acts_of(child)


def speakers_of(span: Span) -> list[Span]:
    """The model calls and agents under a span, other than those that its tools started."""
    acts = [act for act in acts_of(span) if act.kind != "tool"]
    return acts + [inner for act in acts if act.kind == "agent" for inner in speakers_of(act)]


def _break_cycles(spans: dict[str, Span]) -> None:
    reached_from: dict[Span, Span] = {}
    for origin in spans.values():
        span: Span | None = origin
        while span and span not in reached_from:
            reached_from[span] = origin
            span = spans.get(span.parent) if span.parent else None
        if span and reached_from[span] is origin:
            span.parent = None


def _tidy(span: Span) -> None:
    if span.kind in ("tool", "agent"):
        span.name = _DECORATION.sub("", span.name)
    if span.kind == "tool" and _NO_CALL.fullmatch(span.name):
        span.kind, span.input, span.output = "step", None, None
    if span.kind in _MISTAKEN and _MISTAKEN[span.kind].fullmatch(span.name):
        span.kind = "step"
    if span.error and _CONTROL_FLOW.match(span.error):
        span.error = None
    if span.kind == "plumbing":
        span.usage = Usage()
    if "langgraph_node" in span.metadata:
        # Tracers take any node with "agent" in its name for one.
        span.kind = "step" if span.kind == "agent" else span.kind
        span.agent = _graph_agent(span)
    span.call_id = span.call_id or span.metadata.get("lc_tool_call_id")


def _graph_agent(span: Span) -> str | None:
    """The innermost node that is more than a part of one agent's loop."""
    place = span.metadata.get("langgraph_checkpoint_ns") or span.metadata["langgraph_node"]
    for node in reversed([part.partition(":")[0] for part in str(place).split("|")]):
        if node == "tools":
            break
        if node not in _LOOP_NODES and "Middleware" not in node:
            return node if span.kind == "model" else None
    named = span.metadata.get("lc_agent_name")
    return str(named) if named and span.kind == "model" else None


def _merge_with_twin(outer: Span) -> None:
    """A framework and the client beneath it each record the same request or call."""
    if outer.kind not in ("model", "tool"):
        return
    inner = [span for span in acts_of(outer) if span.kind == outer.kind]
    if outer.kind == "tool":
        inner = [span for span in inner if plain_name(span.name) == plain_name(outer.name)]
    if len(inner) == 1:
        keeper, twin = (inner[0], outer) if outer.kind == "model" else (outer, inner[0])
        for name in ("input", "output", "model", "call_id", "error"):
            if getattr(keeper, name) is None:
                setattr(keeper, name, getattr(twin, name))
        if keeper.usage.tokens is None:
            keeper.usage = twin.usage
        keeper.usage.cost = keeper.usage.cost or twin.usage.cost
        keeper.metadata = twin.metadata | keeper.metadata
        twin.kind, twin.input, twin.output, twin.usage = "step", None, None, Usage()
    elif inner and outer.kind == "model":
        outer.kind = "step"


def _adopt_sub_agents(whole: Span) -> None:
    """Some tracers record an agent used as a tool beside its caller, not under the call."""
    parents = {child: span for span in (whole, *descendants(whole)) for child in span.children}
    running: list[Span] = []
    timed = [span for span in parents if span.kind in ("tool", "agent") and span.seconds]
    for span in sorted(timed, key=lambda span: (span.start, span.kind == "agent")):
        running = [tool for tool in running if (tool.end or 0) > (span.start or 0)]
        if span.kind == "tool":
            running += [] if any(acts_of(span)) else [span]
        elif caller := _caller(span, running):
            parents[span].children.remove(span)
            caller.children.append(span)
            running.remove(caller)


def _caller(agent: Span, running: list[Span]) -> Span | None:
    """Time alone would not do, since agents also run side by side."""
    tools = [tool for tool in running if (tool.end or 0) >= (agent.end or 0)]
    if tools:
        tools = [tool for tool in tools if tool not in set(descendants(agent))]
    prompt = next((span.input for span in acts_of(agent) if span.kind == "model"), agent.input)
    told = set(leaves_of(payloads.messages_in(prompt, "user")[-1:] or prompt)) if tools else set()
    name = plain_name(agent.agent or agent.name)

    def evidence(tool: Span) -> tuple[bool, bool]:
        passed_on = any(" " in leaf and leaf in told for leaf in leaves_of(tool.input))
        return passed_on, len(name) > len("agent") and name in plain_name(tool.name)

    return max((tool for tool in tools if any(evidence(tool))), key=evidence, default=None)


def _name_agents(span: Span, agent: str | None) -> None:
    """An agent's span has the say, since those under it may carry its caller's name."""
    for child in span.children:
        if child.kind == "agent":
            child.agent = _delegate(span) or child.agent or child.name or agent
        elif "langgraph_node" in child.metadata:
            child.agent = child.agent or agent
        else:
            child.agent = agent or child.agent
        if child.kind == "tool":
            _name_agents(child, _delegate(child))
        else:
            _name_agents(child, child.agent if child.kind == "agent" else agent)


def _delegate(span: Span) -> str | None:
    """The sub-agent that a call asks for by name, which its own span may not give."""
    arguments = payloads.arguments_in(span.input) if span.kind == "tool" else None
    return values.text(values.dig(arguments, "subagent_type"))
