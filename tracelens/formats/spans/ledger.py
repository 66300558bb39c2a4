"""Knowing a call again: it is in the model's reply, in a span, and in every later prompt."""

import re
from collections.abc import Iterator
from typing import Any

from tracelens.formats.values import mapping
from tracelens.model import Call
from tracelens.text.jsonio import as_text, canonical, embedded

_Key = tuple[Any, ...]

_NEAREST = 200
"""How far back a span's request is looked for, which keeps a long trace linear."""


class Ledger:
    """The calls of one conversation."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._known: dict[_Key, list[Call]] = {}
        self._not_run: dict[str, list[Call]] = {}
        """By tool, the requests for which no span has come."""
        self._not_requested: dict[str | None, Call] = {}

    def add(self, call: Call, *, requested: bool, awaits_span: bool) -> None:
        name = plain_name(call.tool)
        keys = [key for by_id in (True, False) for key in _keys_of(call, by_id)[:-1]]
        if call.id:
            keys.append(("id", call.id))
        if not requested:
            keys.append(("span", call.id or name))
            self._not_requested[call.id] = call
        self._calls.append(call)
        for key in keys:
            self._known.setdefault(key, []).append(call)
        if awaits_span:
            self._not_run.setdefault(name, []).append(call)

    def with_id(self, id: str | None) -> Call | None:
        calls = self._known.get(("id", id))
        return calls[-1] if calls else None

    def has_result(self, text: str) -> bool:
        return any(call.result == text for call in self._calls[-_NEAREST:])

    def run_early(self, request: Call) -> Call | None:
        """The call whose span began before that of the reply that asked for it."""
        early = self._not_requested.pop(request.id, None) if request.id else None
        return early if early and plain_name(early.tool) == plain_name(request.tool) else None

    def request_of(self, run: Call) -> Call | None:
        """The request that a tool span carried out: by id, then by arguments, then by order."""
        namesake = self.with_id(run.id)
        waiting = self._not_run.get(plain_name((namesake or run).tool), [])
        fitting = [call for call in waiting[-_NEAREST:] if call.id == run.id] if namesake else []
        fitting = fitting or [c for c in waiting[-_NEAREST:] if not _conflict(c, run)]
        if not fitting:
            return None
        request = max(fitting, key=lambda call: (_likeness(call, run), call.turn))
        waiting.remove(request)
        return request

    def originals(self, echoes: list[Call]) -> dict[Call, Call]:
        """The calls that a prompt repeats, matched from the end: its start may be cut away."""
        found: dict[Call, Call] = {}
        taken: set[Call] = set()
        unseen: dict[_Key, Iterator[Call]] = {}
        # Ids first. They may still differ, as an item's id does from its call's.
        for by_id in (True, False):
            for echo in reversed(echoes):
                for key in () if echo in found else _keys_of(echo, by_id):
                    calls = unseen.setdefault(key, reversed(self._known.get(key, [])))
                    if call := next((call for call in calls if call not in taken), None):
                        found[echo] = call
                        taken.add(call)
                        break
        return found


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.removeprefix("functions.")).lower()


def leaves_of(value: Any) -> list[str]:
    """The strings and numbers in a value, whatever it is wrapped in."""
    value = embedded(value)
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves_of(item)]
    is_whole = isinstance(value, float) and value.is_integer()
    return [] if value is None else [as_text(int(value) if is_whole else value)]


def _likeness(request: Call, run: Call) -> tuple[bool, float, float]:
    """A span may add defaults to the arguments, or hold only their values, or a repr of them."""
    asked, given = leaves_of(request.arguments), leaves_of(run.arguments)
    text, count = " ".join(given), len(asked) or 1
    return (
        request.arguments == run.arguments,
        sum(leaf in given for leaf in asked) / count,
        sum(leaf in text for leaf in asked) / count,
    )


def _conflict(request: Call, run: Call) -> bool:
    """Whether the two have arguments in common, and all of them differ."""
    asked, given = mapping(request.arguments), mapping(run.arguments)
    shared = asked.keys() & given.keys()
    return bool(shared) and all(leaves_of(asked[k]) != leaves_of(given[k]) for k in shared)


def _keys_of(call: Call, by_id: bool) -> list[_Key]:
    """The last of each list fits only a call known from a span, which may spell it otherwise."""
    name, arguments = plain_name(call.tool), canonical(call.arguments)
    if not by_id:
        return [("any id", name, arguments), ("span", name)]
    return [(call.id, name, arguments), (call.id, name), ("span", call.id)] if call.id else []
