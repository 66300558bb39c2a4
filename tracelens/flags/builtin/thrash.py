"""Three or more tries that bring nothing new."""

from collections.abc import Iterator

from tracelens.config import Config
from tracelens.flags.base import Flag
from tracelens.flags.loops import Loop, loops_in
from tracelens.flags.patterns import excerpt
from tracelens.flags.status import complaint_of
from tracelens.flags.streaks import Streak
from tracelens.model import Finding, Run


class Thrash(Flag):
    kind = "thrash"

    def find(self, run: Run, config: Config) -> Iterator[Finding]:
        for loop in loops_in(run, config.flags):
            # The first try was worth making.
            spent = [run.calls[position].tokens for position in loop.calls[1:]]
            known = [tokens for tokens in spent if tokens is not None]
            yield Finding(self.kind, loop.calls, _reason(loop, run), sum(known) if known else None)


def _reason(loop: Loop, run: Run) -> str:
    if loop.lead.pattern == "hand-off":
        agents = dict.fromkeys(one.call.agent or "agents" for one in loop.lead.tries)
        times = f"{len(loop.lead.tries)} times, with no work in between"
        return f"{' and '.join(agents)} handed on the same request {times}"
    tried = dict.fromkeys(one.call.name for one in loop.lead.tries)
    if len(tried) > 1:
        return f"{len(loop.lead.tries)} calls to tools that do not exist: {', '.join([*tried][:3])}"
    name = loop.lead.tries[0].call.name
    others = list(dict.fromkeys(n for p in loop.calls if (n := run.calls[p].name) != name))
    also = f" (in a cycle with {', '.join(others[:3])})" if others else ""
    return f"{name} {_what_happened(loop.lead)}{also}"


def _what_happened(streak: Streak) -> str:
    first, count = streak.tries[0].call, len(streak.tries)
    if streak.pattern == "thinking":
        return f"called {count} times in a row with no action"
    if streak.pattern == "unchanged":
        return f"run {count} times; no change in between altered its result"
    ways = len({one.request for one in streak.tries})
    if ways == 1:
        tried = f"called {count} times with the same arguments"
    elif ways == count:
        tried = f"tried {count} times with different arguments"
    else:
        tried = f"tried {count} times with {ways} sets of arguments"
    if first.status == "error":
        how = "the same failure each time" if ways == 1 else "each failed like the first"
        return f"{tried}; {how}: {excerpt(complaint_of(first)) or 'no message'}"
    ending = "every result empty" if first.status == "empty" else "the same result each time"
    return f"{tried}; {ending}"
