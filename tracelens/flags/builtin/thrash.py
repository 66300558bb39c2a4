"""Three or more tries that bring nothing new."""

from collections.abc import Iterator

from tracelens.config import Config
from tracelens.flags.base import Flag
from tracelens.flags.loops import Loop, loops_in
from tracelens.flags.status import complaint_of
from tracelens.model import Finding, Run
from tracelens.text.clean import one_line


class Thrash(Flag):
    kind = "thrash"

    def find(self, run: Run, config: Config) -> Iterator[Finding]:
        for loop in loops_in(run, config.flags):
            # The first try was worth making.
            spent = [run.calls[position].tokens for position in loop.calls[1:]]
            known = [tokens for tokens in spent if tokens is not None]
            yield Finding(self.kind, loop.calls, _reason(loop, run), sum(known) if known else None)


def _reason(loop: Loop, run: Run) -> str:
    first, count = run.calls[loop.lead.calls[0]], len(loop.lead.calls)
    varied = f"{first.name} tried {count} times with different arguments"
    match loop.lead.pattern:
        case "hand-off":
            agents = dict.fromkeys(
                run.calls[position].agent or "an agent" for position in loop.calls
            )
            return f"{' and '.join(agents)} handed off {len(loop.calls)} times with no work between"
        case "thinking":
            reason = f"{first.name} called {count} times in a row with no action"
        case "empty":
            reason = f"{varied}; every result empty"
        case "same answer":
            reason = f"{varied}; the same result each time"
        case "rejected":
            reason = f"{varied}; each failed like the first: {one_line(complaint_of(first), 80)}"
        case "repeat":
            reason = f"{first.name} called {count} times with the same arguments; "
            if first.status == "error":
                reason += f"the same failure each time: {one_line(complaint_of(first), 80)}"
            else:
                reason += "every result empty" if first.status == "empty" else "the same result"
    others = dict.fromkeys(n for p in loop.calls if (n := run.calls[p].name) != first.name)
    return f"{reason} (in a cycle with {', '.join(list(others)[:3])})" if others else reason
