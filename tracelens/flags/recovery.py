"""Whether a run made up for a call that failed or came back empty."""

import re

from tracelens.flags.purpose import LOOKUPS, purpose_of
from tracelens.flags.status import SETBACKS
from tracelens.model import Call
from tracelens.model.run import FALLBACK

_NEARBY = 3
_WRITES = re.compile(r"write|edit|replace|insert|append|patch|create|save|sed|tee")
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
            nearby = calls[position + 1 : position + 1 + _NEARBY]
            call.recovered = (call.agent, call.name) in worked or _has_stand_in(call, nearby)


def _has_stand_in(call: Call, later: list[Call]) -> bool:
    later = [c for c in later if c.status == "ok" and not c.by_user and c.agent == call.agent]
    if not later:
        return False
    job, subjects = _job(call), _subjects(call)
    return any(
        other.tier == FALLBACK or (_job(other) == job and not subjects.isdisjoint(_subjects(other)))
        for other in later
    )


def _job(call: Call) -> str:
    """Actions differ by their verbs: cancelling a booking does not make up for a failed change."""
    purpose = purpose_of(call)
    if purpose == "act":
        name = call.name.lower()
        return "write" if _WRITES.search(name) else re.split(r"[\W_]", name)[0]
    return "look" if purpose in LOOKUPS or purpose == "unknown" else purpose


def _subjects(call: Call) -> set[str]:
    values = call.arguments.values() if isinstance(call.arguments, dict) else [call.arguments]
    text = call.command or " ".join([str(value)[:200] for value in values])
    return set(_WORD.findall(text[:600].lower()))
