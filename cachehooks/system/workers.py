"""Spreads work over the cores, in processes that end with this one."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

CAN_FORK = sys.platform == "linux"
MOST_WORKERS = 32
Job = TypeVar("Job")
Result = TypeVar("Result")


def in_batches(jobs: Iterable[Job], weight: Callable[[Job], int], full_at: int) -> list[list[Job]]:
    batches: list[list[Job]] = []
    room = 0
    for job in jobs:
        if room <= 0:
            batches.append([])
            room = full_at
        batches[-1].append(job)
        room -= weight(job)
    return batches


def _end_with_parent() -> None:
    """However the command is ended, its workers would otherwise wait for it for ever."""
    import multiprocessing
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def map_on_all_cores(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Results are pickled; where there is no fork, so are the jobs and `work`, with all that it holds."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(jobs), MOST_WORKERS)
    if workers < 2:
        yield from map(work, jobs)
    elif sys.platform == "linux":
        from cachehooks.system.forks import map_in_forks

        yield from map_in_forks(work, jobs, workers)
    else:
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool:
            yield from pool.map(work, jobs)
