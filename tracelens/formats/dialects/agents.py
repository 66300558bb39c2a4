"""Naming who acts, in runs with several agents."""

from collections import Counter

from tracelens.formats.transcript import Transcript

MAIN = "main"
"""The first agent, where the source names only the others."""


def numbered(name: str, taken: Counter[str]) -> str:
    """Sub-agents of one kind as `Explore`, `Explore 2` and so on."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} {taken[name]}"


def hand_off(into: Transcript, agent: str | None, previous: str | None = None) -> str | None:
    """Let `agent` act from here on, with a line that says so if it takes over from another.

    Gives the agent last named, which is `previous` for a reader whose messages may name none.
    """
    previous = previous or into.agent
    if agent and previous and agent != previous:
        into.say("event", f"Hand-off: {previous} → {agent}")
    into.agent = agent or into.agent
    return agent or previous
