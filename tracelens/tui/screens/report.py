"""A screen that shows a document, built in the background from the same report as the command's."""

from collections.abc import Iterable
from threading import Thread

from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from tracelens.errors import TracelensError
from tracelens.render.document import Document, Link, Paragraph, Runs, Span
from tracelens.render.markdown import as_markdown
from tracelens.text.clean import one_line
from tracelens.tui import keys
from tracelens.tui.screens import advice
from tracelens.tui.screens.page import Page
from tracelens.tui.selection import Wanted
from tracelens.tui.widgets.report_view import ReportView

_BLINK = 0.15


class Sheet(Page):
    """One fixed document, such as the help."""

    BINDINGS = [*keys.MOVING, *keys.EVERYWHERE]

    footer: tuple[str, ...] = ("down",)

    def __init__(
        self, title: str = "", document: Document | None = None, *, blind: bool = False
    ) -> None:
        super().__init__()
        self.blind = blind
        self.view = self.report = ReportView()
        self.report.document = document or []
        self.frame = Vertical(self.report, classes="pane active")
        self.frame.border_title = Content(title) if title else None

    def body(self) -> Iterable[Widget]:
        yield self.frame


class Report(Sheet):
    BINDINGS = [*keys.REPORT, *keys.SCREENS]

    class Built(Message):
        pass

    def __init__(self) -> None:
        super().__init__(document=[Paragraph(Span("Working…", "muted"))])
        self.filter = ""
        self._builder: Thread | None = None
        self._built: Document | Exception | None = None
        self._wanted = False
        self._keep_place = True

    def build(self) -> Document:
        """Runs in a thread of its own."""
        raise NotImplementedError

    def rebuild(self, *, keep_place: bool = False) -> None:
        self._wanted, self._keep_place = True, keep_place and self._keep_place
        self._advance()
        if self._builder:
            self._builder.join(_BLINK)
            self._advance()

    async def ready(self) -> None:
        def built() -> bool:
            self._advance()
            return not self._builder

        await self.until(built)

    def catch_up(self) -> None:
        self.rebuild(keep_place=True)

    def on_report_built(self) -> None:
        self._advance()

    def _advance(self) -> None:
        """Show a document that has been built, and start on another if one is wanted."""
        built, self._built = self._built, None
        if built is not None:
            self._builder = None
            if isinstance(built, TracelensError):
                built = [Paragraph(line) for line in str(built).splitlines()]
            elif isinstance(built, Exception):
                raise built
            self.report.show(built, keep_place=self._keep_place)
            self._keep_place = True
        if not self.lens.indexer.complete:
            self.report.show([Paragraph("The report follows when every file has been read.")])
        elif self._wanted and not self._builder:
            self._wanted, self._builder = False, Thread(target=self._build, daemon=True)
            self._builder.start()
        self.frame.border_title = Content(one_line(f"/ {self.filter}")) if self.filter else None
        self.frame.border_subtitle = Content("working…") if self._builder else None

    def _build(self) -> None:
        catalog = self.workspace.catalog
        built: Document | Exception | None = None
        while built is None:
            revision = catalog.revision
            try:
                built = self.build()
            except Exception as error:
                # Runs that change under a report can leave it with figures that do not add up.
                built = error if revision == catalog.revision else None
        self._built = built
        self.post_message(self.Built())

    async def action_open(self) -> None:
        if link := self.report.link:
            await self.follow(link)

    async def follow(self, link: Link) -> None:
        if isinstance(link, Runs):
            wanted = Wanted(link.filter, "", link.digests, link.title, link.purpose)
            await self.lens.review(wanted, link.criterion, came_from=self.tab)

    def action_next_figure(self) -> None:
        self.report.next_link(1)

    def action_previous_figure(self) -> None:
        self.report.next_link(-1)

    def action_copy(self) -> None:
        self.lens.copy(as_markdown(self.report.document))

    async def action_filter(self) -> None:
        def apply(text: str) -> None:
            self.filter = self.lens.indexer.checked(text)
            self.rebuild()

        await self.lens.ask("Filter", apply, self.filter, advice.FILTERS, select=True)

    async def action_export(self) -> None:
        from tracelens.tui.screens.export import export

        await export(self.lens, Wanted(self.filter))
