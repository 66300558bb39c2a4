"""The user's globs and patterns, and the bounded part of a text that patterns look at."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from tracelens.model import Call
from tracelens.text.clean import one_line

_END = 2000


def is_named(call: Call, globs: tuple[str, ...]) -> bool:
    return _matches(call.tool, globs) or (bool(call.command) and _matches(call.name, globs))


def ends_of(text: str) -> str:
    """The head and tail of a long text, so that no result costs more than a short one."""
    return text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"


def found_in(text: str, patterns: tuple[str, ...]) -> bool:
    ends = ends_of(text)
    return any(re.search(pattern, ends, re.IGNORECASE) for pattern in patterns)


def excerpt(text: str, limit: int = 80) -> str:
    """Evidence to quote in a reason. The same few notices recur in run after run."""
    return _one_line(text[:_END], limit)


_one_line = lru_cache(maxsize=1024)(one_line)


@lru_cache(maxsize=4096)
def _matches(name: str, globs: tuple[str, ...]) -> bool:
    return any(name == glob or fnmatchcase(name.lower(), glob.lower()) for glob in globs)
