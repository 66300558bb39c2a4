"""Judging runs, a few at a time, with each reply on disk as soon as it arrives."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING

from tracelens.config.judge import JudgeSettings
from tracelens.errors import TracelensError
from tracelens.formats import Unreadable
from tracelens.judge.endpoint import Endpoint
from tracelens.judge.prompt import Prompt
from tracelens.judge.reply import Unanswered
from tracelens.judge.transcript import Shown
from tracelens.labels.verdicts import Judgement, JudgeVersion
from tracelens.model import Summary
from tracelens.text.secrets import mask
from tracelens.workspace import Workspace

if TYPE_CHECKING:
    from tracelens.judge.client import Client

_PATIENCE = 5
"""So many requests in a row without a reply end a job."""
_GLANCE_SECONDS = 0.1

_Results = SimpleQueue[tuple[Summary, Judgement | Exception]]


@dataclass(frozen=True)
class Progress:
    total: int
    done: int = 0
    """Runs asked about, whatever came of it."""
    unreadable: int = 0
    unanswered: int = 0
    cut: int = 0
    """Runs whose transcripts were shortened."""
    tokens: int = 0
    problem: str | None = None
    """Why the latest run has no verdict."""
    refused: tuple[str, ...] = ()
    """Parameters that the model does not take, and that were left out."""

    @property
    def judged(self) -> int:
        return self.done - self.unreadable - self.unanswered

    def after(self, run: Summary, result: Judgement | Unanswered) -> "Progress":
        if isinstance(result, Unanswered):
            problem = f"{run.id}: {result}"
            return replace(
                self, done=self.done + 1, unanswered=self.unanswered + 1, problem=problem
            )
        return replace(
            self,
            done=self.done + 1,
            unreadable=self.unreadable + (not result.verdict),
            cut=self.cut + result.cut,
            tokens=self.tokens + (result.input_tokens or 0) + (result.output_tokens or 0),
            problem=None if result.verdict else f"{run.id}: {result.reason}",
        )


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    settings: JudgeSettings
    endpoint: Endpoint
    prompt: Prompt
    version: JudgeVersion
    runs: list[Summary]
    """Those that were selected, with a verdict or without."""

    @property
    def address(self) -> str:
        """Where the runs go. Show it to the user."""
        return self.endpoint.address

    @property
    def pending(self) -> list[Summary]:
        """The runs that are still to judge."""
        verdicts, version = self.workspace.store.verdicts, self.version.id
        stored = ((run, verdicts.judgement(run.digest, version)) for run in self.runs)
        return [run for run, judgement in stored if not (judgement and judgement.verdict)]

    def prompt_for(self, run: Summary) -> Shown:
        text, cut = self.prompt.about(self.workspace.load(run))
        return Shown(self.endpoint.without_key(text), cut)

    def run(self, stop: Event) -> Iterator[Progress]:
        """Yields at the start and after each run. Raises `TracelensError` if it cannot go on."""
        self.endpoint.check()
        verdicts = self.workspace.store.verdicts
        with verdicts.writing():  # Nothing is spent unless it can be kept.
            waiting = deque(self.pending)
        if any(known.id == self.version.id for known in verdicts.versions()):
            verdicts.register(self.version, self.workspace.reviewer)  # It may have a new name.
        yield Progress(len(waiting))
        if waiting:
            from tracelens.judge.client import Client

            with closing(Client(self.endpoint, self.settings)) as client:
                yield from self._work_through(waiting, client, stop)

    def _work_through(
        self, waiting: deque[Summary], client: "Client", stop: Event
    ) -> Iterator[Progress]:
        progress, results = Progress(len(waiting)), _Results()
        in_flight = silences = 0
        while (waiting or in_flight) and not stop.is_set():
            # The first request goes alone: a wrong key or model costs only that one.
            if waiting and in_flight < (self.settings.concurrency if progress.done else 1):
                # An executor's threads would hold up Ctrl-C until their requests had ended.
                work = (waiting.popleft(), client, results)
                Thread(target=self._report, args=work, daemon=True).start()
                in_flight += 1
                continue
            try:
                run, result = results.get(timeout=_GLANCE_SECONDS)
            except Empty:
                continue
            in_flight -= 1
            if not isinstance(result, Judgement | Unanswered):
                raise result
            progress = replace(progress.after(run, result), refused=client.refused)
            yield progress
            silences = 0 if isinstance(result, Judgement) else silences + (not result.by_run)
            if silences == _PATIENCE:
                raise TracelensError(f"gave up after {_PATIENCE} runs without a reply: {result}")

    def _report(self, run: Summary, client: "Client", results: _Results) -> None:
        try:
            results.put((run, self._judge(run, client)))
        except Exception as error:  # The job's own thread raises it.
            results.put((run, error))

    def _judge(self, run: Summary, client: "Client") -> Judgement:
        try:
            prompt = self.prompt_for(run)
        except Unreadable as error:
            raise Unanswered(str(error), by_run=True) from None
        reply = client.ask(prompt.text)
        judgement = Judgement(
            digest=run.digest,
            version=self.version.id,
            verdict=reply.verdict,
            reason=mask(reply.reason),
            reply=mask(reply.raw),
            cut=prompt.cut,
            input_tokens=reply.usage.input_tokens,
            output_tokens=reply.usage.output_tokens,
        )
        # Only a version that has replied is stored, so a misspelt model does not use up a name.
        verdicts, reviewer = self.workspace.store.verdicts, self.workspace.reviewer
        verdicts.register(self.version, reviewer)
        verdicts.save([judgement], reviewer)
        return judgement
