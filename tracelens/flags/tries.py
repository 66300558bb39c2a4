"""When two calls are the same try, and when two results say the same thing."""

import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any

import orjson

from tracelens.flags.patterns import ends_of
from tracelens.flags.purpose import purpose_of, writes_and_runs
from tracelens.flags.status import text_of
from tracelens.flags.wording import TRACEBACK, exception_in, sign_in, without_lead_in
from tracelens.model import Call

_COMMENTARY = {"thought", "reason", "reasoning", "explanation", "justification", "rationale"}
_VOLATILE = re.compile(
    r"""(?=[\drtedl])(  # Looking at the first character makes it three times as quick.
    \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*|\b\d\d?:\d\d:\d\d[\d.,]*|\b1\d{9}(\d{3}|\.\d+)?\b
    |\b\d+(\.\d+)?\ ?(ms|s|secs?|seconds)\b|\b0x[0-9a-f]{6,}
    |(request_?[iI]d|trace_?[iI]d|took|elapsed\w*|latency\w*|duration_?[mM]s)\W{1,4}[\w.-]+)""",
    re.VERBOSE,
)
_NO_SUCH_TOOL = re.compile(
    r"(unknown|no such|not a valid) (tool|function|action|command)"
    r"|(tool|function) (\S+ )?(not found|does not exist)",
    re.IGNORECASE,
)
_END = 1000
_HEADING = 12
_LINE = 200
_PARTICULARS = re.compile(r"\b[^\W\d]*\d\w*")
_CULPRIT = re.compile(r"""(?<=: )\w+$|(?<=["'`])\w+(?=["'`])""")
"""The one word of a query that a failure objects to: last, as in "no column: total", or quoted."""


def request_of(call: Call) -> Hashable:
    """Blind to key order and the model's asides."""
    if call.command is not None:
        return call.command.strip()
    arguments = call.arguments
    if isinstance(arguments, dict) and not _COMMENTARY.isdisjoint(arguments):
        rest = {key: value for key, value in arguments.items() if key not in _COMMENTARY}
        arguments = arguments if purpose_of(call) in ("think", "unknown") else rest
    try:
        return call.tool, orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS)
    except TypeError:
        return call.tool, repr(arguments)


def reply_in(text: str) -> str:
    """Blind to timestamps, durations and request ids near either end."""
    if len(text) <= 2 * _END:
        return _steady(text)
    return f"{_steady(text[:_END])}{hash(text[_END:-_END])}{_steady(text[-_END:])}"


@lru_cache(maxsize=1024)
def _steady(text: str) -> str:
    return _VOLATILE.sub("", text)


def rejection_of(call: Call) -> str | None:
    """A failure without what it echoes of the request: the same for every guessed id.

    None where it says too little to compare, or follows a change that the call itself made.
    """
    text = without_lead_in(ends_of(text_of(call) or "").strip())
    if not text or writes_and_runs(call):
        return None
    if raised := exception_in(text):
        # What a script printed before it failed is news.
        return text.partition(TRACEBACK)[0] + raised if TRACEBACK in text else raised
    is_notice = purpose_of(call) != "run" or sign_in(text) == "error"
    for value in (call.tool, *values_of(call)[:20]):
        if len(value) > 2:
            text = text.replace(value, "")
    if not is_notice:
        return reply_in(text)
    # The first line says what kind of failure it is, unless it is a bare "ERROR:".
    end = text.find("\n", _HEADING)
    line = _PARTICULARS.sub("", text[: end if 0 < end < _LINE else _LINE])
    values = values_of(call)
    return _CULPRIT.sub(lambda word: "" if any(word[0] in v for v in values) else word[0], line)


def names_no_tool(call: Call) -> bool:
    """The call failed because there is no such tool."""
    return call.command is None and bool(_NO_SUCH_TOOL.search(text_of(call) or "", 0, _LINE))


def values_of(call: Call) -> list[str]:
    """The words of a command, or the plain values among the arguments."""
    if call.command is not None:
        return [word.strip("'\"") for word in call.command[:1000].partition("\n")[0].split()[1:]]
    return list(_leaves(call.arguments, 4))


def _leaves(value: Any, depth: int) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield str(value)
    elif depth:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item, depth - 1)
