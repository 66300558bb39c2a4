"""The runs in the list: found in the background, and kept steady while files change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from threading import Thread
from typing import Literal

from tracelens.query import Query
from tracelens.workspace import Workspace
from tracelens.workspace.ordering import ordered

# Most searches end within this, and the screen never shows them half done.
_BLINK = 0.05


@dataclass(frozen=True)
class Wanted:
    filter: str = ""
    order: str = ""
    digests: Sequence[str] | None = None
    title: str = ""
    """What to call the digests."""
    purpose: Literal["review", "disagreements", "conflicts"] = "review"

    @property
    def aim(self) -> str:
        """The purpose, which a typed filter can have too."""
        terms = self.filter.lower().split()
        typed = {"is:disagreement": "disagreements", "is:conflict": "conflicts"}
        return next((aim for term, aim in typed.items() if term in terms), self.purpose)


class Search:
    """One pass over the workspace. `keys` fills as it goes."""

    def __init__(self, workspace: Workspace, wanted: Wanted, ended: Callable[[], object]) -> None:
        self.keys: list[int] = []
        self.done = self.cancelled = False
        self.error: Exception | None = None
        self.revision = workspace.catalog.revision
        self._workspace, self._wanted, self._ended = workspace, wanted, ended
        self._query = Query(wanted.filter)
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def wait_a_blink(self) -> None:
        self._thread.join(_BLINK)

    def _run(self) -> None:
        try:
            self.keys.extend(self._find())
        except Exception as error:
            self.error = error
        self.done = True
        if not self.cancelled:
            self._ended()

    def _find(self) -> Iterable[int]:
        workspace, wanted = self._workspace, self._wanted
        keys: Iterable[int] = workspace.keys(self._query, lambda: self.cancelled)
        if wanted.digests is not None:
            matching = set(keys)
            keys = [key for key in workspace.keys_of(wanted.digests) if key in matching]
        if wanted.order:
            runs = takewhile(lambda _: not self.cancelled, workspace.at(keys))
            return ordered(runs, wanted.order)
        return keys


class Selection:
    def __init__(self, workspace: Workspace, wanted: Wanted, news: Callable[[], object]) -> None:
        self.wanted = wanted
        self.cursor = 0
        self._workspace, self._news = workspace, news
        self._search = Search(workspace, wanted, news)
        self._search.wait_a_blink()
        self.keys = self._search.keys
        self.kept: set[int] = set()
        """Rows that have been labelled, which stay until the filter is applied again."""

    @property
    def searching(self) -> bool:
        """Whether the first pass is still going."""
        return not self._search.done and self.keys is self._search.keys

    @property
    def settled(self) -> bool:
        search = self._search
        current = search.revision == self._workspace.catalog.revision
        return search.done and search.keys is self.keys and current

    @property
    def key(self) -> int | None:
        return self.keys[self.cursor] if self.cursor < len(self.keys) else None

    def cancel(self) -> None:
        self._search.cancelled = True

    def catch_up(self) -> None:
        """Take in a pass that has ended, and start another if files have changed since."""
        self._take_in()
        if self._search.done and not self.settled:
            self._search = Search(self._workspace, self.wanted, self._news)
            if not (self.wanted.filter or self.wanted.order):
                self._search.wait_a_blink()
                self._take_in()

    def go_to(self, key: int) -> None:
        """Put the cursor on a run, listing it there if it is not listed."""
        if key not in self.keys:
            self.keys.insert(self.cursor, key)
            self.kept.add(key)
        self.cursor = self.keys.index(key)

    def _take_in(self) -> None:
        search = self._search
        if error := search.error:
            search.error = None
            raise error
        if not search.done or search.keys is self.keys:
            return
        here, found = self.key, search.keys
        wanted = self.kept if here is None else {*self.kept, here}
        missing = {run.key for run in self._workspace.at(wanted.difference(found))}
        for position, key in enumerate(self.keys) if missing else ():
            if key in missing:
                found.insert(position, key)
        self.keys = found
        last = max(0, len(found) - 1)
        self.cursor = found.index(here) if here and here in found else min(self.cursor, last)
