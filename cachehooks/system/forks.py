"""A pool of forked workers. Loading, starting and stopping the standard one takes a tenth of a first report."""

from __future__ import annotations

import os
import pickle
import select
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

assert sys.platform == "linux"

NUMBER_BYTES = 8
JOBS_AHEAD = 2  # for each worker, so that none waits for its next


def _as_bytes(number: int) -> bytes:
    return number.to_bytes(NUMBER_BYTES, "big")


def _read(pipe: int, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (piece := os.read(pipe, count - len(data))):
            raise EOFError
        data += piece
    return data


def _read_number(pipe: int) -> int:
    return int.from_bytes(_read(pipe, NUMBER_BYTES), "big")


def _exit_when_closed(pipe: int) -> NoReturn:
    """However the command ends, that closes its end of the pipe."""
    poller = select.poll()
    poller.register(pipe, select.POLLHUP)
    poller.poll()
    os._exit(0)


def _serve(work: Callable[[Any], Any], jobs: Sequence[Any], orders: int, results: int) -> None:
    threading.Thread(target=_exit_when_closed, args=(orders,)).start()
    with open(results, "wb") as pipe:
        while True:
            number = _read_number(orders)
            message = pickle.dumps((number, work(jobs[number])), pickle.HIGHEST_PROTOCOL)
            pipe.writelines((_as_bytes(len(message)), message))
            pipe.flush()


def _results(work: Callable[[Any], Any], jobs: Sequence[Any], count: int) -> Iterator[Any]:
    with ExitStack() as children, ExitStack() as pipes:

        def new_pipe() -> tuple[int, int]:
            reading, writing = os.pipe()
            pipes.callback(os.close, reading)
            return reading, writing

        (orders, to_workers), poller = new_pipe(), select.poll()
        pipes.callback(os.close, to_workers)
        for _ in range(count):
            from_worker, results = new_pipe()
            try:
                if (pid := os.fork()) == 0:
                    try:
                        os.close(to_workers)
                        _serve(work, jobs, orders, results)
                    finally:
                        os._exit(1)
            finally:
                os.close(results)
            children.callback(os.waitpid, pid, 0)
            poller.register(from_worker, select.POLLIN)

        unsent, finished = iter(range(len(jobs))), dict[int, Any]()

        def send_next() -> None:
            if (number := next(unsent, None)) is not None:
                os.write(to_workers, _as_bytes(number))

        for _ in range(count * JOBS_AHEAD):
            send_next()
        for wanted in range(len(jobs)):
            while wanted not in finished:
                for pipe, _ in poller.poll():
                    send_next()
                    number, result = pickle.loads(_read(pipe, _read_number(pipe)))
                    finished[number] = result
            yield finished.pop(wanted)


def map_in_forks(work: Callable[[Any], Any], jobs: Sequence[Any], count: int) -> Iterator[Any]:
    """If a worker cannot start or fails, the rest is done here, where an error is raised as it would be without one."""
    done = 0
    with suppress(OSError, EOFError):
        for result in _results(work, jobs, count):
            done += 1
            yield result
    yield from map(work, jobs[done:])
