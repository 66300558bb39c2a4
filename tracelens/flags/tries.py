"""When two calls are the same try, and when two results say the same thing."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import orjson

from tracelens.flags.status import complaint_of, text_of
from tracelens.model import Call

_COMMENTARY = {"thought", "reasoning", "explanation", "justification", "rationale", "toolSummary"}
_VOLATILE = re.compile(
    r"""\d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*|\b\d\d?:\d\d:\d\d[\d.,]*|\b1\d{9}(\d{3}|\.\d+)?\b
    |\b\d+(\.\d+)?\ ?(ms|s|secs?|seconds)\b|\b0x[0-9a-f]{6,}
    |(request_?[iI]d|trace_?[iI]d|took|elapsed\w*|latency\w*|duration_?[mM]s)\W{1,4}[\w.-]+""",
    re.VERBOSE,
)
_LONGEST_COMPARED = 8000
_PARTICULARS = re.compile(r"\w*\d\w*")


def request_of(call: Call) -> Hashable:
    """Blind to key order, letter case and the model's asides."""
    if call.command is not None:
        return call.command.strip()
    arguments = call.arguments
    if isinstance(arguments, dict) and not _COMMENTARY.isdisjoint(arguments):
        arguments = {k: v for k, v in arguments.items() if k not in _COMMENTARY} or arguments
    try:
        return call.tool, orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS).lower()
    except TypeError:
        return call.tool, repr(arguments)


def reply_of(call: Call) -> str:
    """Blind to timestamps, durations and request ids, unless the result is very long."""
    text = text_of(call) or ""
    return _VOLATILE.sub("", text) if len(text) <= _LONGEST_COMPARED else text


def rejection_of(call: Call) -> str:
    """A failure without what it echoes of the request: the same for every guessed id."""
    complaint = complaint_of(call)[:400].partition("\n\n")[0]
    for value in values_of(call)[:20]:
        if len(value) > 2:
            complaint = complaint.replace(value, "")
    return _PARTICULARS.sub("", complaint)[:120]


def values_of(call: Call) -> list[str]:
    """The words of a command, or the plain values among the arguments."""
    if call.command is not None:
        return [word.strip("'\"") for word in call.command[:1000].split()[1:]]
    return list(_leaves(call.arguments, 4))


def _leaves(value: Any, depth: int) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield str(value)
    elif depth:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item, depth - 1)
