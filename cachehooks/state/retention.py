"""Keeps the state folder bounded."""

from __future__ import annotations

import contextlib
import os
import time

from cachehooks.system import files
from cachehooks.system.paths import state_path

DAY = 86_400
# folder: (days since its last change, most entries)
LIMITS = {"sessions": (30, 2000), "fingerprints": (90, 5000), "receipts": (365, 5000), "index": (30, 100_000)}
STARTS_PER_SESSION = 200


def sweep_is_due() -> bool:
    """True about once a day."""
    marker = state_path("swept")
    last = files.stamp(marker)[1] / 1e9
    if time.time() - last < DAY:
        return False
    files.write_whole(marker, b"")
    return last > 0


def main() -> None:
    import shutil  # every start asks whether a sweep is due, and need not load this

    for name, (days, most) in LIMITS.items():
        paths = [state_path(name, entry) for entry in files.list_folder(state_path(name))]
        newest_first = sorted(((files.stamp(path)[1] / 1e9, path) for path in paths), reverse=True)
        for rank, (changed, path) in enumerate(newest_first):
            if rank >= most or time.time() - changed > days * DAY:
                if os.path.isdir(path):
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    with contextlib.suppress(OSError):
                        files.remove(path)
