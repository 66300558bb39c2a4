"""Taking keys and clicks strictly in order.

Textual passes a key through several queues, in which a fast one overtakes a slow one: the letters
of a note would label runs. Here each key is finished before the next is looked at.
"""

from typing import Any

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.errors import NoWidget

from tracelens.errors import TracelensError
from tracelens.text.clean import one_line
from tracelens.tui import keys
from tracelens.tui.widgets.canvas import Canvas

_LONGEST_PASTE = 100_000


class KeyboardApp(App[None], inherit_bindings=False):
    """Its screens are pages, and its modal screens dialogs."""

    remapped: dict[str, str]

    def complain(self, error: TracelensError) -> None:
        raise NotImplementedError

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.MouseDown) and await self._pressed(event):
            return
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self.screen.is_modal:
            await self._to_dialog(self.screen, event)
        elif isinstance(event, events.Key):
            await self._to_page(self.screen, event.key)

    async def _pressed(self, event: events.MouseDown) -> bool:
        """A click takes its turn among the keys, since it can change what they act on."""
        try:
            widget, _ = self.screen.get_widget_at(event.x, event.y)
        except NoWidget:
            return False
        if event.is_forwarded or event.button != 1 or not isinstance(widget, Canvas):
            return False
        meta = self.screen.get_style_at(event.x, event.y).meta
        if action := widget.pressed(event.y - widget.content_region.y, meta):
            await self.run_action(action, self.screen)
        return True

    async def _to_dialog(self, dialog: Any, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            await dialog.type(one_line(event.text, _LONGEST_PASTE, reveal=True))
        elif event.is_printable:
            await dialog.type(event.character)
        elif active := dialog.active_bindings.get(event.key):
            await self.run_action(active.binding.action, active.node)
        if dialog.is_active:
            dialog.update()

    async def _to_page(self, page: Any, key: str) -> None:
        if key.startswith("alt+") and key not in page.active_bindings and not page.takes_labels:
            # This is how a key right after Escape arrives.
            await self._to_page(page, "escape")
            await self._to_page(self.screen, key.removeprefix("alt+"))
            return
        if not (active := page.active_bindings.get(key)):
            page.unknown_key()
            return
        if active.binding.id not in keys.NEVER_WAIT:
            await page.ready()
        await self.run_action(active.binding.action, page)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except TracelensError as error:
            self.complain(error)
            return True

    def keys_for(self, id: str) -> list[str]:
        """An action's keys, spelt for display."""
        names = self.remapped.get(id, keys.BY_ID[id].key).split(",")
        return [self.get_key_display(Binding(name.strip(), id)) for name in names]

    def key_for(self, id: str) -> str:
        return self.keys_for(id)[0]
