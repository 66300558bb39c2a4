"""Telling a batch whose items happen to miss from guesses that keep missing."""

import re
from collections import Counter

from tracelens.flags.status import text_of
from tracelens.flags.streaks import RECENT, Streak
from tracelens.flags.tries import values_of
from tracelens.model import Call, Run

_SEARCHED = 20_000
_WORD = re.compile(r"\w+(?:[-.@]\w+)*")
_CODE = re.compile(r"[A-Z]+|\S*\d\S*")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TABLE = re.compile(r"\s*select\b.*?\bfrom\s+(\S+)", re.IGNORECASE | re.DOTALL)
_NAME = re.compile(r"[A-Z\d_]")


def is_sweep(streak: Streak) -> bool:
    """Misses among days or tables, or among codes between two hits: each miss is an answer."""
    values = [set(values_of(one.call)) for one in streak.tries]
    varied = set.union(*values) - set.intersection(*values)
    if streak.pattern == "empty" and (all(map(_DAY.match, varied)) or _are_on_other_tables(varied)):
        return True
    between_hits = streak.follows_success and streak.ended_by_itself
    return between_hits and all(_CODE.fullmatch(value[:100]) for value in varied)


def _are_on_other_tables(queries: set[str]) -> bool:
    """Queries that each read a table of their own are separate questions, not rewordings."""
    tables = {match[1].lower() for query in queries if (match := _TABLE.match(query))}
    return len(tables) == len(queries)


def walks_a_list(streak: Streak, run: Run) -> bool:
    """Each call takes up another of the items that the user or one result had named."""
    words = [set(_WORD.findall(" ".join(values_of(one.call))[:300])) for one in streak.tries]
    times = Counter(word for own in words for word in own)
    if not all(any(times[word] == 1 for word in own) for own in words):
        return False
    items = [word for word, count in times.items() if count == 1]
    sources = [
        text_of(step) if isinstance(step, Call) else step.text
        for step in run.steps[max(0, streak.step - RECENT) : streak.step]
        if (step.status == "ok" if isinstance(step, Call) else step.role == "user")
    ]
    texts = (text[:_SEARCHED] for text in (run.prompt, *sources) if text)
    return any(all(_lists(text, item) for item in items) for text in texts)


def _lists(text: str, item: str) -> bool:
    """A plain word must stand in a list: a reworded query takes words from the question too."""
    if item not in text:
        return False
    word = re.escape(item)
    if _NAME.search(item):
        return bool(re.search(rf"{word}(?<!\w{word})(?!\w)", text))
    return bool(re.search(rf'"{word}"|\b{word}(,| and | or )|(, | and | or |[-*] ){word}\b', text))
