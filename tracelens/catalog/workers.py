"""Spreading a large indexing job over processes."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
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


def indexed(jobs: Sequence[Job], config: Config, *, parallel: bool) -> Iterator[tuple[Job, Part]]:
    """Every part of every job, in order."""
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    work = sum(job.size + _COST_OF_A_FILE for job in jobs if not _is_streamed(job))
    if parallel and processes > 1 and work > _WORTH_PROCESSES:
        return _in_processes(jobs, config, processes)
    return _here(jobs, config)


def _here(jobs: Sequence[Job], config: Config) -> Iterator[tuple[Job, Part]]:
    return ((job, part) for job in jobs for part in index(job, config))


def _in_processes(jobs: Sequence[Job], config: Config, count: int) -> Iterator[tuple[Job, Part]]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    waiting, started = _batches(jobs), deque[tuple[list[Job], "Future[Results] | None"]]()
    try:
        while waiting or started:
            try:
                while waiting and len(started) < 2 * count:
                    sent = None if _is_streamed(waiting[0][0]) else waiting[0]
                    future = pool.submit(_index_batch, sent, config) if sent else None
                    started.append((waiting.popleft(), future))
                batch, future = started[0]
                results = future.result() if future else None
            except BrokenExecutor:
                rest = [*(batch for batch, _ in started), *waiting]
                yield from _here([job for batch in rest for job in batch], config)
                return
            started.popleft()
            yield from results or _here(batch, config)
    finally:
        pool.shutdown(cancel_futures=True)


def _is_streamed(job: Job) -> bool:
    """A large file that cannot be divided would have to come back from a worker all at once."""
    return job.stop is None and job.size > _WORTH_PROCESSES


def _batches(jobs: Sequence[Job]) -> deque[list[Job]]:
    batches, size = deque[list[Job]](), _BATCH
    for job in jobs:
        if size >= _BATCH or _is_streamed(job):
            batches.append([])
            size = 0
        batches[-1].append(job)
        size += job.size + _COST_OF_A_FILE
    return batches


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
