"""Finding tries that bring nothing new, in one pass over a run.

Like tries form a streak. A streak ends when there is a reason to try again: something was changed,
the user spoke, or the agent has learnt enough else in between.
"""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tracelens.config.flags import Flags
from tracelens.flags.purpose import LOOKUPS, Purpose, purpose_of
from tracelens.flags.recovery import SETBACKS
from tracelens.flags.status import text_of
from tracelens.flags.tries import rejection_of, reply_of, request_of, values_of
from tracelens.model import Call, Message, Run

Pattern = Literal["repeat", "empty", "rejected", "same answer", "thinking", "hand-off"]

_PENDING = re.compile(
    r"\b(running|pending|queued|in.progress|processing|waiting|not (yet )?ready|starting)\b",
    re.IGNORECASE,
)
_AGAIN = re.compile(r"\b(again|retry|once more|one more time|another try)\b", re.IGNORECASE)
_SUBSTANTIAL = 200
"""A shorter text may be a mere acknowledgement, the same whatever was done."""
_RECENT = 20


class Clock(NamedTuple):
    """How much has happened so far."""

    changes: int = 0
    news: int = 0
    user_turns: int = 0
    retries_asked: int = 0


@dataclass(slots=True)
class Streak:
    pattern: Pattern
    actor: Hashable
    since: Clock
    """The clock just after the latest try."""
    calls: list[int] = field(default_factory=list)
    step: int = 0
    """Where it began among the steps."""
    reply: str = ""
    ended_by_itself: bool = False


@dataclass(slots=True)
class Loop:
    lead: Streak
    """The longest of the streaks that it is made of."""
    calls: list[int]


def loops_in(run: Run, limits: Flags) -> list[Loop]:
    calls = run.calls
    if len(calls) < limits.thrash_tries:
        return []
    requests = [request_of(call) for call in calls]
    if not _could_loop(calls, requests, limits):
        return []
    walk = _Walk(run, requests)
    streaks = [streak for streak in walk.streaks if _is_loop(streak, run, limits)]
    return _merged(streaks, walk)


def _could_loop(calls: list[Call], requests: list[Hashable], limits: Flags) -> bool:
    """A quick way out for the many runs in which nothing recurs."""
    spare = len(calls) - limits.thrash_tries + 1
    return (
        len(set(requests)) <= spare
        or len({call.status != "ok" or len(text_of(call) or "") for call in calls}) <= spare
        or len(calls) >= limits.thrash_waits
        or calls[0].agent is not None
    )


class _Walk:
    def __init__(self, run: Run, requests: list[Hashable]) -> None:
        self.streaks: list[Streak] = []
        self.actors: list[Hashable] = []
        self.keys: list[Hashable] = []
        """For each call, its request and reply."""
        self._clock = Clock()
        self._open: dict[Hashable, dict[Hashable, Streak]] = {}
        self._seen: set[Hashable] = set()
        self._requests, self._asked = requests, Counter(requests)
        started_by: dict[int, int] = {}
        for self._step, step in enumerate(run.steps):
            if isinstance(step, Message):
                self._hear(step)
                continue
            # Two sub-agents of one name are still two agents.
            started_by[step.depth + 1] = len(self.actors)
            self.actors.append((step.agent, started_by.get(step.depth)))
            self._take(step, len(self.actors) - 1)

    def _hear(self, message: Message) -> None:
        changes, news, turns, retries = self._clock
        if message.role == "user" and not message.depth:
            retries += bool(_AGAIN.search(message.text[:1000]))
            self._clock = Clock(changes, news, turns + 1, retries)
        elif message.role == "assistant" and len(message.text) > _SUBSTANTIAL:
            if message.text not in self._seen:
                self._open.pop("hand-off", None)
            self._seen.add(message.text)

    def _take(self, call: Call, position: int) -> None:
        request, purpose, text = self._requests[position], purpose_of(call), text_of(call)
        reply = reply_of(call) if self._asked[request] > 1 else ""
        self.keys.append(key := (request, reply))
        before = self._clock
        if key not in self._seen or text is None or call.by_user or purpose == "move":
            self._advance(call, purpose)
        self._seen.add(key)
        if call.by_user:
            return
        actor = self.actors[position]
        tool = (actor, call.name, purpose)
        if purpose != "think":
            self._open.pop((actor, "thinking"), None)
        else:
            self._extend("thinking", (actor, "thinking"), None, position, before)
        if purpose == "hand-off" and call.status != "error":
            self._extend("hand-off", "hand-off", tool, position, before)
        elif text is not None and (purpose != "move" or call.status == "error" or len(text) > 200):
            self._repeat(call, position, reply, before)
        if call.status == "ok":
            self._open.pop(tool, None)
            if purpose == "search" and text and len(text) > _SUBSTANTIAL:
                self._extend("same answer", (tool, "answers"), text, position, before)
        elif call.status == "empty":
            self._extend("empty", tool, None, position, before)
        elif call.status == "error":
            self._extend("rejected", tool, rejection_of(call), position, before)

    def _advance(self, call: Call, purpose: Purpose) -> None:
        """Count what a call not seen before has changed or brought."""
        if purpose in ("think", "wait", "hand-off"):
            return
        changes, news, turns, retries = self._clock
        worked = call.status not in SETBACKS
        # A command line may write a file and then fail.
        wrote = purpose == "act" and call.command is not None and call.exit_code is not None
        changes += purpose not in LOOKUPS and (worked or wrote)
        self._clock = Clock(changes, news + worked, turns, retries)

    def _repeat(self, call: Call, position: int, reply: str, before: Clock) -> None:
        request = self._requests[position]
        if self._asked[request] < 2:
            return
        group = (self.actors[position], request)
        streak = self._extend("repeat", group, reply, position, before, call.status == "error")
        if len(streak.calls) == 1 and call.status == "ok":
            earlier = self._open.get((group, "latest"), {}).get(None)
            if earlier and earlier.reply != reply and earlier.since.changes == before.changes:
                earlier.ended_by_itself = True
        streak.reply, self._open[group, "latest"] = reply, {None: streak}

    def _extend(
        self,
        pattern: Pattern,
        group: Hashable,
        key: Hashable,
        position: int,
        before: Clock,
        failed: bool = False,
    ) -> Streak:
        streaks = self._open.setdefault(group, {})
        streak = streaks.get(key)
        if not streak or not _continues(streak, before, failed):
            actor = None if pattern == "hand-off" else self.actors[position]
            streak = streaks[key] = Streak(pattern, actor, before, step=self._step)
            self.streaks.append(streak)
        streak.calls.append(position)
        streak.since = self._clock
        return streak


