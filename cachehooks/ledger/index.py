"""A disposable cache of scanned transcripts: one checksummed file each, so that runs need no lock."""

from __future__ import annotations

import contextlib
import os
import zlib
from typing import BinaryIO

import msgspec

from cachehooks.cache.misses import Miss, find_misses
from cachehooks.system import files
from cachehooks.system.code_hash import code_hash
from cachehooks.system.paths import state_path
from cachehooks.transcript.lines import line_numbers, open_transcript
from cachehooks.transcript.scan import Scan

WRITTEN_BY = ("ledger", "cache", "pricing", "transcript", "settings", "state", "system", "errors.py", "text.py")
CHECKED_WHOLE_BYTES = 256 * 1024
SAMPLES, SAMPLE_BYTES = 16, 4096
NAMED_LINES = 20


class Entry(msgspec.Struct, array_like=True):
    path: str
    stamp: tuple[int, int, int, int]
    sampled: int  # a checksum over what was read, to tell an append from a rewrite
    scan: Scan
    misses: list[Miss]
    unreadable_lines: list[int]


_decode = msgspec.msgpack.Decoder(Entry).decode


def stamp_of(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**63


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, code_hash(WRITTEN_BY)).to_bytes(4, "big")


def _sample(file: BinaryIO, length: int) -> int:
    """Covers all of a small file, and evenly spread pieces of a larger one, both ends included."""
    if length <= CHECKED_WHOLE_BYTES:
        pieces = [(0, length)]
    else:
        pieces = [((length - SAMPLE_BYTES) * n // (SAMPLES - 1), SAMPLE_BYTES) for n in range(SAMPLES)]
    checksum = 0
    for offset, size in pieces:
        file.seek(offset)
        checksum = zlib.crc32(file.read(size), checksum)
    return checksum


def unpack(packed: bytes) -> Entry:
    return _decode(memoryview(packed)[4:])


class Index:
    def __init__(self) -> None:
        self.folder = state_path("index")

    def _entry_path(self, path: str) -> str:
        name = os.fsencode(path)
        return f"{self.folder}{os.sep}{zlib.crc32(name):08x}{zlib.adler32(name):08x}"

    def stored(self, path: str) -> Entry | None:
        packed = files.read_bytes(self._entry_path(path))
        if packed[:4] == _checksum(memoryview(packed)[4:]):
            with contextlib.suppress(msgspec.DecodeError):
                entry = unpack(packed)
                return entry if entry.path == ascii(path) else None
        return None

    def update(self, path: str) -> bytes:
        """Reads what is new in the transcript; stores the entry and returns it packed."""
        old = self.stored(path)
        with open_transcript(path) as file, open(path, "rb", buffering=0) as raw:
            stamp = stamp_of(os.fstat(file.fileno()))
            grown = old and stamp[0] > old.stamp[0] and stamp[3] == old.stamp[3]
            if not (old and grown and _sample(raw, old.scan.offset) == old.sampled):
                old = None
            scan = old.scan if old else Scan()
            scan.read(file)
            sampled = _sample(raw, scan.offset)
        misses = list(find_misses(scan.calls, path, old.misses if old else ()))
        lines = line_numbers(path, scan.unreadable[:NAMED_LINES]) if scan.unreadable else []
        body = msgspec.msgpack.encode(Entry(ascii(path), stamp, sampled, scan, misses, lines))
        packed = _checksum(body) + body
        with contextlib.suppress(OSError):
            files.write_whole(self._entry_path(path), packed)
        return packed
