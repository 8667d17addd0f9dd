"""The one reader: folds rows into calls, and can go on where it stopped."""

from __future__ import annotations

from collections.abc import Callable
from typing import BinaryIO

import msgspec
from msgspec import Struct

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import ID_SUFFIX, Call
from cachehooks.transcript.lines import lines_of
from cachehooks.transcript.rows import (
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    Message,
    Row,
    Usage,
    decode_origin,
    decode_row,
    salvage_row,
)
from cachehooks.transcript.thread import (
    Thread,
    begin_call,
    on_event,
    on_hook,
    on_synthetic,
    on_tool_use,
    on_user,
    seconds,
)

RowListener = Callable[[Row, Thread, int, bytes], None]  # with the line's offset, and the line


class Scan(Struct, array_like=True, dict=True):
    calls: list[Call] = []
    main: Thread = msgspec.field(default_factory=Thread)
    sidechains: dict[str, Thread] = {}
    sidechain_of_row: dict[str, str] = {}
    offset: int = 0  # the first byte not yet read
    unreadable: list[int] = []  # offsets of lines
    unfinished: bool = False  # the last line is cut off
    last_call_offset: int = 0  # of the main thread
    uncounted: dict[str, float] = {}  # replies with no usage, by id, with their time
    reused_ids: set[str] = set()
    folder: str = ""
    first_session_id: str = ""
    session_id: str = ""

    def read(self, file: BinaryIO, until: float = float("inf"), listener: RowListener | None = None) -> None:
        """Takes in the lines that start from `offset` and before `until`."""
        self._by_id = {call.id.partition(ID_SUFFIX)[0]: call for call in self.calls}
        self._call_line, self.unfinished, self._long_line_goes_on_at = b"", False, -1
        file.seek(self.offset)
        offset, main = self.offset, self.main
        for line in lines_of(file, until):
            try:
                row = decode_row(line)
            except DECODE_ERRORS:
                row = self._salvage(line, offset)
                if self.unfinished:
                    break
            kind = row.type
            thread = self._sidechain(row) if row.isSidechain or (row.agentId and kind == "api-request") else main
            if kind == "assistant":
                if row.message:
                    self._assistant(row, row.message, thread, line, offset)
            elif kind == "user":
                if row.message:
                    on_user(row, row.message, thread)
            elif kind == "progress":
                if row.data:
                    on_hook(row.data.hookName, row, thread)
                    if type(copy := row.data.message) is Row and copy.message:
                        self._embedded(row, copy, copy.message, line, offset, listener)
            else:
                on_event(row, thread)
                if row.subtype == "api_error":
                    self._late_retry(row, thread)
            if row.uuid:
                thread.recent_rows.append(row.uuid)
            if listener:
                listener(row, thread, offset, line)
            offset += len(line)
        self.offset = offset
        if self._call_line:
            self.session_id = decode_origin(self._call_line).sessionId
        self._by_id, self._call_line = {}, b""

    def _salvage(self, line: bytes, offset: int) -> Row:
        row = salvage_row(line) if len(line) < MAX_LINE_BYTES else None
        if row is None and offset != self._long_line_goes_on_at and line.removeprefix(b"\xef\xbb\xbf").strip():
            if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                self.unreadable.append(offset)
            else:
                self.unfinished = True
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            self._long_line_goes_on_at = offset + len(line)
        return row or Row("unreadable")

    def _embedded(
        self, row: Row, copy: Row, message: Message, line: bytes, offset: int, listener: RowListener | None
    ) -> None:
        """Where a subagent's own file is gone, the copies in progress rows are its only record."""
        name = (row.data and row.data.agentId) or bytes(row.parentToolUseID).decode(errors="replace") or "embedded"
        thread = self.sidechains.get(name) or self.sidechains.setdefault(name, Thread(name))
        copy.timestamp, copy.version, copy.parentUuid = copy.timestamp or row.timestamp, row.version, None
        thread.marks |= marks.EMBEDDED
        if copy.type == "user":
            on_user(copy, message, thread)
        elif copy.type == "assistant" and message.usage and message.usage.input_tokens is not None:
            self._assistant(copy, message, thread, line, offset)
        if listener:
            copy.parentToolUseID = row.parentToolUseID
            listener(copy, thread, offset, b"")

    def _uncounted(self, row: Row, message: Message, thread: Thread) -> None:
        """A reply with no counts, as some gateways send."""
        key = message.id or row.uuid or ""
        if key not in self._by_id and message.content:
            self.uncounted[key] = seconds(row)
            thread.awaits_reply, thread.unlogged_at = False, seconds(row)

    def _late_retry(self, row: Row, thread: Thread) -> None:
        """Older clients write the row of a failed attempt after the reply to the one that worked."""
        call = next((call for call in reversed(self.calls) if call.thread == thread.name), None)
        if call and seconds(row) <= call.at:
            thread.retried_at = 0
            if not call.marks & marks.REQUEST_LOGGED:
                call.started = max(call.started, seconds(row))
                call.marks |= marks.RETRIED

    def _earlier_use(self, key: str, row: Row, thread: Thread) -> Call | None:
        """Some relays give every reply one id. Their calls are told apart by their first row, whose id a copy keeps."""
        if key not in self.reused_ids:
            self.reused_ids.add(key)
            self._by_id[key].id += f"{ID_SUFFIX}{thread.first_row}"
        if seconds(row) > self._by_id[key].at:
            return None
        uses = (call for call in self.calls if call.id.startswith(key + ID_SUFFIX) and call.at <= seconds(row))
        return max(uses, key=lambda call: call.at, default=None)

    def _sidechain(self, row: Row) -> Thread:
        name = row.agentId
        if not name:  # clients 1.0.x interleave subagents, and only parent links tell them apart
            name = self.sidechain_of_row.get(row.parentUuid or "") or row.uuid or "sidechain"
            self.sidechain_of_row[row.uuid or "-"] = name
        return self.sidechains.get(name) or self.sidechains.setdefault(name, Thread(name))

    def _assistant(self, row: Row, message: Message, thread: Thread, line: bytes, offset: int) -> None:
        usage = message.usage
        if message.model == "<synthetic>":
            on_synthetic(row, message, thread)
            return
        if usage is None:
            if message.content is None:
                self.unreadable.append(offset)
            elif not row.isApiErrorMessage:
                self._uncounted(row, message, thread)
            return
        total = (
            (usage.input_tokens or 0)
            + (usage.cache_creation_input_tokens or 0)
            + (usage.cache_read_input_tokens or 0)
            + (usage.output_tokens or 0)
        )
        if not total:
            if usage.input_tokens is None and usage.output_tokens is None:
                self.unreadable.append(offset)
            elif thread.marks & marks.COMPACTED:  # the rows that it kept come again, with their counts zeroed
                thread.marks |= 0 if thread.summarised else marks.TRIMMED
                thread.awaits_reply = False
            else:
                self._uncounted(row, message, thread)
            return
        key = message.id or row.uuid or f"unnamed-{row.timestamp}-{total}"
        call = self._by_id.get(key)
        if call is not None and thread.awaits_reply and _is_another_call(call, row, usage):
            call = self._earlier_use(key, row, thread)
        if call is None:
            name = f"{key}{ID_SUFFIX}{row.uuid or seconds(row)}" if key in self.reused_ids else key
            call = self._by_id[key] = begin_call(name, row, message, thread)
            if self.uncounted:
                self.uncounted.pop(key, None)
            if not thread.name:
                self.last_call_offset = offset
            call.set_full_usage(usage)
            thread.ttl = call.ttl
            if not self.calls:
                origin = decode_origin(line)
                self.first_session_id, self.folder = origin.sessionId, origin.cwd
            self.calls.append(call)
            self._call_line = line
        elif total > call.input + call.write + call.read + call.output:
            call.set_full_usage(usage)
        if message.stop_reason is not None and call.marks & marks.UNFINISHED:
            call.marks ^= marks.UNFINISHED
        if message.diagnostics and message.diagnostics.cache_miss_reason:
            call.server_reason = message.diagnostics.cache_miss_reason.type or ""
        if type(message.content) is list:
            for block in message.content:
                thread.blocks += 1
                if block.type == "tool_use":
                    on_tool_use(block, thread)


def _is_another_call(call: Call, row: Row, usage: Usage) -> bool:
    """The rows of one call agree on what was sent, unless it made several passes or the first had no counts."""
    sent = (usage.input_tokens or 0) + (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    is_comparable = sent and call.context and row.timestamp and len(usage.iterations or ()) < 2 and not call.side_passes
    return bool(is_comparable) and sent != call.context
