"""Cutting a file into JSON records with their byte ranges, without holding all of it."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, BinaryIO, Literal, NamedTuple

from tracelens.text.jsonio import TOO_DEEP, decode

MAX_RECORD = 256 * 2**20
TOO_LARGE = f"a record is larger than the limit of {MAX_RECORD // 2**20} MB"
CUT_OFF = "cut off, or still being written"

Layout = Literal["lines", "array", "documents"]
Warn = Callable[[str, int], None]

_WINDOW = 2**20
_PEEK = 8 * 2**20
_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[ \t\r\n,]*")


class Record(NamedTuple):
    value: Any
    start: int
    end: int
    line: int


def layout_of(file: BinaryIO) -> Layout | None:
    """How the JSON is laid out; None for a file that holds none."""
    _skip_mark(file)
    lines = filter(bytes.strip, iter(lambda: file.readline(_PEEK), b""))
    first = next(lines, b"").strip()
    if len(first) >= _PEEK - 1:
        return {b"[": "array", b"{": "lines"}.get(first[:1])  # type: ignore[return-value]
    rest = [line[:2] for line in islice(lines, 2)]
    if first.startswith(b"["):
        if not re.match(rb'\[\s*(?:\[(?![A-Za-z_])|[{"\]]|$)', first):  # Not TOML's `[[table]]`.
            return None
        return "lines" if rest and first.endswith(b"]") and rest[0][:1] in b"[{" else "array"
    if first.startswith(b"{"):
        return "lines" if not rest or rest[0][:1] == b"{" or first.endswith(b"}") else "documents"
    return "lines" if b'{"' in rest or first.startswith(b'"{') else None


def lines(file: BinaryIO, warn: Warn, start: int = 0, stop: int | None = None) -> Iterator[Record]:
    """A record a line, from `start` (a line's beginning, counted as line 1) up to `stop`."""
    position = file.seek(start) if start else _skip_mark(file)
    number = 0
    while (stop is None or position < stop) and (line := file.readline(MAX_RECORD)):
        number += 1
        begin, position = position, position + len(line)
        if len(line) == MAX_RECORD:
            warn(TOO_LARGE, number)
            while line and not line.endswith(b"\n"):
                line = file.readline(_WINDOW)
            position = file.tell()
            continue
        try:
            value = decode(line)
        except ValueError as error:
            if line.strip():
                warn(_cause(error) if line.endswith(b"\n") else CUT_OFF, number)
        else:
            yield Record(value, begin, position, number)


def documents(file: BinaryIO, warn: Warn, *, in_array: bool) -> Iterator[Record]:
    """The elements of one array, or indented documents one after another."""
    window = _Window(file)
    if in_array:
        window.skip_gap()
        window.advance(window.at + 1)
    while gap := window.skip_gap():
        if in_array and window.text[window.at] == "]":
            window.advance(window.at + 1)
            if window.skip_gap():
                warn("text after the end of the array was not read", window.line)
            return
        try:
            yield window.take()
        except ValueError as error:
            line, cause = window.line, _cause(error)
            if isinstance(error, json.JSONDecodeError):
                line += window.text.count("\n", window.at, error.pos)
                cause = CUT_OFF if window.ended and _at_end(error) else f"not JSON: {error.msg}"
            if not window.skip_to_sibling(gap):
                return warn(cause if cause == CUT_OFF else f"{cause}; reading stopped here", line)
            warn(cause, line)
    if in_array:
        warn(CUT_OFF, window.line)
    return None


class _Window:
    """A sliding view of a file as Latin-1, in which a character's index is its byte offset."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.offset = _skip_mark(file)
        self.text = ""
        self.at = 0
        self.line = 1
        self.ended = False

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def extend(self) -> bool:
        self.offset += self.at
        self.text, self.at = self.text[self.at :], 0
        if len(self.text) >= MAX_RECORD:
            raise ValueError(TOO_LARGE)
        more = self.file.read(max(_WINDOW, min(3 * len(self.text), MAX_RECORD - len(self.text))))
        self.text += more.decode("latin-1")
        self.ended = not more
        return bool(more)

    def skip_gap(self) -> str:
        """Move to the next value. Gives the gap with that value's first character, or ''."""
        gap = ""
        while True:
            end = _BETWEEN.match(self.text, self.at).end()  # type: ignore[union-attr]
            gap = gap[-200:] + self.text[self.at : end + 1]
            self.advance(end)
            if end < len(self.text):
                return gap
            if not self.extend():
                return ""

    def take(self) -> Record:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
                break
            except json.JSONDecodeError as error:
                if not _at_end(error) or self.ended:
                    raise
                self.extend()
            except RecursionError:
                raise ValueError(TOO_DEEP) from None
        if not self.text[self.at : end].isascii():
            del value  # Its strings are garbled, and there may not be room for it twice.
            value = decode(self.text[self.at : end].encode("latin-1"))
        record = Record(value, self.offset + self.at, self.offset + end, self.line)
        self.advance(end)
        return record

    def skip_to_sibling(self, gap: str) -> bool:
        """After a bad value, find the next one that starts a line with the same indentation."""
        if "\n" not in gap:
            return False
        marker = gap[gap.rindex("\n") :]
        while (found := self.text.find(marker, self.at + 1)) < 0:
            self.advance(max(self.at, len(self.text) - len(marker) - 1))
            if not self.extend():
                return False
        self.advance(found)
        return True


def _at_end(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc) - 12


def _cause(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text; save the file as UTF-8"
    return str(error)


def _skip_mark(file: BinaryIO) -> int:
    file.seek(0)
    return file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
