"""Private files that stay whole when a writer is killed or two write at once."""

from __future__ import annotations

import json
import os
import stat
import time

TYPE_CHECKING = False  # importing typing would add a third to the prompt hook's time
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    Result = TypeVar("Result")

PATIENT_SECONDS = 1.0 if os.name == "nt" else 0


def _once_free(path: str, use: Callable[[], Result]) -> Result:
    """Windows refuses a file that a reader, a writer or a virus scanner has open, which is seldom for long."""
    deadline = time.monotonic() + PATIENT_SECONDS
    while True:
        try:
            return use()
        except PermissionError:
            if time.monotonic() >= deadline or os.path.isdir(path):
                raise
            time.sleep(0.005)


def make_private_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private_folder(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An `opener` for open() that makes the folder and keeps the file to its owner."""
    make_private_folder(os.path.dirname(path))
    return os.open(path, flags, 0o600)


def write_whole(path: str, data: bytes, mode: int | None = None) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(data)
        if mode is not None and os.name != "nt":  # there it could only make the draft impossible to remove
            os.chmod(draft, mode)
        _once_free(path, lambda: os.replace(draft, path))
    except OSError as error:
        remove(draft)
        error.filename = path
        raise


def append_line(path: str, line: bytes) -> int:
    """Adds the line in a single write, and returns the file's size."""
    with open(path, "ab", buffering=0, opener=open_private) as file:
        file.write(line + b"\n")
        return file.tell()


def remove(path: str) -> None:
    try:
        _once_free(path, lambda: os.remove(path))
    except FileNotFoundError:
        return
    except OSError:  # a read-only disk refuses before it looks
        if os.path.lexists(path):
            raise


def read_bytes(path: str) -> bytes:
    """The file's content; empty if it is missing or unreadable."""
    try:
        with _once_free(path, lambda: open(path, "rb", buffering=0)) as file:
            return file.read()
    except OSError:
        return b""


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def read_bounded(path: str, limit: int) -> bytes:
    """The start of a file of the user's; empty if it is missing, or no regular file, such as a pipe."""
    try:
        with _once_free(path, lambda: open(path, "rb", opener=_open_without_waiting)) as file:
            status = os.fstat(file.fileno())
            return file.read(min(limit, status.st_size)) if stat.S_ISREG(status.st_mode) else b""
    except (OSError, ValueError):
        return b""


def read_object(path: str) -> dict[str, Any]:
    """The JSON object in the file; empty if there is none."""
    try:
        value = json.loads(read_bytes(path))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_object(path: str, value: Mapping[str, Any]) -> None:
    write_whole(path, json.dumps(value).encode())


def list_folder(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def stamp(path: str) -> list[int]:
    """[size, modification time in ns]; zeros for a missing file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]


def folder_stamp(folder: str) -> list[int]:
    """Changes when a file is added, removed or replaced, even within one tick of the file system's clock."""
    try:
        with os.scandir(folder) as entries:
            return [stamp(folder)[1], sum(entry.inode() for entry in entries)]
    except OSError:
        return [0, 0]
