"""The keys that work on a screen, and the warnings, as documents."""

from typing import TYPE_CHECKING

from tracelens.render.document import Cell, Document, Heading, Paragraph, Span, Table
from tracelens.tui.screens.advice import NO_TIERS
from tracelens.tui.screens.page import Page
from tracelens.tui.screens.report import Sheet

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

_MOST_WARNINGS = 300
_LEGEND = (
    "In the list, ✓ ✗ · is the recorded outcome, and ✓ with no-tools or unsupported a suspect "
    "pass. P F U is the reviewers' label, ! a conflict, ~ a stale label, and ✎ a note or mode."
)


class Help(Sheet):
    def __init__(self, lens: "Tracelens", page: Page) -> None:
        super().__init__("Keys", _keys_document(lens, page), blind=page.blind)
        self.tab = page.tab


def _keys_document(lens: "Tracelens", page: Page) -> Document:
    document: Document = []
    for title, group in page.key_groups.items():
        pressed = ("  ".join(lens.keys_for(key.id or "")[:2]).ljust(14) for key in group)
        rows = [
            (Span(text, "accent"), key.tooltip) for text, key in zip(pressed, group, strict=True)
        ]
        document += [Heading(title), Table(["", ""], rows)]
    if page.tab == "review":
        document += [Heading("Marks"), Paragraph(_LEGEND)]
        document += [] if lens.workspace.catalog.tiered else [Paragraph(NO_TIERS)]
    return document


def warnings_document(warnings: list[str]) -> Document:
    if not warnings:
        return [Paragraph("There are none. `tracelens formats` says what each file was read as.")]
    rows: list[list[Cell]] = [[Span("⚠", "warn"), warning] for warning in warnings[:_MOST_WARNINGS]]
    rest = len(warnings) - len(rows)
    return [
        Table(["", ""], rows),
        *[Paragraph(f"`tracelens list` prints {rest:,} more.")] * bool(rest),
    ]
