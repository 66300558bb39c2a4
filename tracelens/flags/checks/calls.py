"""Checks on which calls a run made."""

import glob
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from tracelens.config.checks import CallPattern, Forbid
from tracelens.flags.checks.fields import Fields, Filling
from tracelens.flags.checks.ruling import Ruling
from tracelens.model import Call, Run
from tracelens.model.shell import stages_of
from tracelens.text.jsonio import as_text, embedded

_ENDINGS = {"empty": "came back empty", "error": "failed", "missing": "has no result"}


@dataclass(frozen=True)
class _Wanted:
    """A pattern for calls, with one run's values in it."""

    pattern: CallPattern
    fill: Filling

    def asked_by(self, call: Call) -> bool:
        tool = self.fill(self.pattern.tool, glob.escape) or "*"
        programs = [stage.program for stage in stages_of(call.command)] if call.command else []
        named = any(fnmatchcase(name.lower(), tool.lower()) for name in (call.tool, *programs))
        return named and _mentions(call.arguments, self.fill(self.pattern.arguments))

    def fits(self, call: Call) -> bool | None:
        """None when that depends on a result that was not recorded."""
        if not self.asked_by(call):
            return False
        if self.pattern.result and call.result is None:
            return None if call.answered else False
        return _mentions(call.result, self.fill(self.pattern.result))

    def __str__(self) -> str:
        tool, arguments, result = map(self.fill, _templates(self.pattern))
        clauses = [f"whose arguments mention {arguments}"] if arguments else []
        clauses += [f"whose result mentions {result}"] if result else []
        return f"{tool} call {' and '.join(clauses)}".strip()


def by_agent(run: Run) -> dict[int, Call]:
    """The agent's own calls, by position."""
    return {at: call for at, call in enumerate(run.calls) if not call.by_user}


def required(pattern: CallPattern, run: Run, fields: Fields) -> Iterator[Ruling]:
    for fill in fields.fillings(*_templates(pattern)):
        wanted = _Wanted(pattern, fill)
        tries = {at: call for at, call in by_agent(run).items() if wanted.asked_by(call)}
        fits = {at: wanted.fits(call) for at, call in tries.items() if call.status == "ok"}
        if found := tuple(at for at, fit in fits.items() if fit):
            yield Ruling("pass", f"call {found[0] + 1} is a successful {wanted}", found)
        elif unrecorded := tuple(at for at, fit in fits.items() if fit is None):
            yield _unrecorded(unrecorded)
        elif tries and not fits:
            at, last = list(tries.items())[-1]
            reason = f"no successful {wanted}: call {at + 1} {_ENDINGS[last.status]}"
            yield Ruling("fail", reason, tuple(tries))
        else:
            yield Ruling("fail", f"no {wanted}", tuple(tries))


def forbidden(pattern: Forbid, run: Run, fields: Fields) -> Iterator[Ruling]:
    """An attempt counts, whether or not it worked."""
    after = pattern.unless_after
    permit = (CallPattern(after) if isinstance(after, str) else after) if after else None
    calls = by_agent(run)
    for fill in fields.fillings(*_templates(pattern), *(_templates(permit) if permit else ())):
        banned = _Wanted(pattern, fill)
        made = {at: fit for at, call in calls.items() if (fit := banned.fits(call)) is not False}
        if not made:
            yield Ruling("pass", f"no {banned}")
        elif permit:
            yield _permitted(made, banned, _Wanted(permit, fill), calls)
        elif certain := tuple(at for at, fit in made.items() if fit):
            yield Ruling("fail", f"call {certain[0] + 1} is a forbidden {banned}", certain)
        else:
            yield _unrecorded(tuple(made))


def expected_tools(listed: bool | tuple[str, ...], run: Run, fields: Fields) -> Iterator[Ruling]:
    """Each was called, in any order and whatever came of it."""
    tools = ("{expected_tools}",) if isinstance(listed, bool) else listed
    for tool in tools:
        for fill in fields.fillings(tool):
            wanted = _Wanted(CallPattern(tool), fill)
            if found := tuple(at for at, call in by_agent(run).items() if wanted.asked_by(call)):
                yield Ruling("pass", f"called {fill(tool)}", found)
            else:
                yield Ruling("fail", f"never called {fill(tool)}")


def _permitted(
    made: Mapping[int, bool | None], banned: _Wanted, permit: _Wanted, calls: dict[int, Call]
) -> Ruling:
    fits = {at: permit.fits(call) for at, call in calls.items() if call.status == "ok"}
    certain = [at for at, fit in fits.items() if fit]
    possible = [at for at, fit in fits.items() if fit is not False]

    def follows(at: int, permits: list[int]) -> bool:
        return any(first < at and not _together(calls[first], calls[at]) for first in permits)

    if early := tuple(at for at, fit in made.items() if fit and not follows(at, possible)):
        reason = f"call {early[0] + 1} is a {banned} with no successful {permit} before it"
        return Ruling("fail", reason, early)
    if doubtful := tuple(at for at in made if not follows(at, certain)):
        return Ruling("unknown", "it depends on a result that was not recorded", doubtful)
    return Ruling("pass", f"every {banned} follows a successful {permit}", (certain[0], *made))


def _together(first: Call, second: Call) -> bool:
    """Requested in one reply, so that neither could wait for the other's result."""
    return (first.turn, first.agent, first.depth) == (second.turn, second.agent, second.depth)


def _unrecorded(calls: tuple[int, ...]) -> Ruling:
    return Ruling("unknown", f"the result of call {calls[0] + 1} was not recorded", calls)


def _templates(pattern: CallPattern) -> tuple[str, str, str]:
    return pattern.tool, pattern.arguments, pattern.result


def _mentions(value: Any, text: str) -> bool:
    return not text or any(text.casefold() in form.casefold() for form in _spellings(value))


def _spellings(value: Any) -> Iterator[str]:
    """JSON's spacing and escapes must not hide what it says."""
    yield as_text(value)
    if isinstance(data := embedded(value), dict | list):
        yield json.dumps(data, ensure_ascii=False)
        parts = [data]
        for part in parts:
            if isinstance(part, dict | list):
                parts.extend(part.values() if isinstance(part, dict) else part)
            elif isinstance(part, str):
                yield part