def _continues(streak: Streak, now: Clock, failed: bool) -> bool:
    then = streak.since
    if now.changes != then.changes:
        return False
    news = now.news - then.news
    if failed:
        # Talk does not mend a call that fails, unless the user asks for another try.
        return now.retries_asked == then.retries_asked and news <= 4
    patience = 2 if streak.pattern in ("repeat", "rejected") else 0
    return now.user_turns == then.user_turns and news <= patience


def _is_loop(streak: Streak, run: Run, limits: Flags) -> bool:
    if len(streak.calls) < limits.thrash_tries:
        return False
    calls = [run.calls[position] for position in streak.calls]
    if streak.pattern == "thinking":
        return len(calls) >= limits.thrash_waits
    if streak.pattern == "hand-off":
        return True
    if streak.pattern == "repeat":
        waiting = purpose_of(calls[0]) == "wait" or (
            calls[0].status == "ok" and len(streak.reply) < 500 and _PENDING.search(streak.reply)
        )
        if streak.ended_by_itself:
            return not waiting and len(calls) >= limits.thrash_waits
        return not waiting or len(calls) >= limits.thrash_waits
    # Calls requested together are one try: none of them could learn from the others.
    tries = len({call.turn for call in calls})
    different = len({request_of(call) for call in calls}) > 1
    return tries >= limits.thrash_tries and different and not _walks_a_list(calls, streak, run)


def _walks_a_list(calls: list[Call], streak: Streak, run: Run) -> bool:
    """Each call takes up another of the items that the user or one result had named."""
    values = [set(values_of(call)) for call in calls]
    shared = set.intersection(*values)
    items = {value for own in values for value in own - shared}
    if len(items) < len(calls):
        return False
    for step in run.steps[max(0, streak.step - _RECENT) : streak.step]:
        if isinstance(step, Call):
            text = (text_of(step) or "")[:20_000]
            if all(f'"{item}"' in text or _names(text, item) for item in items):
                return True
        elif step.role == "user" and all(_names(step.text[:20_000], item) for item in items):
            return True
    return False


def _names(text: str, item: str) -> bool:
    """Ids and proper names only: the words of a reworded query come from the question too."""
    distinct = item[:1].isupper() or any(character.isdigit() for character in item[:100])
    return distinct and bool(re.search(rf"(?<!\w){re.escape(item[:100])}(?!\w)", text))


def _merged(streaks: list[Streak], walk: _Walk) -> list[Loop]:
    """An agent's overlapping streaks are one loop, with the other calls that go round in it."""
    loops: list[Loop] = []
    latest: dict[Hashable, Loop] = {}
    ends: dict[Hashable, int] = {}
    for streak in streaks:
        loop = latest.get(streak.actor)
        if loop and streak.calls[0] <= ends[streak.actor]:
            loop.calls += streak.calls
            if len(streak.calls) > len(loop.lead.calls):
                loop.lead = streak
        else:
            loop = latest[streak.actor] = Loop(streak, list(streak.calls))
            loops.append(loop)
        ends[streak.actor] = max(ends.get(streak.actor, 0), streak.calls[-1])
    for loop in loops:
        loop.calls = sorted({*loop.calls, *_cycle(loop, walk)})
    return loops


def _cycle(loop: Loop, walk: _Walk) -> list[int]:
    """The calls that recur within a loop's span, and their first round just before it."""
    first, last = min(loop.calls), max(loop.calls)
    own = [p for p in range(first, last + 1) if walk.actors[p] == loop.lead.actor]
    counts = Counter(walk.keys[position] for position in own)
    cycle = [position for position in own if counts[walk.keys[position]] > 1]
    others = {key for key, count in counts.items() if count > 1} - {walk.keys[first]}
    while first and walk.actors[first - 1] == loop.lead.actor and walk.keys[first - 1] in others:
        first -= 1
        others.remove(walk.keys[first])
        cycle.append(first)
    return cycle
