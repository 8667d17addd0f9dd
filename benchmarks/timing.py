"""Whole-process timing."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Case(NamedTuple):
    name: str
    argv: Sequence[object]
    env: dict[str, str]
    stdin: bytes = b""
    prepare: Callable[[], object] = lambda: None


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process
    failed: bool


def run_once(case: Case) -> Timing:
    case.prepare()
    began = time.perf_counter()
    child = subprocess.Popen(
        [str(word) for word in case.argv],
        env=case.env,
        cwd=case.env["HOME"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(case.stdin)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - began
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MAXRSS_PER_MB, child.returncode != 0)


def measure(cases: Sequence[Case], rounds: int) -> dict[str, Timing]:
    """Medians after one warm-up. The cases take turns, so that a noisy moment falls on all of them."""
    runs = [[run_once(case) for case in cases] for _ in range(rounds + 1)][1:]
    return {
        case.name: Timing(
            median(t.seconds for t in timings),
            median(t.cpu_seconds for t in timings),
            max(t.peak_mb for t in timings),
            any(t.failed for t in timings),
        )
        for case, timings in zip(cases, zip(*runs))
    }


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    print(f"\n### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
