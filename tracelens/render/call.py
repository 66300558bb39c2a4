"""One call: its request beside its result, or above it where there is no room."""

from dataclasses import dataclass
from itertools import zip_longest

from rich.text import Text

from tracelens.model import Call
from tracelens.model.run import FALLBACK
from tracelens.render.body import Body, wrapped
from tracelens.render.figures import duration
from tracelens.render.marks import STATUSES, dotted
from tracelens.text.clean import one_line, plural

_BESIDE_FROM = 66
_REQUEST_SHARE = 0.4
_FOLDED_LINES = {"diff": 24, "json": 12}
_FOLDED_LINES_OTHERWISE = 8
_MOST_UNPAGED = 300


@dataclass(frozen=True)
class CallDrawing:
    call: Call
    number: int
    request: Body
    result: Body
    marked: bool = True
    """Whether its status, tier and recovery are shown."""
    reveal: bool = False

    def lines(self, width: int, *, unfolded: bool, stacked: bool = False) -> list[Text]:
        stacked = stacked or width < _BESIDE_FROM
        left = width if stacked else int(width * _REQUEST_SHARE)
        right = width - 4 if stacked else width - left - 3

        def shown(body: Body, room: int) -> list[Text]:
            if unfolded and body.pages == 1:
                return body.page(0, room, reveal=self.reveal)
            folded = _FOLDED_LINES.get(body.kind, _FOLDED_LINES_OTHERWISE)
            folded //= 2 if width < _BESIDE_FROM else 1
            return body.preview(_MOST_UNPAGED if unfolded else folded, room, reveal=self.reveal)

        name, arguments = self._name(), inset(shown(self.request, left - 2), "  ")
        result = [*wrapped(self._status(), right), *shown(self.result, right)]
        if stacked:
            return [*wrapped(name, width), *arguments, *_as_result(result)]
        if name.cell_len > left:
            return [*wrapped(name, width), *beside(arguments, result, left)]
        return beside([name, *arguments], result, left)

    def page(self, page: int, width: int) -> list[Text]:
        """A long call in full: the request's pages, then the result's."""
        if page < (asking := max(1, self.request.pages)):
            rows = inset(self.request.page(page, width - 2, reveal=self.reveal), "  ")
            return rows if page else [*wrapped(self._name(), width), *rows]
        rows = self.result.page(page - asking, width - 4, reveal=self.reveal)
        return _as_result(rows if page > asking else [*wrapped(self._status(), width - 4), *rows])

    def _name(self) -> Text:
        call = self.call
        who = "user" if call.by_user else call.agent
        return Text.assemble(
            (f"{self.number} ", "muted"),
            (f"{one_line(who, 40)} › ", "secondary") if who else "",
            (one_line(call.tool, 80), "heading"),
            (" FALLBACK", "warn.strong") if call.tier == FALLBACK and self.marked else "",
        )

    def _status(self) -> Text:
        call = self.call
        plain = ("result" if call.answered else "no result", "muted")
        head = STATUSES[call.status] if self.marked else plain
        recovery = {True: "recovered", False: "not recovered", None: ""}[call.recovered]
        facts = dotted(
            (
                "not recorded" if call.answered and call.result is None else "",
                "blank" if call.result is not None and not self.result.text[:200].strip() else "",
                f"exit {call.exit_code}" if call.exit_code else "",
                plural(self.result.rows, "item") if self.result.rows else "",
                recovery if self.marked else "",
                "" if call.seconds is None else duration(call.seconds),
            )
        )
        return Text.assemble(head, (f" · {facts}" if facts else "", "muted"))


def beside(left: list[Text], right: list[Text], width: int) -> list[Text]:
    """Two columns, the first `width` wide."""
    pairs = zip_longest(left, right, fillvalue=Text())
    return [Text.assemble(a, " " * (width - a.cell_len), (" │ ", "faint"), b) for a, b in pairs]


def inset(rows: list[Text], margin: str, tone: str = "faint") -> list[Text]:
    return [Text.assemble((margin, tone), row) for row in rows]


def _as_result(rows: list[Text]) -> list[Text]:
    return inset(rows, "  │ ")
