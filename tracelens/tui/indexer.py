"""Keeping a workspace up to date behind the screen."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from threading import Event, Thread

from tracelens.catalog import Progress
from tracelens.errors import TracelensError
from tracelens.model import Problem
from tracelens.query import Query
from tracelens.workspace import Workspace

_NEWS_EVERY = 0.25


class Indexer:
    def __init__(self, workspace: Workspace, *, watch: bool) -> None:
        self.progress: Progress | None = Progress(0, None)
        """None once everything has been read."""
        self.complete = False
        """Whether it has been through every file at least once."""
        self.outcomes: Counter[str | None] = Counter()
        self.problems: list[Problem] = []
        self.watching = watch
        self._workspace = workspace
        self._steps = self._pass()
        self._wanted, self._stop = Event(), Event()
        self._threads: list[Thread] = []

    @property
    def started(self) -> bool:
        return bool(self._threads)

    def head_start(self, seconds: float) -> None:
        """Read until there is a run to show, and for this long after that."""
        due = None
        for runs in self._steps:
            due = due or (time.monotonic() + seconds if runs else None)
            if due and time.monotonic() >= due:
                return

    def start(self, news: Callable[[], object], failed: Callable[[Exception], object]) -> None:
        """Go on in the background. Both callbacks are called from other threads."""

        def guarded(work: Callable[[], None]) -> None:
            try:
                work()
            except Exception as error:
                failed(error)

        jobs = [lambda: self._keep_up(news), *[self._watch] * self.watching]
        self._threads = [Thread(target=guarded, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def checked(self, filter: str) -> str:
        """A filter without mistakes. No field can be called unknown until every file is read."""
        return (self._workspace.query(filter) if self.complete else Query(filter)).text

    def refresh(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stop.set()
        self._wanted.set()
        for thread in self._threads:
            thread.join(2)

    def _pass(self) -> Iterator[int]:
        workspace, trouble = self._workspace, []
        try:
            for progress in workspace.refresh(parallel=True):
                self.progress = progress
                if self._stop.is_set():
                    return
                yield progress.runs
        except TracelensError as error:
            trouble.append(Problem("", str(error)))
        self.outcomes, self.problems = workspace.outcomes(), trouble + workspace.problems
        self.progress, self.complete = None, True

    def _keep_up(self, news: Callable[[], object]) -> None:
        while not self._stop.is_set():
            due = time.monotonic() + _NEWS_EVERY
            for _ in self._steps:
                if time.monotonic() > due:
                    due = time.monotonic() + _NEWS_EVERY
                    news()
            news()
            self._wanted.wait()
            self._wanted.clear()
            self._steps = self._pass()

    def _watch(self) -> None:
        for _ in self._workspace.changes(self._stop):
            self._wanted.set()
