"""The lucky guess: an answer although every call came back empty or failed."""

from collections.abc import Iterator

from tracelens.config import Config
from tracelens.flags.answers import answer_given, goes_beyond_setbacks
from tracelens.flags.base import Flag
from tracelens.flags.patterns import excerpt
from tracelens.flags.purpose import purpose_of
from tracelens.flags.status import SETBACKS
from tracelens.model import Finding, Run


class Unsupported(Flag):
    kind = "unsupported"

    def find(self, run: Run, config: Config) -> Iterator[Finding]:
        setbacks = []
        for position, call in enumerate(run.calls):
            if call.status not in SETBACKS:
                if purpose_of(call) not in ("think", "answer", "hand-off"):
                    return
            elif not call.by_user:
                setbacks.append(position)
        if setbacks and (answer := answer_given(run)) and goes_beyond_setbacks(answer, run):
            statuses = {run.calls[position].status for position in setbacks}
            words = (("empty", "came back empty"), ("error", "failed"))
            how = " or ".join(said for status, said in words if status in statuses)
            which = "its only call" if len(setbacks) == 1 else f"all {len(setbacks)} calls"
            reason = f"answered although {which} {how}: {excerpt(answer)}"
            yield Finding(self.kind, setbacks, reason)
