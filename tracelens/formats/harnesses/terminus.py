"""The Terminus agent, which types several commands and is then shown one terminal screen."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tracelens.formats import values
from tracelens.formats.harnesses.agent_logs import text_of
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Call
from tracelens.text.jsonio import embedded

_TOOL = "bash_command"
_BANNER = re.compile(r"(?:New Terminal Output|Current Terminal Screen):\n")
_PROMPT = r"(?:\(\S+\) )?[\w-]+@[\w.-]+:[^\n#$]*[#$]"
_ECHO = re.compile(rf"^{_PROMPT} (?P<typed>.*)(?:\n> .*|\n>$)*", re.MULTILINE)
_IDLE = re.compile(_PROMPT)
_ECHO_COMPARED = 30
"""A long command wraps on the screen."""


def types(call: Call) -> bool:
    return call.tool == _TOOL and "keystrokes" in values.mapping(call.arguments)


def share_screen(screen: str, calls: list[Call], into: Transcript) -> None:
    """Give each command the part of the screen that begins where it was typed.

    A call whose part cannot be told is answered all the same, with nothing recorded.
    """
    typed = list(filter(types, calls))
    starts = _where_typed(screen, typed)
    first = next(iter(starts), None)
    if first is None:
        starts = {typed[-1]: 0}
    elif first is typed[0]:
        starts[first] = 0
    else:
        starts = {typed[typed.index(first) - 1]: 0, **starts}
    ends = dict(zip(starts, [*list(starts.values())[1:], len(screen)], strict=True))
    for call in calls:
        if call in starts:
            part = screen[starts[call] : ends[call]]
            into.answer(call, part, output=_output(part, followed=ends[call] < len(screen)))
        else:
            into.answer(call, None)


def read_episodes(source: Source, folder: Path, into: Transcript) -> None:
    """Terminal-Bench keeps a prompt and a response an episode; a prompt answers the one before."""
    calls: list[Call] = []
    for number, (prompt, response) in enumerate(_episodes(source, folder)):
        if calls:
            share_screen(prompt, calls, into)
        else:
            into.say("event" if number else "user", prompt)
        into.turn()
        reply = values.mapping(embedded(response[response.find("{") : response.rfind("}") + 1]))
        commands = [c for c in values.objects(reply.get("commands")) if "keystrokes" in c]
        said = "\n\n".join(value for value in reply.values() if isinstance(value, str))
        into.say("assistant", said or response)
        calls = [into.call(_TOOL, command) for command in commands]


def _episodes(source: Source, folder: Path) -> Iterator[tuple[str, str]]:
    for number in count():
        episode = folder / f"episode-{number}"
        prompt = text_of(source, episode / "prompt.txt")
        if prompt is None:
            return
        responses = (text_of(source, episode / f"response.{kind}") for kind in ("json", "txt"))
        yield prompt, next(filter(None, responses), "")


def _where_typed(screen: str, calls: list[Call]) -> dict[Call, int]:
    starts, place = {}, 0
    for call in calls:
        opening = (call.command or "").strip().partition("\n")[0][:_ECHO_COMPARED]
        echoes = _ECHO.finditer(screen, place) if opening else ()
        if echo := next((e for e in echoes if e["typed"].startswith(opening)), None):
            starts[call], place = echo.start(), echo.end()
    return starts


def _output(part: str, *, followed: bool) -> str | None:
    """None for a command that has not returned to the prompt, whose silence means nothing yet."""
    shown = _BANNER.split(part)[-1].rstrip()
    before, _, last = shown.rpartition("\n")
    idle = _IDLE.fullmatch(last)
    output = _ECHO.split(before if idle else shown)[-1].strip()
    return output if output or idle or followed else None
