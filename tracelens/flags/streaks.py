"""Gathering like tries into streaks, in one pass over a run.

A streak ends when there is a reason to try again: something was changed, the user spoke, or the
agent has learnt enough else in between.
"""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tracelens.flags.purpose import LOOKUPS, Purpose, addressee_of, purpose_of, writes_and_runs
from tracelens.flags.status import SETBACKS, text_of
from tracelens.flags.tries import names_no_tool, rejection_of, reply_in, request_of
from tracelens.model import Call, Message, Run

Pattern = Literal["repeat", "empty", "rejected", "same answer", "unchanged", "thinking", "hand-off"]

SUBSTANTIAL = 200
"""A shorter text may be a mere acknowledgement, the same whatever was done."""
RECENT = 20
"""How many steps back an agent can be expected to remember."""

_AGAIN = re.compile(r"\b(again|retry|once more|one more time|another try)\b", re.IGNORECASE)
_FORGETTING = re.compile(r"compact|condens|summar", re.IGNORECASE)


class Clock(NamedTuple):
    """How much has happened so far, as one agent sees it."""

    changes: int
    news: int
    waits: int
    requests: int
    retries_asked: int


class Try(NamedTuple):
    call: Call
    position: int
    actor: Hashable
    purpose: Purpose
    request: Hashable
    reply: str
    """Only worked out for a request that recurs."""
    exchange: Hashable
    """The request with its reply."""


@dataclass(slots=True)
class Streak:
    pattern: Pattern
    step: int
    """Where it began among the steps."""
    since: Clock
    """The clock just after the latest try."""
    tries: list[Try] = field(default_factory=list)
    paused: bool = False
    """The agent waited between tries."""
    follows_success: bool = False
    ended_by_itself: bool = False
    """The next try went differently, with nothing changed."""


def tries_in(run: Run) -> list[Try]:
    requests = [request_of(call) for call in run.calls]
    asked = Counter(requests)
    tries: list[Try] = []
    started_by: dict[int, int] = {}
    for position, (call, request) in enumerate(zip(run.calls, requests, strict=True)):
        # Two sub-agents of one name are still two agents.
        started_by[call.depth + 1] = position
        actor = (call.agent, started_by.get(call.depth))
        reply = reply_in(text_of(call) or "") if asked[request] > 1 else ""
        tries.append(Try(call, position, actor, purpose_of(call), request, reply, (request, reply)))
    return tries


def streaks_in(run: Run, tries: list[Try], least: int) -> list[Streak]:
    """The streaks of `least` tries or more, in the order in which they began."""
    walk, remaining = _Walk(tries, least), iter(tries)
    for number, step in enumerate(run.steps):
        if isinstance(step, Message):
            walk.hear(step)
        else:
            walk.take(next(remaining), number)
    return [streak for streak in walk.streaks if len(streak.tries) >= least]


