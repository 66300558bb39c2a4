"""Spreading a large indexing job over processes."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import redirect_stderr, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from tracelens.catalog.indexing import Job, Part, index
from tracelens.config import Config

if TYPE_CHECKING:
    from concurrent.futures import Future

_WORTH_PROCESSES = 32 * 2**20
_BATCH = 2 * 2**20
_COST_OF_A_FILE = 2**13
_MOST_PROCESSES = 8

Results = list[tuple[Job, Part]]


def indexed(jobs: Iterable[Job], config: Config, *, parallel: bool) -> Iterator[tuple[Job, Part]]:
    """Every part of every job, in order. Jobs are taken only a little ahead of need."""
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    jobs, ahead, work = iter(jobs), [], 0
    for job in jobs if parallel and processes > 1 else ():
        ahead.append(job)
        work += 0 if _is_streamed(job) else job.size + _COST_OF_A_FILE
        if work > _WORTH_PROCESSES:
            return _in_processes(chain(ahead, jobs), config, processes)
    return _here(chain(ahead, jobs), config)


def _here(jobs: Iterable[Job], config: Config) -> Iterator[tuple[Job, Part]]:
    return ((job, part) for job in jobs for part in index(job, config))


def _in_processes(jobs: Iterable[Job], config: Config, count: int) -> Iterator[tuple[Job, Part]]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    with redirect_stderr(sys.__stderr__):  # The pool needs a real file, and Textual's is not one.
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)

    def start(batch: list[Job]) -> "tuple[list[Job], Future[Results] | None]":
        with suppress(BrokenExecutor):
            if not _is_streamed(batch[0]):
                return batch, pool.submit(_index_batch, batch, config)
        return batch, None

    try:
        starting = map(start, _batches(jobs))
        started = deque(islice(starting, 2 * count))
        while started:
            (batch, future), results = started.popleft(), None
            with suppress(BrokenExecutor):  # What a lost worker leaves is done here.
                results = future.result() if future else None
            started.extend(islice(starting, 1))
            yield from results or _here(batch, config)
    finally:
        pool.shutdown(cancel_futures=True)


def _is_streamed(job: Job) -> bool:
    """A large file that cannot be divided would have to come back from a worker all at once."""
    return job.stop is None and job.size > _WORTH_PROCESSES


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch, size = list[Job](), 0
    for job in jobs:
        if batch and (size >= _BATCH or _is_streamed(job)):
            yield batch
            batch, size = [], 0
        batch.append(job)
        size += job.size + _COST_OF_A_FILE
    if batch:
        yield batch


def _index_batch(jobs: list[Job], config: Config) -> Results:
    return list(_here(jobs, config))


def _start_worker() -> None:
    """A worker yields to the screen, leaves Ctrl-C to its parent, and does not outlive it."""
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    gc.set_threshold(50_000)
    if hasattr(os, "nice"):
        os.nice(5)
