"""A run as a judge sees it: masked, unable to pass for the prompt, and short enough."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tracelens.model import Call, Message, Run, Step
from tracelens.text.clean import clean, one_line
from tracelens.text.jsonio import as_text, embedded
from tracelens.text.secrets import mask

_LEAST_KEPT = 300
_SPEAKERS = {"event": "harness", "result": "result of an unknown call"}
_SHORTENED = (
    "This transcript was too long, and has been shortened where it says so. "
    "If the verdict depends on what was left out, it is unknown."
)

# Our own tags, and the tokens with which a local server's chat template ends a message.
_TAG = re.compile(
    r"<(?=[\s/]*(?:transcript|expected|example|note)\b|[|｜]|/s>|(?:start|end)_of_turn>)", re.I
)
_INSTRUCTION_TOKEN = re.compile(r"\[(?=/?INST\])")
_VERDICT_KEY = re.compile(r"""verdict(?=\\*["']\s*:)""", re.I)


class Shown(NamedTuple):
    text: str
    cut: bool


@dataclass(frozen=True)
class _Part:
    heading: str
    body: str = ""
    is_result: bool = False

    def __str__(self) -> str:
        return f"[{self.heading}]\n{self.body}" if self.body else f"[{self.heading}]"

    def within(self, limit: int) -> "_Part":
        """Both ends are kept: a log says how it went in its last lines."""
        half = limit // 2
        gap = f"\n[{len(self.body) - 2 * half:,} characters left out]\n  "
        if len(self.body) <= limit + len(gap):
            return self
        return replace(self, body=self.body[:half] + gap + self.body[-half:])


def transcript(run: Run, limit: int, *, answer_only: bool = False) -> Shown:
    """Only the steps: no id, grade, flag or metadata can sway the judge."""
    whole = _request_and_answer(run) if answer_only else _parts(run.steps)
    parts = _fitted(whole, limit)
    text = "\n".join(["<transcript>", *map(str, parts), "</transcript>"])
    return Shown(text, False) if parts == whole else Shown(f"{text}\n{_SHORTENED}", True)


def enclosed(tag: str, value: Any, limit: int) -> Shown:
    """Any other value that comes from a run or a label."""
    whole = _Part(tag, _quoted(value))
    part = whole.within(limit)
    return Shown(f"<{tag}>\n{part.body}\n</{tag}>", part != whole)


def _request_and_answer(run: Run) -> list[_Part]:
    own = [step for step in run.steps if not step.depth]
    asked = _parts([step for step in own if isinstance(step, Message) and step.role == "user"])
    if run.answer:
        return [*asked, _Part("final answer", _quoted(run.answer.text))]
    # Some agents hand in their answer through a tool.
    if calls := [step for step in own if isinstance(step, Call) and not step.by_user]:
        heading = f"no final message; the last call was to {_name(calls[-1].tool)}"
        return [*asked, _Part(heading, _quoted(calls[-1].arguments))]
    return [*asked, _Part("no final answer")]


def _parts(steps: list[Step]) -> list[_Part]:
    parts: list[_Part] = []
    for step in steps:
        role = step.role if isinstance(step, Message) else "user" if step.by_user else "assistant"
        who = _SPEAKERS.get(role, role) + (f" {_name(step.agent)}" if step.agent else "")
        who += ", in a sub-agent" if step.depth else ""
        if isinstance(step, Message):
            parts.append(_Part(who, _quoted(step.text), is_result=role == "result"))
        else:
            parts += (
                _Part(f"{who} calls {_name(step.tool)}", _quoted(step.arguments)),
                _result(step),
            )
    return parts


def _result(call: Call) -> _Part:
    if not call.answered:
        return _Part("no result")
    heading = "result, an error" if call.declared == "error" else "result"
    heading += f", exit code {call.exit_code}" if call.exit_code else ""
    if not call.result:
        return _Part(f"{heading}, {'not recorded' if call.result is None else 'blank'}")
    return _Part(heading, _quoted(call.result), is_result=True)


def _quoted(value: Any) -> str:
    """Indented, so that only our own headings and tags ever start a line."""
    data = embedded(value)
    masked = mask(data)  # Some credentials are known only by the name of their field.
    text = _defused(clean(as_text(value if masked == data else masked)))
    return "  " + text.replace("\n", "\n  ")


def _name(text: str) -> str:
    return _defused(one_line(text, 80)).replace("]", ")")


def _defused(text: str) -> str:
    text = _INSTRUCTION_TOKEN.sub("(", _TAG.sub("&lt;", text))
    return _VERDICT_KEY.sub(r"\g<0>_in_run", text)


def _fitted(parts: list[_Part], limit: int) -> list[_Part]:
    """Cut the largest results; failing that the largest of all parts; then the middle steps."""

    def results_within(size: int) -> list[_Part]:
        return [part.within(size) if part.is_result else part for part in parts]

    def all_within(size: int) -> list[_Part]:
        return [part.within(size) for part in parts]

    def ends(count: int) -> list[_Part]:
        gap = _Part(f"{len(parts) - 2 * count:,} messages, calls and results left out")
        return [part.within(_LEAST_KEPT) for part in (*parts[:count], gap, *parts[-count:])]

    if _size(parts) <= limit:
        return parts
    sizes = range(_LEAST_KEPT, limit)
    return (
        _fullest(results_within, sizes, limit)
        or _fullest(all_within, sizes, limit)
        or _fullest(ends, range(1, (len(parts) + 1) // 2), limit)
        or ends(1)
    )


def _fullest(cut: Callable[[int], list[_Part]], amounts: range, limit: int) -> list[_Part] | None:
    fitting = bisect_right(amounts, limit, key=lambda amount: _size(cut(amount)))
    return cut(amounts[fitting - 1]) if fitting else None


def _size(parts: list[_Part]) -> int:
    return sum(len(str(part)) + 1 for part in parts)