class _Walk:
    def __init__(self, tries: list[Try], least: int) -> None:
        self.streaks: list[Streak] = []
        self._least = least
        self._times = Counter(one.exchange for one in tries)
        self._agents = {one.call.agent.lower() for one in tries if one.call.agent}
        self._open: dict[Hashable, dict[Hashable, Streak]] = {}
        self._latest: dict[Hashable, Streak] = {}
        self._worked: set[Hashable] = set()
        self._seen: set[Hashable] = set()
        self._news: Counter[Hashable] = Counter()
        self._changes = self._waits = self._requests = self._retries_asked = 0
        self._just_changed = False
        # How things stood when the try in hand was made.
        self._step, self._before, self._is_retest = 0, Clock(0, 0, 0, 0, 0), False

    def hear(self, message: Message) -> None:
        if message.role == "user" and not message.depth:
            self._requests += 1
            self._retries_asked += bool(_AGAIN.search(message.text, 0, 1000))
            self._open.pop("hand-off", None)
        elif message.role == "event":
            self._requests += bool(_FORGETTING.search(message.text, 0, 100))
        elif message.role == "assistant":
            self._note_work(message.text)

    def take(self, one: Try, step: int) -> None:
        call, hands_off = one.call, self._hands_off(one)
        self._step, self._before, self._is_retest = step, self._clock(one), self._just_changed
        self._advance(one, hands_off)
        if call.by_user:
            return
        if one.purpose == "think":
            self._extend("thinking", (one.actor, "thinking"), None, one)
        else:
            self._open.pop((one.actor, "thinking"), None)
        if hands_off:
            self._note_work(text_of(call) or "")
            self._extend("hand-off", "hand-off", None, one)
        else:
            self._take_repeat(one)
            self._take_variation(one)

    def _clock(self, one: Try) -> Clock:
        news = self._news[one.actor]
        return Clock(self._changes, news, self._waits, self._requests, self._retries_asked)

    def _hands_off(self, one: Try) -> bool:
        """By the tool's name, or because the call is addressed to another agent of the run."""
        call = one.call
        if call.status == "error" or call.by_user:
            return False
        if one.purpose == "hand-off" or len(self._agents) < 2:
            return one.purpose == "hand-off"
        addressee = addressee_of(call)
        return addressee in self._agents and addressee != (call.agent or "").lower()

    def _note_work(self, text: str) -> None:
        if len(text) > SUBSTANTIAL and text not in self._seen:
            self._seen.add(text)
            self._open.pop("hand-off", None)

    def _advance(self, one: Try, hands_off: bool) -> None:
        """Count what a call has changed or brought. One that goes round does neither."""
        call = one.call
        self._waits += one.purpose == "wait"
        self._requests += hands_off
        if hands_off or one.purpose in ("think", "wait"):
            return
        is_new = one.exchange not in self._seen and self._times[one.exchange] < self._least
        self._seen.add(one.exchange)
        self._just_changed = False
        if is_new or call.by_user or one.purpose == "move" or text_of(call) is None:
            worked = call.status not in SETBACKS
            self._just_changed = one.purpose not in LOOKUPS and (worked or writes_and_runs(call))
            self._changes += self._just_changed
            self._news[one.actor] += worked
            self._open.pop("hand-off", None)

    def _take_repeat(self, one: Try) -> None:
        """The same request with the same result."""
        text = text_of(one.call)
        if text is None or (one.purpose == "move" and _is_acknowledged(one.call)):
            return
        group = (one.actor, one.request)
        earlier = self._latest.get(group)
        if earlier and earlier.tries[0].reply != one.reply:
            earlier.ended_by_itself = earlier.since.changes == self._before.changes
            self._open.pop((group, "unchanged"), None)
        if self._times[one.exchange] < self._least:
            self._latest.pop(group, None)
            return
        self._latest[group] = self._extend("repeat", group, one.reply, one)
        if one.purpose == "run":
            self._extend("unchanged", (group, "unchanged"), None, one)

    def _take_variation(self, one: Try) -> None:
        """Other requests to the same tool that end the same way."""
        call, tool = one.call, (one.actor, one.call.name, one.purpose)
        if call.status == "ok":
            for streak in self._open.pop(tool, {}).values():
                streak.ended_by_itself = streak.since == self._before
            self._worked.add((tool, self._requests))
            if one.purpose == "search" and not _is_acknowledged(call):
                self._extend("same answer", (tool, "answers"), text_of(call), one)
        elif call.status == "empty":
            streak = self._extend("empty", tool, None, one)
            streak.follows_success = (tool, self._requests) in self._worked
        elif call.status == "error" and names_no_tool(call):
            self._extend("rejected", (one.actor, "no such tool"), None, one)
        elif call.status == "error" and (rejection := rejection_of(call)) is not None:
            self._extend("rejected", tool, rejection, one)

    def _extend(self, pattern: Pattern, group: Hashable, key: Hashable, one: Try) -> Streak:
        streaks = self._open.setdefault(group, {})
        streak = streaks.get(key)
        if not streak or not self._continues(streak, one):
            streak = streaks[key] = Streak(pattern, self._step, self._before)
            self.streaks.append(streak)
        streak.paused |= self._before.waits != streak.since.waits
        streak.tries.append(one)
        streak.since = self._clock(one)
        return streak

    def _continues(self, streak: Streak, one: Try) -> bool:
        then, now = streak.since, self._before
        news, changed = now.news - then.news, now.changes != then.changes
        if streak.pattern == "hand-off":
            return True
        if streak.pattern == "repeat" and one.call.status == "error":
            # Talk does not mend a call that fails, unless the user asks for another try.
            return not changed and now.retries_asked == then.retries_asked and news <= 4
        if now.requests != then.requests:
            return False
        if streak.pattern == "unchanged":
            return True
        if streak.pattern == "rejected":
            return not changed and news <= 2
        if streak.pattern != "repeat":
            return not changed and not news
        gap = one.position - streak.tries[-1].position
        if one.purpose == "wait":
            # With another call in between, that call tells whether the waiting gets anywhere.
            return gap == 1
        if one.purpose in ("read", "search") and not _is_acknowledged(one.call):
            # The agent has this text already, unless it is looking at what a change did to it.
            return gap <= RECENT and not self._is_retest
        # A bare "ok" may hide progress that shows in the other calls.
        patience = 0 if one.purpose not in LOOKUPS and _is_acknowledged(one.call) else 2
        return not changed and news <= patience


def _is_acknowledged(call: Call) -> bool:
    return call.status != "error" and len(text_of(call) or "") <= SUBSTANTIAL
