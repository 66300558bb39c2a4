"""Whether a run made up for a call that failed or came back empty."""

import re

from tracelens.flags.purpose import LOOKUPS, purpose_of
from tracelens.model import Call
from tracelens.model.run import FALLBACK
from tracelens.text.jsonio import as_text

SETBACKS = ("empty", "error")

_NEARBY = 3
_WORD = re.compile(r"\w{3,}")


def mark_recoveries(calls: list[Call]) -> None:
    """It did if the same tool worked later, or another soon did the same job."""
    for call in calls:
        if call.status in SETBACKS:
            break
    else:
        return
    worked: set[tuple[str | None, str]] = set()
    for position in reversed(range(len(calls))):
        call = calls[position]
        if call.by_user:
            continue
        if call.status == "ok":
            worked.add((call.agent, call.name))
        elif call.status in SETBACKS:
            call.recovered = (call.agent, call.name) in worked or any(
                _stands_in(later, call) for later in calls[position + 1 : position + 1 + _NEARBY]
            )


def _stands_in(later: Call, call: Call) -> bool:
    if later.status != "ok" or later.by_user or later.agent != call.agent:
        return False
    if later.tier == FALLBACK:
        return True
    return _job(later) == _job(call) and not _subjects(later).isdisjoint(_subjects(call))


def _job(call: Call) -> str:
    purpose = purpose_of(call)
    return "look" if purpose in LOOKUPS or purpose == "unknown" else purpose


def _subjects(call: Call) -> set[str]:
    values = call.arguments.values() if isinstance(call.arguments, dict) else [call.arguments]
    text = call.command or " ".join(as_text(value)[:200] for value in values)
    return set(_WORD.findall(text[:600].lower()))
