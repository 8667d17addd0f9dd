"""Brings the index up to date for a list of transcripts, on all cores when that is worth it."""

from __future__ import annotations

import gc
import os
import stat
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

from cachehooks.ledger.index import Entry, Index, stamp_of, unpack
from cachehooks.system.workers import in_batches, map_on_all_cores

PARALLEL_FROM_BYTES = 32 * 2**20
BATCH_BYTES = 4 * 2**20
SPARING_FROM_CALLS = 50_000  # below this, the memory is not worth the time

Progress = Callable[[int, int], None]  # bytes done, bytes in all
Batch = list[tuple[int, str]]  # bytes to read, path


def _update(with_items: bool, batch: Batch) -> list[bytes | str]:
    """A packed entry, or the reason why the file is unreadable, for each path."""
    gc.disable()  # a scan makes no cycles, and collections would take a fifth of its time
    index, results = Index(), list["bytes | str"]()
    for _, path in batch:
        try:
            results.append(index.update(path, with_items))
        except OSError as error:
            results.append(error.strerror or "cannot be read")
    return results


def scan_all(
    paths: Sequence[str], progress: Progress | None = None, with_items: bool = False, with_calls: bool = False
) -> tuple[dict[str, Entry], dict[str, str]]:
    """The entry of each readable path, and the reason for each other one."""
    gc.disable()
    index = Index()
    entries: dict[str, Entry] = {}
    failures: dict[str, str] = {}
    pending: Batch = []
    calls = 0

    def keep(path: str, entry: Entry) -> None:
        nonlocal calls
        entries[path], calls = entry, calls + entry.count
        entry.spares_memory = calls > SPARING_FROM_CALLS
        if with_calls:  # the next entry then reuses the memory of the packed calls and the digest
            entry.calls()
            entry.digest = None

    for path in paths:
        try:
            status = os.stat(path)
        except OSError as error:
            failures[path] = error.strerror or "cannot be read"
            continue
        entry = index.stored(path)
        if not stat.S_ISREG(status.st_mode):
            failures[path] = "not a regular file"
        elif entry and entry.stamp == stamp_of(status) and (not with_items or index.stored_items(path, entry.stamp)):
            keep(path, entry)
        else:
            appended = status.st_size - entry.scan.offset if entry and not with_items else 0
            pending.append((appended if appended > 0 else status.st_size, path))
    batches = in_batches(sorted(pending, reverse=True), itemgetter(0), BATCH_BYTES)
    done, total = 0, sum(size for size, _ in pending)
    if progress:
        progress(0, total)
    update = partial(_update, with_items)
    updated = map(update, batches) if total < PARALLEL_FROM_BYTES else map_on_all_cores(update, batches)
    for results, batch in zip(updated, batches):
        for (size, path), result in zip(batch, results):
            done += size
            if isinstance(result, str):
                failures[path] = result
            else:
                keep(path, unpack(result))
        if progress:
            progress(done, total)
    return entries, failures
