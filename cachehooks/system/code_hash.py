"""Keys a cache by the code that writes it, so that no change to that code can leave a stale entry in use."""

from __future__ import annotations

import os
import zlib

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_hashes: dict[tuple[str, ...], int] = {}  # a process goes on running the code that it loaded


def source_files(parts: tuple[str, ...]) -> list[str]:
    """`parts` are packages directly in cachehooks, or files."""
    paths = []
    for part in parts:
        path = os.path.join(PACKAGE, part)
        if part.endswith(".py"):
            paths.append(path)
        else:
            paths += [path + os.sep + name for name in sorted(os.listdir(path)) if name.endswith((".py", ".json"))]
    return paths


def code_hash(parts: tuple[str, ...]) -> int:
    if parts not in _hashes:
        checksum = 0
        for path in source_files(parts):
            with open(path, "rb", buffering=0) as file:
                checksum = zlib.crc32(file.read(), checksum)
        _hashes[parts] = checksum
    return _hashes[parts]
