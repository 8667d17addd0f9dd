"""Spreads work over the cores, in processes that end with this one."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

CAN_FORK = sys.platform == "linux"
MOST_WORKERS = 32
Job = TypeVar("Job")
Result = TypeVar("Result")

_work: Callable[[Any], Any]  # in a worker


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


def _start_worker(work: Callable[[Any], Any]) -> None:
    import multiprocessing
    import threading

    global _work
    _work = work

    def end_with_parent() -> None:
        """However the command is ended, its workers would otherwise wait for it for ever."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _do(job: Any) -> Any:
    return _work(job)


def map_on_all_cores(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Jobs and results are pickled. `work`, with all that it holds, is pickled only where there is no fork."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(jobs), MOST_WORKERS)
    if workers < 2:
        yield from map(work, jobs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if CAN_FORK else None)
    with ProcessPoolExecutor(workers, context, _start_worker, (work,)) as pool:
        yield from pool.map(_do, jobs)
