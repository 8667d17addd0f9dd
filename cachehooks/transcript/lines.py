"""Lines of a large file, in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import BinaryIO

from cachehooks.transcript.rows import MAX_LINE_BYTES

BUFFER_BYTES = 256 * 1024


def open_transcript(path: str) -> BinaryIO:
    return open(path, "rb", buffering=BUFFER_BYTES)


def lines_of(file: BinaryIO, until: float = inf) -> Iterator[bytes]:
    """Lines from the current position, through the first to reach `until`. One over the limit comes in pieces."""
    lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")
    return lines if until == inf else _through(lines, until - file.tell())


def _through(lines: Iterator[bytes], room: float) -> Iterator[bytes]:
    for line in lines:
        yield line
        if (room := room - len(line)) <= 0:
            return


def line_start(file: BinaryIO, offset: int) -> int:
    """The start of the line that holds `offset`."""
    while offset > 0:
        begin = max(0, offset - 16_384)
        file.seek(begin)
        found = file.read(offset - begin).rfind(b"\n")
        if found >= 0:
            return begin + found + 1
        offset = begin
    return 0


def lines_backwards(path: str, needle: bytes, limit: float = float("inf")) -> Iterator[tuple[int, bytes]]:
    """(offset, line) for each line with `needle` in the last `limit` bytes, newest first."""
    with open(path, "rb") as file:
        size = end = os.fstat(file.fileno()).st_size
        while end > 0 and size - end < limit:
            begin = line_start(file, max(0, end - BUFFER_BYTES))
            file.seek(begin)
            chunk = file.read(min(end - begin, MAX_LINE_BYTES))
            found = chunk.rfind(needle)
            while found >= 0:
                start = chunk.rfind(b"\n", 0, found) + 1
                yield begin + start, chunk[start : chunk.find(b"\n", found) + 1 or None]
                found = chunk.rfind(needle, 0, start)
            end = begin


def line_numbers(path: str, offsets: list[int]) -> list[int]:
    """The line number at each of the ascending offsets."""
    numbers, number, position = [], 1, 0
    with open(path, "rb") as file:
        for offset in offsets:
            while chunk := file.read(min(BUFFER_BYTES, offset - position)):
                number += chunk.count(b"\n")
                position += len(chunk)
            numbers.append(number)
    return numbers
