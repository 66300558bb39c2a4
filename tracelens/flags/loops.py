"""Which streaks of like tries are loops, and which calls each loop covers."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from tracelens.config.flags import Flags
from tracelens.flags.batches import is_sweep, walks_a_list
from tracelens.flags.purpose import purpose_of
from tracelens.flags.status import text_of
from tracelens.flags.streaks import Streak, Try, streaks_in, tries_in
from tracelens.flags.tries import request_of
from tracelens.model import Run

_PENDING = re.compile(
    r"\b(running|pending|queued|in.progress|processing|waiting|not.(yet )?ready|starting)\b",
    re.IGNORECASE,
)
_FAILING = re.compile(r"\b[1-9]\d* (failed|failing|errors?)\b|\bFAILED\b")
_STATUS_REPORT = 500


@dataclass(slots=True)
class Loop:
    lead: Streak
    """The longest of the streaks that it is made of."""
    calls: list[int]


def loops_in(run: Run, limits: Flags) -> list[Loop]:
    if not _could_loop(run, limits):
        return []
    tries = tries_in(run)
    streaks = streaks_in(run, tries, min(limits.thrash_tries, limits.thrash_waits))
    for streak in streaks:
        if streak.pattern == "hand-off":
            streak.tries = _recurring(streak.tries)
    loops = _merged([streak for streak in streaks if _is_loop(streak, run, limits)])
    for loop in loops:
        loop.calls = sorted({*loop.calls, *_cycle(loop, tries)})
    return loops


def _could_loop(run: Run, limits: Flags) -> bool:
    """A quick way out for the many runs in which no request or ending recurs often enough."""
    calls, least = run.calls, min(limits.thrash_tries, limits.thrash_waits)
    if len(calls) < least:
        return False
    endings = [len(text_of(call) or "") if call.status == "ok" else call.status for call in calls]
    if _recurs(endings, least) or _recurs(requests := [request_of(call) for call in calls], least):
        return True
    if not _recurs(requests, 2) and len(calls) < limits.thrash_waits:
        return False
    # Hand-offs go round with each request made twice, and thoughts need not recur at all.
    return any(call.agent or purpose_of(call) in ("hand-off", "think") for call in calls)


def _recurs(items: Sequence[Hashable], times: int) -> bool:
    return len(set(items)) + times - 1 <= len(items) and max(Counter(items).values()) >= times


def _recurring(hand_offs: list[Try]) -> list[Try]:
    times = Counter((one.call.agent, one.request) for one in hand_offs)
    return [one for one in hand_offs if times[one.call.agent, one.request] > 1]


def _is_loop(streak: Streak, run: Run, limits: Flags) -> bool:
    count = len(streak.tries)
    match streak.pattern:
        case "hand-off":
            return count >= limits.thrash_tries and _goes_round(streak.tries, limits)
        case "thinking":
            return count >= limits.thrash_waits
        case "unchanged":
            return count >= limits.thrash_waits and _is_stuck(streak)
        case "repeat" if _is_waiting(streak):
            return count >= limits.thrash_waits and not streak.ended_by_itself
        case "repeat":
            return count >= (limits.thrash_waits if streak.ended_by_itself else limits.thrash_tries)
    # Calls requested together are one try: none of them could learn from the others.
    return (
        len({one.call.turn for one in streak.tries}) >= limits.thrash_tries
        and len({one.request for one in streak.tries}) > 1
        and not (count < limits.thrash_waits and is_sweep(streak))
        and not walks_a_list(streak, run)
    )


def _goes_round(hand_offs: list[Try], limits: Flags) -> bool:
    """Between the same two agents, or often enough to be no second opinion."""
    times = Counter((one.call.agent, one.request) for one in hand_offs)
    return len(times) == 2 or max(times.values()) >= limits.thrash_tries


def _is_waiting(streak: Streak) -> bool:
    first = streak.tries[0]
    is_report = first.call.status == "ok" and len(first.reply) < _STATUS_REPORT
    is_pending = is_report and first.purpose != "think" and _PENDING.search(first.reply)
    return streak.paused or first.purpose == "wait" or bool(is_pending)


def _is_stuck(streak: Streak) -> bool:
    """Tests that pass after each of many changes are as they should be."""
    first = streak.tries[0]
    fails = first.call.status == "error" or _FAILING.search(first.reply[-_STATUS_REPORT:])
    return bool(fails) and not streak.paused


def _merged(streaks: list[Streak]) -> list[Loop]:
    """An agent's overlapping streaks are one loop."""
    loops: list[Loop] = []
    latest: dict[Hashable, tuple[Loop, int]] = {}
    for streak in streaks:
        calls = [one.position for one in streak.tries]
        actor = None if streak.pattern == "hand-off" else streak.tries[0].actor
        loop, end = latest.get(actor, (None, -1))
        if loop and calls[0] <= end:
            loop.calls += calls
            loop.lead = max(loop.lead, streak, key=_weight)
        else:
            loops.append(loop := Loop(streak, calls))
        latest[actor] = (loop, max(end, calls[-1]))
    return loops


def _weight(streak: Streak) -> tuple[int, bool]:
    return len(streak.tries), streak.pattern == "repeat"


def _cycle(loop: Loop, tries: list[Try]) -> list[int]:
    """The calls that recur within a loop's span, and their first round just before it."""
    first, actor = min(loop.calls), loop.lead.tries[0].actor
    own = [one for one in tries[first : max(loop.calls) + 1] if one.actor == actor]
    times = Counter(one.exchange for one in own)
    # A call must keep up with the loop to be part of it.
    going_round = {key for key, n in times.items() if n >= max(2, len(loop.lead.tries) // 2)}
    cycle = [one.position for one in own if one.exchange in going_round]
    going_round.discard(tries[first].exchange)
    while first and tries[first - 1].actor == actor and tries[first - 1].exchange in going_round:
        first -= 1
        going_round.remove(tries[first].exchange)
        cycle.append(first)
    return cycle
