"""The keys that work on a screen, and the warnings, as documents."""

from typing import TYPE_CHECKING

from tracelens.render.document import Cell, Document, Heading, Paragraph, Span, Table
from tracelens.tui import keys
from tracelens.tui.screens.advice import NO_TIERS
from tracelens.tui.screens.page import Page
from tracelens.tui.screens.report import Sheet

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

_MOST_WARNINGS = 300
_LEGEND = (
    "In the list, ✓ ✗ · is the recorded outcome (a yellow ✓ is a suspect pass), P F U the "
    "reviewers' label, ! a conflict between them, ~ a stale label, and ✎ a note or mode."
)


class Help(Sheet):
    def __init__(self, lens: "Tracelens", page: Page) -> None:
        super().__init__("Keys", _keys_document(lens, page), blind=page.blind)
        self.tab = page.tab


def _keys_document(lens: "Tracelens", page: Page) -> Document:
    active: dict[tuple[str | None, str], list[str]] = {}
    for binding in lens.keys_of(page, every=True):
        active.setdefault((binding.id, binding.tooltip), []).append(lens.get_key_display(binding))
    document: Document = []
    for title, group in sorted(keys.GROUPS.items(), key=lambda item: item[0].lower() != page.tab):
        names = [(binding.id, binding.tooltip) for binding in group]
        if names[0] in active and (
            title.lower() == page.tab or all(n in active for n in names[:3])
        ):
            rows: list[list[Cell]] = [
                [Span("  ".join(active.pop(name)[:2]).ljust(12), "accent"), name[1]]
                for name in names
                if name in active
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
