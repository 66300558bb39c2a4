"""Building spans for tests. Times are seconds into the trace."""

import json

from tests.support import runs_in, write_lines
from tracelens.config import Config
from tracelens.flags import examine
from tracelens.model import Call

EPOCH = 1_750_000_000


def span(id, start, attributes, parent=None, seconds=0.5, trace="t1", **fields):
    return {
        "trace_id": trace,
        "span_id": id,
        "parent_span_id": parent,
        "name": id,
        "start_time": EPOCH + start,
        "end_time": EPOCH + start + seconds,
        "attributes": {key: value for key, value in attributes.items() if value is not None},
        **fields,
    }


def chat(id, start, prompt=None, reply=None, tokens=100, more=(), **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": prompt and json.dumps(prompt),
        "gen_ai.output.messages": reply and json.dumps([reply]),
        "gen_ai.usage.input_tokens": tokens,
    }
    return span(id, start, attributes | dict(more), **fields)


def tool(id, start, name, arguments=None, result=None, call_id=None, more=(), **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments and json.dumps(arguments),
        "gen_ai.tool.call.result": result,
    }
    return span(id, start, attributes | dict(more), **fields)


def agent(name, start, seconds, more=(), **fields):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(name, start, attributes | dict(more), seconds=seconds, **fields)


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(*calls):
    """Each call is `(id, tool, arguments)`."""
    parts = [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in calls]
    return {"role": "assistant", "parts": parts}


def answers(id, text):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": text}]}


def run_of(folder, *records):
    (run,) = runs_in(write_lines(folder / "spans.jsonl", records))
    examine(run, Config())
    return run


def told(run):
    """A line a step, indented by depth."""
    lines = []
    for step in run.steps:
        what = f"{step.tool} -> {step.result}" if isinstance(step, Call) else step.text
        who = step.agent if isinstance(step, Call) or step.role == "assistant" else step.role
        lines.append("  " * step.depth + (f"{who}: {what}" if who else what))
    return lines


def flags(run):
    return [finding.kind for finding in run.findings]
