"""Bounded logs of hook errors and timings."""

from __future__ import annotations

import os
import time

from cachehooks.system.files import append_line, read_bytes
from cachehooks.system.paths import state_path

ROTATE_AT_BYTES = 64_000


def log(name: str, line: str) -> None:
    path = state_path(f"{name}.log")
    try:
        if append_line(path, f"{time.time():.0f} {line}".encode(errors="replace")) > ROTATE_AT_BYTES:
            os.replace(path, path + ".old")
    except OSError:
        return  # a full or read-only disk leaves nowhere to report to


def log_error(where: str, error: BaseException) -> None:
    """Logs the type and the code locations. The message stays out: it can quote a prompt or a secret."""
    places, trace = [], error.__traceback__
    while trace:
        places.append(f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}")
        trace = trace.tb_next
    reason = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and error.errno else ""
    log("errors", f"{where} {type(error).__name__}{reason} at {' > '.join(places[-5:])}")


def read_log(name: str) -> list[tuple[int, str]]:
    path = state_path(f"{name}.log")
    lines = (read_bytes(path + ".old") + read_bytes(path)).decode(errors="replace").splitlines()
    entries = (line.partition(" ") for line in lines)
    return [(int(at), rest) for at, _, rest in entries if at.isdecimal()]
