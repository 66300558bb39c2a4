"""A call asked for something and got nothing."""

from collections.abc import Iterator

from tracelens.config import Config
from tracelens.flags.base import Flag
from tracelens.flags.status import text_of
from tracelens.model import Finding, Run
from tracelens.text.clean import one_line


class Empty(Flag):
    kind = "empty"

    def find(self, run: Run, config: Config) -> Iterator[Finding]:
        for position, call in enumerate(run.calls):
            if call.status == "empty" and not call.by_user:
                text = one_line(text_of(call) or "", 80)
                reason = f"{call.name} returned nothing"
                yield Finding(self.kind, [position], f"{reason}: {text}" if text else reason)
