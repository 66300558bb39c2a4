"""The application: what the screens share, and the ways between them."""

import gc
import sys
import traceback
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.message import Message

from tracelens.errors import TracelensError
from tracelens.text.clean import one_line, plural
from tracelens.tui.indexer import Indexer
from tracelens.tui.keyboard import KeyboardApp
from tracelens.tui.screens.page import Page
from tracelens.tui.screens.review import Review
from tracelens.tui.selection import Wanted
from tracelens.tui.settings import Place, load_settings, save_theme
from tracelens.tui.themes import Themes
from tracelens.workspace import Workspace
from tracelens.workspace.labelling import Labelling

if TYPE_CHECKING:
    from tracelens.tui.judging import Judging

_MESSAGE_SECONDS = 5


class News(Message):
    """Something in the workspace has changed. Any thread may post it."""


class Tracelens(KeyboardApp):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, workspace: Workspace, indexer: Indexer, place: Place, *, blind: bool = False
    ) -> None:
        super().__init__()
        self.workspace, self.indexer = workspace, indexer
        self.labelling = Labelling(workspace)
        self.reveal = False
        self.message: Text | None = None
        self.labelled: set[str] = set()
        """The digests that have a verdict on the current criterion."""
        self.judging: Judging | None = None
        self._review, self._blind_at_first = Review(workspace, place), blind
        settings = load_settings()
        self.remapped = settings.keys
        self.themes = Themes(self, settings.theme)

    async def on_mount(self) -> None:
        self.set_keymap(self.remapped)
        self.install_screen(self._review, "review")
        self.count_labelled()
        await (self.action_blind_queue() if self._blind_at_first else self.enter(self._review))
        self.call_after_refresh(self.start_work)

    def start_work(self) -> None:
        """After the first frame, or sooner if a key is waiting for runs."""
        if self.indexer.started:
            return
        self.indexer.start(self.news, lambda error: self.call_later(_raise, error))
        gc.freeze()  # What exists now lives on, and scanning it would slow every few keys.
        gc.set_threshold(20_000)  # Opening a long run makes many objects, and no garbage.
        gc.enable()
        sys.setswitchinterval(0.001)  # So that a key does not wait behind the indexer.

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, and those hold run text and keys."""
        self.panic(Text(traceback.format_exc()))

    def on_unmount(self) -> None:
        if self.judging:
            self.judging.stop()

    def remember_place(self) -> None:
        self._review.remember_place()

    # Telling and asking.

    def say(self, text: str, tone: str = "plain") -> None:
        self.message = message = Text(one_line(text, 400), tone)

        def expire() -> None:
            if self.message is message:
                self.message = None
                self.page.redraw_bars()

        self.set_timer(_MESSAGE_SECONDS, expire)
        self.page.redraw_bars()

    def complain(self, error: TracelensError) -> None:
        text = one_line(str(error), 1000)
        self.say(text, "bad.strong")
        if len(text) > self.size.width - 20:
            self.clear_notifications()
            self.notify(text, severity="error", markup=False, timeout=12)

    def copy(self, text: str, cut: bool = False) -> None:
        self.copy_to_clipboard(text)
        self.say(f"Copied {'the first ' * cut}{plural(len(text), 'character')}.")

    async def ask(
        self, title: str, answer: Callable[[str], object], *rest: Any, **options: Any
    ) -> None:
        from tracelens.tui.screens.dialogs import Dialog

        await self.enter(Dialog(title, answer, *rest, **options))

    async def choose(
        self, title: str, choices: Mapping[str, str], answer: Callable[[str], object], new: str = ""
    ) -> None:
        from tracelens.tui.screens.dialogs import Picker

        await self.enter(Picker(title, choices, answer, new))

    # Keeping up.

    def news(self) -> None:
        self.post_message(News())

    def on_news(self) -> None:
        self.count_labelled()
        self.page.catch_up()
        self.page.redraw_bars()

    def reconfigure(self) -> None:
        self.workspace.reload_config()
        self.indexer.refresh()
        self.page.catch_up()

    def count_labelled(self, only: str | None = None) -> None:
        workspace = self.workspace
        labels = workspace.store.labels_on(only) if only else workspace.labels()
        judged = {x.digest for x in labels if x.verdict and x.criterion == workspace.criterion}
        self.labelled = self.labelled - {only} | judged if only else judged

    @property
    def warnings(self) -> list[str]:
        folder = f"{self.workspace.folder}/"
        problems = (str(problem).removeprefix(folder) for problem in self.indexer.problems)
        return [*self.themes.problems, *problems]

    # Screens.

    @property
    def page(self) -> Page:
        """The screen in view, under any dialog."""
        pages = (screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))
        return next(pages, self._review)

    async def enter(self, screen: Any) -> None:
        self.clear_notifications()
        await self.push_screen(screen)
        if screen.is_modal:
            screen.opened()
        else:
            self.on_news()

    async def leave(self) -> None:
        left = self.screen
        await self.pop_screen()
        if not isinstance(self.screen, Page):
            await self.push_screen(self._review)
        if not left.is_modal:
            self.message = None
            self.on_news()

    async def action_go(self, name: str) -> None:
        while self.screen is not self._review:
            await self.pop_screen()
        self.message = None
        if name == "review":
            return self.on_news()
        if not self.is_screen_installed(name):
            module = import_module(f"tracelens.tui.screens.{name}")
            self.install_screen(getattr(module, name.title())(), name)
        return await self.enter(self.get_screen(name))

    async def review(self, wanted: Wanted, criterion: str | None, came_from: str) -> None:
        self.workspace.criterion = criterion or self.workspace.criterion
        self._review.came_from = came_from
        self._review.select(wanted)
        await self.action_go("review")

    async def action_blind_queue(self) -> None:
        from tracelens.tui.screens.blind import open_queue

        await open_queue(self, ask=not self._blind_at_first)
        self._blind_at_first = False

    async def action_help(self) -> None:
        from tracelens.tui.screens.help import Help

        page = self.page
        await (self.leave() if isinstance(page, Help) else self.enter(Help(self, page)))

    async def action_warnings(self) -> None:
        from tracelens.tui.screens.help import warnings_document
        from tracelens.tui.screens.report import Sheet

        await self.enter(Sheet("Warnings", warnings_document(self.warnings)))

    async def action_palette(self) -> None:
        page = self.page
        bindings = {key.tooltip: key for group in page.key_groups.values() for key in group}

        async def run(name: str) -> None:
            await self.run_action(bindings[name].action, page)

        await self.choose("Action", {n: self.key_for(b.id or "") for n, b in bindings.items()}, run)

    async def action_choose_theme(self) -> None:
        def use(name: str) -> None:
            self.themes.use(name)
            save_theme(name)

        choices = {name: "in use" * (name == self.theme) for name in self.themes.palettes}
        await self.choose("Theme", choices, use)


def _raise(error: Exception) -> None:
    raise error
