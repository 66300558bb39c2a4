"""Checks on what a run said in the end."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from tracelens.config.checks import Abstention, Answer, listed
from tracelens.flags.checks.fields import Fields
from tracelens.flags.checks.ruling import Ruling
from tracelens.model import Run
from tracelens.text.clean import one_line
from tracelens.text.jsonio import as_text, embedded

_ABSENT = object()
_OBJECT_START = re.compile(r'\{\s*["}]')
# A leading zero marks a code, such as 007, and not an amount.
_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3})?"
)
_NO_BLOCK = Ruling("fail", "the answer does not end in a valid JSON block")


def rulings(asked: Answer, run: Run, fields: Fields) -> Iterator[Ruling]:
    phrases = [fill(text) for text in listed(asked.contains) for fill in fields.fillings(text)]
    patterns = [fill(asked.matches, _literal) for fill in fields.fillings(asked.matches)]
    if asked.equals_expected and run.expected is None:
        yield Ruling("unknown", "the run has no expected answer")
        return
    if not run.answer:
        yield Ruling("fail", "the run gave no answer")
        return
    text = stated = run.answer.text
    for phrase in filter(None, phrases):
        found = phrase.casefold() in text.casefold()
        yield _says(found, f"contains {phrase}", f"does not contain {phrase}")
    for pattern in filter(None, patterns):
        match = re.search(pattern, text, re.IGNORECASE)
        yield _says(bool(match), f"matches {pattern}", f"does not match {pattern}")
        if match and match.lastindex:
            stated = match[1] or ""
    if asked.block:
        yield _has_fields(closing_block(text), listed(asked.json_fields))
    if asked.equals_expected and asked.field:
        block = closing_block(text)
        value = _field(block, asked.field)
        absent = value is _ABSENT
        yield _has_fields(block, (asked.field,)) if absent else _equals(value, run.expected, asked)
    elif asked.equals_expected:
        yield _equals(stated, run.expected, asked)


def abstains(sign: Abstention, text: str) -> bool | None:
    value = _field(closing_block(text), sign.field)
    return None if value is _ABSENT else _plain(value) == _plain(sign.equals)


def closing_block(text: str) -> dict[str, Any] | None:
    """The JSON object that a text ends in, fenced or bare."""
    text = text.rstrip().rstrip("`").rstrip()
    at = 0
    while text.endswith("}") and (start := _OBJECT_START.search(text, at)):
        try:
            block, at = json.JSONDecoder().raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Going on from the fault keeps a part of a broken block from passing for the whole.
            at = max(error.pos, start.start() + 1)
        except (ValueError, RecursionError):
            return None
        else:
            if at == len(text):
                return dict(block)
    return None


def _literal(value: str) -> str:
    return f"(?:{re.escape(value)})"


def _says(holds: bool, does: str, does_not: str) -> Ruling:
    return Ruling("pass" if holds else "fail", f"the answer {does if holds else does_not}")


def _has_fields(block: dict[str, Any] | None, names: tuple[str, ...]) -> Ruling:
    if block is None:
        return _NO_BLOCK
    if lacking := [name for name in names if _field(block, name) is _ABSENT]:
        return Ruling("fail", f"the answer's JSON block lacks {', '.join(lacking)}")
    having = f" with {', '.join(names)}" if names else ""
    return Ruling("pass", f"the answer ends in a JSON block{having}")


def _field(block: Any, name: str) -> Any:
    """A field by its name, or by a dotted path."""
    if not isinstance(block, dict):
        return _ABSENT
    head, _, rest = name.partition(".")
    return block[name] if name in block else _field(block.get(head), rest)


def _equals(given: Any, expected: Any, asked: Answer) -> Ruling:
    said, due = (one_line(as_text(value), 80) for value in (given, expected))
    same = _same(given, expected, Decimal(str(asked.tolerance)))
    return _says(same, f"is {said}, as expected", f"is {said}, not the expected {due}")


def _same(given: Any, expected: Any, tolerance: Decimal) -> bool:
    given, expected = embedded(given), embedded(expected)
    if isinstance(given, dict) and isinstance(expected, dict):
        return given.keys() == expected.keys() and all(
            _same(given[key], expected[key], tolerance) for key in given
        )
    if isinstance(given, list) and isinstance(expected, list):
        return len(given) == len(expected) and all(
            _same(one, other, tolerance) for one, other in zip(given, expected, strict=True)
        )
    said, due = _plain(given), _plain(expected)
    if _NUMBER.fullmatch(said) and _NUMBER.fullmatch(due):
        return abs(Decimal(said.replace(",", "")) - Decimal(due.replace(",", ""))) <= tolerance
    return said == due


def _plain(value: Any) -> str:
    """Without case, spacing, Markdown emphasis or a closing full stop."""
    words = " ".join(as_text(value).casefold().split())
    return words.removesuffix(".").strip("*`").removesuffix(".") or words
