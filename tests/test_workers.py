"""Work spread over the cores comes back whole and in order, whatever happens to a worker."""

import os
import signal
import sys
import time

import pytest

if sys.platform != "linux":
    pytest.skip("only Linux forks", allow_module_level=True)

from cachehooks.system.forks import map_in_forks

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded")


@pytest.fixture(autouse=True)
def nothing_is_left_open():
    before = os.listdir("/proc/self/fd")
    yield
    assert os.listdir("/proc/self/fd") == before


def test_results_of_any_size_come_in_order_from_several_processes():
    def work(number):
        time.sleep(0.3 * (number == 0))
        return os.getpid(), bytes([number]) * number**3

    pids, results = zip(*map_in_forks(work, range(100), 3))
    assert list(results) == [bytes([number]) * number**3 for number in range(100)]
    assert len(set(pids)) > 1 and os.getpid() not in pids


def test_more_jobs_than_a_pipe_holds():
    assert list(map_in_forks(str, range(20_000), 2)) == list(map(str, range(20_000)))


def test_an_error_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(map_in_forks(lambda number: 1 / (number - 7), range(20), 2))


def test_a_killed_worker_loses_no_job():
    parent = os.getpid()

    def work(number):
        if number == 7 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(map_in_forks(work, range(20), 2)) == list(range(20))


def test_the_work_is_done_where_no_process_may_start(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(map_in_forks(abs, range(5), 2)) == list(range(5))


def test_a_reader_that_stops_ends_the_workers_in_mid_job():
    results = map_in_forks(lambda number: time.sleep(600 * number) or os.getpid(), range(9), 2)
    worker = next(results)
    results.close()
    assert not os.path.exists(f"/proc/{worker}")
