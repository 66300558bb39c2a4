"""Checks on what a run said in the end."""

import json
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NoReturn

from tracelens.config.checks import Abstention, Answer, listed
from tracelens.flags.checks.fields import Fields
from tracelens.flags.checks.ruling import Ruling
from tracelens.flags.ending import final_words
from tracelens.model import Run
from tracelens.text.clean import one_line
from tracelens.text.jsonio import as_text, embedded

_ABSENT = object()
_OBJECT_START = re.compile(r'\{\s*["}]')
# A leading zero marks a code, such as 007, and not an amount.
_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3})?"
)
_NUMBER_IN_PROSE = re.compile(rf"(?<![\w.,]){_NUMBER.pattern}(?![.,]?\d|\w)")
_NO_BLOCK = Ruling("fail", "the answer does not end in a valid JSON block")


def rulings(asked: Answer, run: Run, fields: Fields) -> Iterator[Ruling]:
    phrases = [fill(text) for text in listed(asked.contains) for fill in fields.fillings(text)]
    patterns = [fill(asked.matches, _literal) for fill in fields.fillings(asked.matches)]
    if asked.equals_expected and run.expected is None:
        yield Ruling("unknown", "the run has no expected answer")
        return
    if not (text := final_words(run)):
        yield Ruling("fail", "the run gave no answer")
        return
    for phrase in filter(None, phrases):
        found = _folded(phrase) in _folded(text)
        yield _says(found, f"contains {phrase}", f"does not contain {phrase}")
    stated: str | None = text
    for pattern in filter(None, patterns):
        match = re.search(pattern, text, re.IGNORECASE)
        yield _says(bool(match), f"matches {pattern}", f"does not match {pattern}")
        stated = next(filter(None, match.groups()), text) if match else None
    block = closing_block(text)
    if asked.block:
        yield _has_fields(block, listed(asked.json_fields))
    if asked.field and (value := _field(block, asked.field)) is not _ABSENT:
        yield _equals(value, run.expected, asked)
    elif asked.field:
        yield _has_fields(block, (asked.field,))
    elif asked.equals_expected and stated is not None:
        yield _states(stated, run.expected, asked)


def abstains(sign: Abstention, text: str) -> bool | None:
    value = _field(closing_block(text), sign.field)
    return None if value is _ABSENT else _plain(value) == _plain(sign.equals)


def closing_block(text: str) -> dict[str, Any] | None:
    """The JSON object that a text ends in, fenced or bare."""
    text = text.rstrip().rstrip("`").rstrip()
    at = 0
    while text.endswith("}") and (start := _OBJECT_START.search(text, at)):
        try:
            block, at = json.JSONDecoder(parse_constant=_refuse).raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Going on from the fault keeps a part of a broken block from passing for the whole.
            at = max(error.pos, start.start() + 1)
        except (ValueError, RecursionError):
            return None
        else:
            if at == len(text):
                return dict(block)
    return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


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


def _states(text: str, expected: Any, asked: Answer) -> Ruling:
    """A number or an object may stand within a sentence."""
    if isinstance(embedded(expected), dict):
        return _equals(closing_block(text) or text, expected, asked)
    prose = re.sub("[$£€¥]", "", _folded(text))  # So that -$5 keeps its sign.
    numbers = _NUMBER_IN_PROSE.findall(prose) if _NUMBER.fullmatch(_plain(expected)) else []
    each = [_equals(number, expected, asked) for number in numbers]
    if len({ruling.verdict for ruling in each}) > 1:
        return Ruling("unknown", "the answer has several numbers: pick one with matches or field")
    return each[-1] if each else _equals(text, expected, asked)


def _equals(given: Any, expected: Any, asked: Answer) -> Ruling:
    said, due = (one_line(as_text(value), 80) for value in (given, expected))
    same = _same(given, expected, Decimal(str(asked.tolerance)))
    return _says(same, f"is “{said}”, as expected", f"is “{said}”, not the expected “{due}”")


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
    """Without case, spacing, quotes, Markdown emphasis or a closing full stop."""
    words = " ".join(_folded(as_text(value)).split())
    return words.removesuffix(".").strip('*`"“”').removesuffix(".") or words


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().replace("\N{MINUS SIGN}", "-")
