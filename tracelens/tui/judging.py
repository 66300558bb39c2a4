"""A judge at work behind the screens."""

import time
from threading import Event, Thread
from typing import TYPE_CHECKING

from tracelens.errors import TracelensError
from tracelens.judge import Job, Progress
from tracelens.render.figures import amount
from tracelens.text.clean import plural

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

_NEWS_EVERY = 0.5


class Judging:
    def __init__(self, lens: "Tracelens", job: Job) -> None:
        self._lens, self._job = lens, job
        self._progress = Progress(len(job.pending))
        self._stop = Event()
        Thread(target=self._run, daemon=True).start()
        lens.say(f"Judging with {job.version.model}. You can go on reading.")

    @property
    def status(self) -> str:
        return f"judging {self._progress.done:,}/{self._progress.total:,}"

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        due, trouble = 0.0, None
        try:
            for progress in self._job.run(self._stop):
                self._progress = progress
                if time.monotonic() > due:
                    due = time.monotonic() + _NEWS_EVERY
                    self._lens.news()
        except Exception as error:
            trouble = TracelensError(f"The judge stopped: {error}")
        self._lens.call_later(self._ended, trouble)

    def _ended(self, trouble: TracelensError | None) -> None:
        lens, progress = self._lens, self._progress
        lens.judging = None
        lens.news()
        if trouble:
            return lens.complain(trouble)
        without = progress.done - progress.judged
        summary = f"Judged {plural(progress.judged, 'run')}, {amount(progress.tokens)} tokens"
        return lens.say(
            summary + f"; {without:,} without a verdict" * bool(without),
            "warn" if without else "good",
        )
