"""Rebuilds what the client sent from its request rows, reading back from the end only as far as needed."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Optional, TypeVar, Union

import msgspec
from msgspec import Meta, Struct

from cachehooks.system.json_text import mended
from cachehooks.transcript.lines import lines_backwards
from cachehooks.transcript.rows import DECODE_ERRORS

Json = dict[str, Any]
Shaped = TypeVar("Shaped")


class RowsUnusable(Exception):
    """The rows are missing, or no longer have the shape that is understood here."""


class _Key(Struct):
    type: str
    id: str = ""
    hash: str = ""
    shapeHash: str = ""


class _Sent(Struct):
    shapeHash: str
    params: Json
    keep: Annotated[int, Meta(ge=0)]
    tail: list[str]
    base: Optional[str] = None


class _Shape(Struct):
    system: Union[list[Json], str]
    tools: list[Json]


class _ShapeRow(Struct):
    shape: _Shape


class _BlobRow(Struct):
    message: Json


def decode_as(line: bytes, shape: type[Shaped]) -> Shaped:
    try:
        return msgspec.json.decode(line, type=shape)
    except DECODE_ERRORS:
        try:
            return msgspec.json.decode(mended(line), type=shape)
        except DECODE_ERRORS:
            raise RowsUnusable from None


class RequestLog:
    def __init__(self, path: str) -> None:
        self.path = path
        self._unread: Iterator[tuple[int, bytes]] = lines_backwards(path, b'"api-request')
        self._places: dict[tuple[str, str], tuple[int, int]] = {}
        self._sent: dict[str, _Sent] = {}

    def request(self, request_id: str) -> "Request":
        sent = self.sent(request_id)
        shape = self._load("api-request-shape", sent.shapeHash, _ShapeRow).shape
        if not isinstance(sent.params.get("model"), str) or not sent.keep + len(sent.tail):
            raise RowsUnusable
        return Request(self, request_id, sent.params, shape.tools, shape.system)

    def sent(self, request_id: str) -> _Sent:
        if request_id not in self._sent:
            self._sent[request_id] = self._load("api-request", request_id, _Sent)
        return self._sent[request_id]

    def hashes(self, request_id: str, start: int = 0) -> list[str]:
        """The request's message hashes from index `start` on."""
        sent = self.sent(request_id)
        end, parts, visited = sent.keep + len(sent.tail), [], {request_id}
        while True:
            if sent.keep + len(sent.tail) < end:
                raise RowsUnusable
            parts.append(sent.tail[max(0, start - sent.keep) : max(0, end - sent.keep)])
            end = min(end, sent.keep)
            if end <= start:
                return [digest for part in reversed(parts) for digest in part]
            if not sent.base or sent.base in visited:
                raise RowsUnusable
            visited.add(sent.base)
            sent = self.sent(sent.base)

    def message(self, digest: str) -> Optional[Json]:
        """None if it has no blob. The client writes none for a reply that it sends back unchanged."""
        if not self.message_bytes(digest):
            return None
        message = self._load("api-request-blob", digest, _BlobRow).message
        if not isinstance(message.get("content"), (str, list)) or "role" not in message:
            raise RowsUnusable
        return message

    def message_bytes(self, digest: str) -> int:
        try:
            return self._place("api-request-blob", digest)[1]
        except RowsUnusable:
            return 0

    def _place(self, kind: str, key: str) -> tuple[int, int]:
        while (kind, key) not in self._places:
            try:
                offset, line = next(self._unread)
            except (StopIteration, OSError):
                raise RowsUnusable from None
            try:
                row = decode_as(line, _Key)
            except RowsUnusable:
                continue
            self._places.setdefault((row.type, row.id or row.hash or row.shapeHash), (offset, len(line)))
        return self._places[kind, key]

    def _load(self, kind: str, key: str, shape: type[Shaped]) -> Shaped:
        offset, length = self._place(kind, key)
        with open(self.path, "rb") as file:
            file.seek(offset)
            return decode_as(file.read(length), shape)


class Request(NamedTuple):
    log: RequestLog
    id: str
    params: Json
    tools: list[Json]
    system: Union[list[Json], str]

    def shared_messages(self, earlier: "Request") -> int:
        """How many leading messages the rows themselves declare equal to those of `earlier`."""
        sent = self.log.sent(self.id)
        return sent.keep if sent.base == earlier.id else 0
