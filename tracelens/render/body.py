"""The text of a message, a request or a result: laid out, coloured, wrapped and cut into pages."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tracelens.model import Call
from tracelens.render.figures import size
from tracelens.text.clean import clean, plural
from tracelens.text.jsonio import embedded

Kind = Literal["plain", "prose", "json", "fields", "diff"]

PAGE = 6000
"""Characters that are laid out at once."""

_LARGEST_TO_INDENT = 300_000
_LARGEST_TO_DIFF = 50_000
_SHORT_LINE = 60
_MASK_MARGIN = 400
_EDITS = [
    ("old_str", "new_str"),
    ("old_string", "new_string"),
    ("old_text", "new_text"),
    ("search", "replace"),
]
_PATCH = re.compile(r"^(?:@@ -\d|\*\*\* Begin Patch|diff --git )", re.MULTILINE)
_STRING = r'"(?:[^"\\]|\\.)*"'
_FIELD_NAME = r"(?P<muted>^[^\s:]{1,40}:)"
_COLOURS: dict[Kind, re.Pattern[str]] = {
    "json": re.compile(
        rf"(?P<accent>{_STRING})(?=:)|{_STRING}|(?P<secondary>-?\d[\d.eE+-]*|true|false|null)"
        r"|(?P<muted>[][{},:]+)"
    ),
    "fields": re.compile(_FIELD_NAME),
    "diff": re.compile(rf"^ {{0,2}}(?:(?P<good>\+.*)|(?P<bad>-.*)|(?P<accent>@@.*))|{_FIELD_NAME}"),
    "prose": re.compile(r"(?P<strong>^#{1,6} .*)|(?P<accent>`[^`]+`|^\s*(?:[-*•]|\d+\.)(?= ))"),
}
_BOLD = re.compile(r"(?<![\w*`/])\*\*(?=\w)([^*`]+)(?<=\S)\*\*(?![\w*`/])")
_WRAPPER = Console()


@dataclass(frozen=True)
class Body:
    text: str
    kind: Kind = "plain"
    rows: int | None = None
    """The length of the list that it holds."""

    @property
    def pages(self) -> int:
        return -(-len(self.text) // PAGE)

    def page_text(self, number: int) -> str:
        return self.text[self._cut(number) : self._cut(number + 1)].removesuffix("\n")

    def page(self, number: int, width: int, *, reveal: bool) -> list[Text]:
        lines = self._lines(self.page_text(number), reveal)
        return [row for line in lines for row in self._wrapped(line, width)]

    def preview(self, most: int, width: int, *, reveal: bool) -> list[Text]:
        """About `most` lines. If that is not all, the last one says how much is hidden."""
        room = (most + 2) * width + _MASK_MARGIN
        rows: list[Text] = []
        ends: list[int] = []
        for line in self._lines(self.text[:room], reveal) if self.text else ():
            rows += self._wrapped(line, width)
            ends.append(len(rows))
            if len(rows) > most + 1:
                break
        if len(rows) <= most + 1 and len(self.text) <= room:
            return rows
        if self.kind == "json" and "\n" in self.text:
            return self._packed(most, width, reveal)
        left = self.text.count("\n") + 1 - sum(end <= most for end in ends)
        extent = plural(left, "more line") if left > 1 else f"{size(len(self.text))} in all"
        return [*rows[:most], Text(f"▸ {extent}", "muted")]

    def _packed(self, most: int, width: int, reveal: bool) -> list[Text]:
        """Folded JSON runs on without its line breaks, which shows several times as much."""
        start = self.text[: (most + 2) * width * 4]
        packed = Body(re.sub(r"\n *", "", start.replace(",\n", ", \n")), "json")
        rows = packed.preview(most, width, reveal=reveal)
        if len(start) < len(self.text) or rows[-1].plain.startswith("▸"):
            lines = plural(self.text.count("\n") + 1, "line")
            return [*rows[:most], Text(f"▸ {lines} in all", "muted")]
        return rows

    def _wrapped(self, line: Text, width: int) -> list[Text]:
        starts_a_field = self.kind == "fields" and not line.plain.startswith(" ")
        return wrapped(line, width, hang=2 if starts_a_field or self.kind == "json" else 0)

    def _cut(self, page: int) -> int:
        """Where a page starts: after a line or a word if one ends nearby."""
        at = page * PAGE
        ends = (self.text.rfind(gap, at - PAGE // 2, at) + 1 for gap in "\n ")
        return next(filter(None, ends), at) if 0 < page < self.pages else at

    def _lines(self, text: str, reveal: bool) -> Iterator[Text]:
        for plain in clean(text, reveal=reveal).split("\n"):
            line = _emphasised(plain) if self.kind == "prose" else Text(plain)
            if self.kind in _COLOURS:
                line.highlight_regex(_COLOURS[self.kind])
            yield line


def request_body(call: Call) -> Body:
    arguments = call.arguments
    return _fields(arguments) if isinstance(arguments, dict) else value_body(arguments)


def result_body(call: Call) -> Body:
    """Without the harness's banner, which the source view still has."""
    return value_body((call.result or "") if call.output is None else call.output)


