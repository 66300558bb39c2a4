"""Two runs' calls side by side, and where they part."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from tracelens.model import Call, Run
from tracelens.text.jsonio import canonical

Row = tuple[Call | None, Call | None]
Difference = Literal["removed", "added", "tool", "arguments", "result"]


def aligned(base: Run, new: Run) -> list[Row]:
    """Every call of both runs, in order: the same request shares a row, else the same tool."""
    return list(_rows(base.calls, new.calls, (_request, _name)))


def difference(row: Row) -> Difference | None:
    """The first respect in which a row's two calls differ."""
    base, new = row
    if base is None or new is None:
        return "added" if base is None else "removed"
    if _name(base) != _name(new):
        return "tool"
    if _request(base) != _request(new):
        return "arguments"
    return None if _reply(base) == _reply(new) else "result"


def parting(rows: Sequence[Row]) -> int | None:
    """The first row that differs; None if the runs made the same calls with the same results."""
    return next((position for position, row in enumerate(rows) if difference(row)), None)


def _name(call: Call) -> Hashable:
    return call.tool, call.name


def _request(call: Call) -> Hashable:
    return call.tool, call.command or canonical(call.arguments)


def _reply(call: Call) -> Hashable:
    return call.status, call.result if call.output is None else call.output


def _rows(
    base: Sequence[Call], new: Sequence[Call], likenesses: Sequence[Callable[[Call], Hashable]]
) -> Iterator[Row]:
    """Match by the first likeness, and what lies between its matches by the next."""
    if not (base and new and likenesses):
        yield from zip_longest(base, new)
        return
    likeness, *looser = likenesses
    left = right = 0
    for i, j in _common(list(map(likeness, base)), list(map(likeness, new))):
        yield from _rows(base[left:i], new[right:j], looser)
        yield base[i], new[j]
        left, right = i + 1, j + 1
    yield from _rows(base[left:], new[right:], looser)


def _common(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The positions of a longest common subsequence, matching as early as possible.

    difflib takes minutes on a long loop of equal calls, so this is the bit-parallel method of
    Crochemore and others, run from the ends. In `spare[i]`, the bit for `second[j]` is set if
    `first[i:]` has as much in common with `second[j + 1:]` as with `second[j:]`.
    """
    places: dict[Hashable, int] = {}
    for bit, item in enumerate(reversed(second)):
        places[item] = places.get(item, 0) | 1 << bit
    every = (1 << len(second)) - 1
    spare = [every]
    for item in reversed(first):
        matched = spare[-1] & places.get(item, 0)
        spare.append((spare[-1] + matched | spare[-1] - matched) & every)
    spare.reverse()
    i = j = 0
    while i < len(first) and j < len(second):
        if first[i] == second[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif spare[i] >> (len(second) - 1 - j) & 1:
            j += 1
        else:
            i += 1
