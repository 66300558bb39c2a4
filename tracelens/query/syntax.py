"""From the text of a filter to its terms."""

import re
from dataclasses import dataclass

from tracelens.errors import TracelensError

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NAME = r"[^\W\d][\w.-]*"
_HEAD = re.compile(rf"(-?)(?:({_NAME}|(?!\"\"){_QUOTED})(:?[<>]=?|[!=]=|[:=])(?!//))?", re.DOTALL)
_VALUE = re.compile(rf"""{_QUOTED}|'[^']*'(?![^\s,])|[^\s,"][^\s,]*""", re.DOTALL)
_WORD = re.compile(rf"""{_QUOTED}|'[^']*'(?!\S)|[^\s"]\S*""", re.DOTALL)
# What other filter languages write, and what would here be a search that finds nothing.
_MISTAKES = {
    "OR": "Alternatives follow a comma, as in flag:empty,error.",
    "AND": "Every term must hold, so AND is not needed.",
    "NOT": "To negate a term, put - before it.",
    **dict.fromkeys(
        (":", "=", "==", "!=", "<", "<=", ">", ">="), "Leave out the spaces, as in calls>10."
    ),
}


class QueryError(TracelensError):
    def __init__(self, cause: str, text: str, start: int, end: int) -> None:
        self.cause, self.text, self.start, self.end = cause.strip(), text, start, end
        marker = " " * start + "^" * max(1, end - start)
        super().__init__(f"in the filter: {self.cause}\n  {text}\n  {marker}")


@dataclass(frozen=True)
class Value:
    text: str
    literal: bool
    """It was quoted, so `*` and `?` stand for themselves."""
    start: int
    end: int


@dataclass(frozen=True)
class Term:
    field: str | None
    """None for bare text."""
    operator: str
    values: tuple[Value, ...]
    """Alternatives."""
    negated: bool
    start: int


def parse(text: str) -> list[Term]:
    terms: list[Term] = []
    at = 0
    while (at := len(text) - len(text[at:].lstrip())) < len(text):
        head = _HEAD.match(text, at)
        assert head, "every part of the pattern is optional"
        minus, field, operator = head.groups()
        values = [_value(text, head.end(), _VALUE if field else _WORD, at)]
        while field and text.startswith(",", values[-1].end):
            values.append(_value(text, values[-1].end + 1, _VALUE, at))
        negated = bool(minus) != (operator == "!=")
        operator = operator.lstrip(":") if operator and operator.strip(":=!") else ":"
        if not (field or values[0].literal) and (cause := _MISTAKES.get(values[0].text)):
            raise QueryError(cause, text, values[0].start, values[0].end)
        if operator != ":" and values[1:]:
            cause = f"{operator} takes one number, with no comma."
            raise QueryError(cause, text, values[0].start, values[-1].end)
        terms.append(
            Term(field and _unquoted(field), operator, tuple(values), negated, head.end(1))
        )
        at = values[-1].end
    return terms


def within_split(filter: str, split: str | None) -> str:
    return f"{filter} split:{split}".strip() if split else filter


def quoted(value: object) -> str:
    """A value, or a field's name, spelt so that a filter matches exactly it."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if re.fullmatch(_NAME, text) and text not in _MISTAKES:
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _value(text: str, at: int, pattern: re.Pattern[str], term_start: int) -> Value:
    found = pattern.match(text, at)
    if not found:
        if text.startswith('"', at):
            raise QueryError("This quote is never closed.", text, at, len(text))
        raise QueryError(f"A value must follow {text[term_start:at]}", text, term_start, at)
    plain = _unquoted(found[0])
    return Value(plain, plain != found[0], at, found.end())


def _unquoted(word: str) -> str:
    if word.startswith('"'):
        return re.sub(r'\\(["\\])', r"\1", word[1:-1])
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] == "'" else word