def value_body(text: Any) -> Body:
    if not isinstance(text, str):
        return json_body(text)
    value = embedded(text) if len(text) < _LARGEST_TO_INDENT else text
    if isinstance(value, dict) and any("\n" in v for v in value.values() if isinstance(v, str)):
        return _fields(value)
    if not isinstance(value, str):
        return json_body(value)
    is_patch = _PATCH.search(text, 0, PAGE)
    return Body(text if len(text) > PAGE else text.strip("\r\n"), "diff" if is_patch else "plain")


def json_body(value: Any) -> Body:
    rows = len(value) if isinstance(value, list) else None
    try:
        return Body("\n".join(_indented(value, "", "", "", top=True)), "json", rows)
    except RecursionError:
        return Body("(nested too deeply to lay out)")


def wrapped(line: Text, width: int, hang: int = 0) -> list[Text]:
    """Rows after the first keep the line's indentation, and `hang` cells more."""
    plain = line.plain
    if cell_len(plain) <= width:
        return [line]
    indent = min(len(plain) - len(plain.lstrip(" ")), width // 3)
    room = max(2, width - indent - hang)
    first, *rest = (line[indent:] if indent else line).wrap(_WRAPPER, room, overflow="fold")
    return [Text(" " * indent) + first, *(Text(" " * (indent + hang)) + row for row in rest)]


def _indented(value: Any, indent: str, key: str, comma: str, *, top: bool = False) -> Iterator[str]:
    """Only nesting is spread over lines, so that a list of records is a record a line."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(item and isinstance(item, dict | list) for item in items):
        flat = _json(value)
        if not (top and items and len(flat) > _SHORT_LINE and isinstance(value, dict)):
            yield f"{indent}{key}{flat}{comma}"
            return
    is_object = isinstance(value, dict)
    keys = [f"{_json(name)}: " for name in value] if is_object else [""] * len(value)
    yield f"{indent}{key}{'{' if is_object else '['}"
    for position, (name, item) in enumerate(zip(keys, items, strict=True), 1):
        yield from _indented(item, indent + "  ", name, "," * (position < len(value)))
    yield f"{indent}{'}' if is_object else ']'}{comma}"


def _fields(given: dict[str, Any]) -> Body:
    fields = _with_edits_as_diffs(given)
    lines = []
    for name, value in fields.items():
        text = value if isinstance(value, str) and value.strip() else json_body(value).text
        inset = text.rstrip("\n").replace("\n", "\n  ")
        below = "\n" in inset and text is value
        lines.append(f"{name}:\n  {inset}" if below else f"{name}: {inset}")
    texts = (value for value in fields.values() if isinstance(value, str))
    is_patch = fields is not given or any(_PATCH.search(text, 0, PAGE) for text in texts)
    return Body("\n".join(lines), "diff" if is_patch else "fields")


def _with_edits_as_diffs(fields: dict[str, Any]) -> dict[str, Any]:
    edits = fields.get("edits")
    if isinstance(edits, list) and edits and all(diffs := [_diff(edit) for edit in edits]):
        return fields | {"edits": "\n@@\n".join(diffs)}
    if diff := _diff(fields):
        replaced = {name for pair in _EDITS for name in pair}
        return {k: v for k, v in fields.items() if k not in replaced} | {"edit": diff}
    return fields


def _diff(edit: Any) -> str:
    for names in _EDITS if isinstance(edit, dict) else ():
        old, new = (edit.get(name) for name in names)
        if isinstance(old, str) and isinstance(new, str) and len(old + new) < _LARGEST_TO_DIFF:
            lines = difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm="")
            # The line numbers would be those of the excerpt, not of the file.
            return "\n".join("@@" if line.startswith("@@") else line for line in list(lines)[3:])
    return ""


def _emphasised(line: str) -> Text:
    parts = _BOLD.split(line)
    return Text.assemble(*((part, "strong" if n % 2 else "") for n, part in enumerate(parts)))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
