"""The application: it takes keys strictly in order, and moves between the screens."""

import gc
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text
from rich.theme import Theme
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.message import Message
from textual.screen import Screen

from tracelens.errors import TracelensError, suggestion
from tracelens.render.tones import tones
from tracelens.text.clean import one_line, plural
from tracelens.tui import keys
from tracelens.tui.indexer import Indexer
from tracelens.tui.screens.page import Page
from tracelens.tui.screens.review import Review
from tracelens.tui.selection import Wanted
from tracelens.tui.settings import Place, load_settings, save_place, save_theme
from tracelens.tui.themes import DEFAULT_THEME, load_palettes
from tracelens.workspace import Workspace

if TYPE_CHECKING:
    from tracelens.tui.judging import Judging

_MESSAGE_SECONDS = 5


class News(Message):
    """Something in the workspace has changed. Any thread may post it."""


class Tracelens(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, workspace: Workspace, indexer: Indexer, place: Place, *, blind: bool = False
    ) -> None:
        super().__init__()
        self.workspace, self.indexer = workspace, indexer
        self.reveal = False
        self.message: Text | None = None
        self.labelled: set[str] = set()
        """The digests that have a verdict on the current criterion."""
        self.judging: Judging | None = None
        self._review, self._blind_at_first = Review(workspace, place), blind
        self._settings = load_settings()
        self._palettes, self._theme_problems = load_palettes()
        for name, palette in self._palettes.items():
            self.register_theme(palette.for_textual(name))
        if (theme := self._settings.theme) not in self._palettes:
            self._theme_problems.append(f"no theme {theme}. {suggestion(theme, self._palettes)}")
        self._use_theme(theme if theme in self._palettes else DEFAULT_THEME)

    async def on_mount(self) -> None:
        self.set_keymap(self._settings.keys)
        self.install_screen(self._review, "review")
        self.count_labelled()
        await (self.action_blind_queue() if self._blind_at_first else self.enter(self._review))
        self.call_after_refresh(self._start_work)

    def _start_work(self) -> None:
        """After the first frame, or at the first key if that comes sooner."""
        if self.indexer.started:
            return
        self.indexer.start(self.news, lambda error: self.call_from_thread(self._fail, error))
        gc.freeze()  # What exists now lives on, and scanning it would slow every few keys.
        gc.enable()
        sys.setswitchinterval(0.001)  # So that a key does not wait behind the indexer.

    def _fail(self, error: Exception) -> None:
        self.call_later(_raise, error)

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, and those hold run text and keys."""
        self.panic(Text(traceback.format_exc()))

    def on_unmount(self) -> None:
        if self.judging:
            self.judging.stop()

    def remember_place(self) -> None:
        if self._review.runs.selection:
            save_place(self.workspace, self._review.place)

    # Keys.

    async def on_event(self, event: events.Event) -> None:
        """Finish each key before taking the next.

        Textual passes keys through several queues, where a fast one overtakes a slow one: the
        letters of a note would label runs.
        """
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            return await super().on_event(event)
        self._start_work()
        screen: Any = self.screen
        typed = (
            event.text
            if isinstance(event, events.Paste)
            else event.is_printable and event.character
        )
        if screen.is_modal and typed:
            await screen.type(one_line(typed, 10**6, reveal=True) if typed[1:] else typed)
        elif isinstance(event, events.Key) and (active := screen.active_bindings.get(event.key)):
            if not screen.is_modal and active.binding.id not in keys.NEVER_WAIT:
                await screen.ready()
            await self.run_action(active.binding.action, active.node)
        elif isinstance(event, events.Key) and not screen.is_modal and screen.blind:
            self.say("That key is off in the blind queue. Escape leaves it.")
        if screen.is_modal and screen.is_active:
            screen.update()
        return None

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except TracelensError as error:
            self.complain(error)
            return True

    def keys_of(self, screen: Screen[Any], *, every: bool = False) -> list[Binding]:
        """A screen's bindings in the order of `keys`: for each action the first, or `every` one."""
        order = [(b.id, b.tooltip) for group in keys.GROUPS.values() for b in group]
        bindings = [active.binding for active in screen.active_bindings.values()]
        bindings.sort(key=lambda b: order.index((b.id, b.tooltip)))
        first = {binding.id: binding for binding in reversed(bindings)}
        return [binding for binding in bindings if every or first[binding.id] is binding]

    def key_for(self, action: str) -> str:
        key = self._settings.keys.get(action, keys.BY_ID[action].key).split(",")[0].strip()
        return self.get_key_display(Binding(key, action))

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
        self,
        title: str,
        answer: Callable[[str], object],
        value: str = "",
        hints: Sequence[str] = (),
        *,
        select: bool = False,
    ) -> None:
        from tracelens.tui.screens.dialogs import Dialog

        await self.enter(Dialog(title, answer, value, hints, select=select))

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
        return [*self._theme_problems, *problems]

    # Screens.

    @property
    def page(self) -> Page:
        """The screen in view, under any dialog."""
        pages = (screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))
        return next(pages, self._review)

    async def enter(self, screen: Any) -> None:
        await self.push_screen(screen)
        screen.opened() if screen.is_modal else self.on_news()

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
        bindings = {binding.tooltip: binding for binding in self.keys_of(page)}

        async def run(name: str) -> None:
            await self.run_action(bindings[name].action, page)

        await self.choose("Action", {n: self.get_key_display(b) for n, b in bindings.items()}, run)

    async def action_choose_theme(self) -> None:
        def use(name: str) -> None:
            self._use_theme(name)
            save_theme(name)

        choices = {name: "in use" * (name == self.theme) for name in self._palettes}
        await self.choose("Theme", choices, use)

    def _use_theme(self, name: str) -> None:
        palette = self._palettes[name]
        own = {"selected": f"on {palette.surface}", "tab": f"bold reverse {palette.accent}"}
        self.painter = Console(theme=Theme(tones(palette).styles | own), markup=False, emoji=False)
        """Turns the names of tones into this theme's colours."""
        self.theme = name


def _raise(error: Exception) -> None:
    raise error
