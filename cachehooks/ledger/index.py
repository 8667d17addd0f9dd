"""A disposable cache of scanned transcripts: one checksummed file each, so that runs need no lock."""

from __future__ import annotations

import contextlib
import os
import zlib
from typing import BinaryIO, Optional, TypeVar

import msgspec
from msgspec.structs import replace

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.health import Failure, find_failures
from cachehooks.cache.misses import Miss
from cachehooks.evidence import find_misses
from cachehooks.ledger.digest import Digest, digest_of
from cachehooks.system import files
from cachehooks.system.code_hash import code_hash
from cachehooks.system.paths import state_path
from cachehooks.transcript.calls import Call, share_equal_values
from cachehooks.transcript.lineage import Lineage
from cachehooks.transcript.lines import line_numbers, open_transcript
from cachehooks.transcript.scan import Scan
from cachehooks.transcript.session import Session

WRITTEN_BY = ("ledger", "cache", "pricing", "transcript", "settings", "system", "errors.py", "evidence.py", "text.py")
CHECKED_WHOLE_BYTES = 256 * 1024
SAMPLES, SAMPLE_BYTES = 16, 4096
NAMED_LINES = 20
NOTHING_PACKED = msgspec.Raw()


class Entry(msgspec.Struct, array_like=True):
    path: str
    stamp: tuple[int, int, int, int]
    sampled: int  # a checksum over what was read, to tell an append from a rewrite
    scan: Scan
    misses: list[Miss]
    failures: list[Failure]
    unreadable_lines: list[int]
    digest: Optional[Digest] = None  # a stored entry has one if it has a call
    packed_calls: msgspec.Raw = NOTHING_PACKED
    packed_ids: msgspec.Raw = NOTHING_PACKED
    spares_memory: bool = False  # set once it is read, in a large ledger

    @property
    def count(self) -> int:
        return self.digest.calls if self.digest else len(self.calls())

    def pack_calls(self) -> None:
        calls, self.scan.calls = self.scan.calls, []
        self.packed_calls, self.packed_ids = _packed(calls), _packed([call.id for call in calls])

    def calls(self) -> list[Call]:
        """Unpacked into the scan on first use, since a report has enough in the digest."""
        if self.packed_calls:
            self.scan.calls = msgspec.msgpack.decode(self.packed_calls, type=list[Call])
            self.packed_calls = self.packed_ids = NOTHING_PACKED
            if self.spares_memory:
                share_equal_values(self.scan.calls)
        return self.scan.calls

    def ids(self) -> list[str]:
        return msgspec.msgpack.decode(self.packed_ids) if self.packed_ids else [call.id for call in self.calls()]


class Contents(msgspec.Struct, array_like=True):
    """Kept apart from the entry, as only some commands need it."""

    path: str
    stamp: tuple[int, int, int, int]
    items: msgspec.Raw  # Items, left packed until it is their transcript's turn


Stored = TypeVar("Stored", Entry, Contents)
Items = dict[str, Session]  # by thread, without the calls
_decode = msgspec.msgpack.Decoder(Entry).decode


def stamp_of(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**63


def _packed(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))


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

    def _read(self, path: str, suffix: str, shape: type[Stored]) -> Stored | None:
        packed = files.read_bytes(self._entry_path(path) + suffix)
        if packed[:4] == _checksum(memoryview(packed)[4:]):
            with contextlib.suppress(msgspec.DecodeError):
                value = msgspec.msgpack.decode(memoryview(packed)[4:], type=shape)
                return value if value.path == ascii(path) else None
        return None

    def _write(self, path: str, suffix: str, value: Entry | Contents) -> bytes:
        body = msgspec.msgpack.encode(value)
        packed = _checksum(body) + body
        with contextlib.suppress(OSError):
            files.write_whole(self._entry_path(path) + suffix, packed)
        return packed

    def _write_items(self, path: str, stamp: tuple[int, int, int, int], items: Items) -> None:
        self._write(path, ".items", Contents(ascii(path), stamp, _packed(items)))

    def stored(self, path: str) -> Entry | None:
        return self._read(path, "", Entry)

    def stored_items(self, path: str, stamp: tuple[int, int, int, int]) -> msgspec.Raw | None:
        contents = self._read(path, ".items", Contents)
        return contents.items if contents and contents.stamp == stamp else None

    def items(self, path: str, stamp: tuple[int, int, int, int]) -> Items:
        if packed := self.stored_items(path, stamp):
            return msgspec.msgpack.decode(packed, type=Items)
        with contextlib.suppress(OSError), open_transcript(path) as file:
            is_unchanged, items = stamp_of(os.fstat(file.fileno())) == stamp, _items_of(file, Scan())
            if is_unchanged:
                self._write_items(path, stamp, items)
            return items
        return {}

    def update(self, path: str, with_items: bool) -> bytes:
        """Reads what is new in the transcript, or with items all of it; stores the entry and returns it packed."""
        old = None if with_items else self.stored(path)
        with open_transcript(path) as file, open(path, "rb", buffering=0) as raw:
            stamp = stamp_of(os.fstat(file.fileno()))
            grown = old and stamp[0] > old.stamp[0] and stamp[3] == old.stamp[3]
            if not (old and grown and _sample(raw, old.scan.offset) == old.sampled):
                old = None
            scan = replace(old.scan, calls=old.calls()) if old else Scan()
            if with_items:
                self._write_items(path, stamp, _items_of(file, scan))
            else:
                scan.read(file)
            sampled = _sample(raw, scan.offset)
        # An entry depends on its own file alone; the ledger looks again at what a fork copied.
        calls, misses = scan.calls, list(find_misses(scan.calls, Lineage(path, elders=()), old.misses if old else ()))
        missed = {miss.call_id: miss for miss in misses}
        failures = find_failures(calls, missed)
        lines = line_numbers(path, scan.unreadable[:NAMED_LINES]) if scan.unreadable else []
        digest = digest_of(calls, missed, failures, prefix_size(calls[0])) if calls else None
        entry = Entry(ascii(path), stamp, sampled, scan, misses, failures, lines, digest)
        entry.pack_calls()
        return self._write(path, "", entry)


def _items_of(file: BinaryIO, scan: Scan) -> Items:
    from cachehooks.transcript.context import scan_sessions  # a plain report has no use for it

    sessions = scan_sessions(file, scan)
    for session in sessions.values():
        session.calls = []
        for item in session.items:  # only a live trim has to find it again
            item.key, item.row, item.offset = "", "", 0
    return sessions
