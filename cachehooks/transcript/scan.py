"""The one reader: folds rows into calls, and can go on where it stopped."""

from __future__ import annotations

from collections.abc import Callable
from typing import BinaryIO

import msgspec
from msgspec import Struct

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.transcript.lines import lines_of
from cachehooks.transcript.rows import (
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    Block,
    Message,
    Row,
    decode_origin,
    decode_row,
    salvage_row,
)

REQUESTED_TTL = {"5m": TTL_5M, "1h": TTL_1H}
ATTACHMENT_MARKS = {"prompt_snapshot": marks.PROMPT_SNAPSHOT, "deferred_tools_delta": marks.DEFERRED_TOOLS}
RESUME_HOOKS = ("SessionStart:resume", "SessionStart:fork")
INTERRUPTED = "[Request interrupted"
NO_REQUEST_FOLLOWS = ("<command-name>", "<local-command-", "<bash-", INTERRUPTED)
LATEST_TIME = 32_503_680_000  # the year 3000; local time is not defined much further on every system


class Thread(Struct, array_like=True):
    """What has happened in one conversation since its last call."""

    name: str = ""
    marks: int = marks.FIRST
    blocks: int = 0
    ttl: int = 0
    user_at: float = 0
    awaits_reply: bool = False
    open_tools: int = 0  # asked for and not yet answered
    request: str = ""
    request_at: float = 0
    unlogged_at: float = 0  # a request that left no call may have been sent then
    closed_at: float = 0
    opened_at: float = 0
    searched_tools: bool = False
    size_after_compaction: int = 0
    recent_rows: list[str] = []


RowListener = Callable[[Row, Thread, int, int], None]  # with the line's offset and length


class Scan(Struct, array_like=True, dict=True):
    calls: list[Call] = []
    main: Thread = msgspec.field(default_factory=Thread)
    sidechains: dict[str, Thread] = {}
    sidechain_of_row: dict[str, str] = {}
    offset: int = 0  # the first byte not yet read
    unreadable: list[int] = []  # offsets of lines
    unfinished: bool = False  # the last line is cut off
    folder: str = ""
    first_session_id: str = ""
    session_id: str = ""

    def read(self, file: BinaryIO, until: float = float("inf"), listener: RowListener | None = None) -> None:
        """Takes in the lines that start from `offset` and before `until`."""
        self._by_id = {call.id: call for call in self.calls}
        self._call_line, self.unfinished = b"", False
        file.seek(self.offset)
        offset, main = self.offset, self.main
        for line in lines_of(file):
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
                    _user(row, row.message, thread)
            elif kind == "progress":
                if row.data and row.data.hookName in RESUME_HOOKS:
                    _resumed(row, thread)
            else:
                _event(row, thread)
            if row.uuid:
                thread.recent_rows.append(row.uuid)
            if listener:
                listener(row, thread, offset, len(line))
            offset += len(line)
            if offset >= until:
                break
        self.offset = offset
        if self._call_line:
            self.session_id = decode_origin(self._call_line).sessionId
        self._by_id, self._call_line = {}, b""

    def _salvage(self, line: bytes, offset: int) -> Row:
        row = salvage_row(line) if len(line) < MAX_LINE_BYTES else None
        if row is None and line.removeprefix(b"\xef\xbb\xbf").strip():
            if line.endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                self.unreadable.append(offset)
            else:
                self.unfinished = True
        return row or Row("unreadable")

    def _sidechain(self, row: Row) -> Thread:
        name = row.agentId
        if not name:  # clients 1.0.x interleave subagents, and only parent links tell them apart
            name = self.sidechain_of_row.get(row.parentUuid or "") or row.uuid or "sidechain"
            self.sidechain_of_row[row.uuid or "-"] = name
        return self.sidechains.get(name) or self.sidechains.setdefault(name, Thread(name))

    def _assistant(self, row: Row, message: Message, thread: Thread, line: bytes, offset: int) -> None:
        usage = message.usage
        if message.model == "<synthetic>":
            _synthetic(row, message, thread)
            return
        if usage is None:
            if message.content is None:
                self.unreadable.append(offset)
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
            elif thread.marks & marks.COMPACTED:  # a trim appends the old rows again with their counts zeroed
                thread.marks |= marks.TRIMMED
                thread.awaits_reply = False
            return
        key = message.id or row.uuid or f"unnamed-{row.timestamp}-{total}"
        call = self._by_id.get(key)
        if call is None:
            call = self._by_id[key] = _begin_call(key, row, message, thread)
            call.set_full_usage(usage)
            thread.ttl = call.ttl
            if not self.calls:
                origin = decode_origin(line)
                self.first_session_id, self.folder = origin.sessionId, origin.cwd
            self.calls.append(call)
            self._call_line = line
        elif total > call.input + call.write + call.read + call.output:
            call.set_full_usage(usage)
        if message.stop_reason is not None:
            call.marks &= ~marks.UNFINISHED
        if message.diagnostics and message.diagnostics.cache_miss_reason:
            call.server_reason = message.diagnostics.cache_miss_reason.type or ""
        if type(message.content) is list:
            for block in message.content:
                thread.blocks += 1
                if block.type == "tool_use":
                    _tool_use(block, thread)


def _seconds(row: Row) -> float:
    seconds = row.timestamp.timestamp() if row.timestamp else 0
    return seconds if 0 < seconds < LATEST_TIME else 0


def _begin_call(key: str, row: Row, message: Message, thread: Thread) -> Call:
    at, started, bits = _seconds(row), thread.user_at, thread.marks | marks.UNFINISHED
    if row.entrypoint and row.entrypoint.startswith("sdk"):
        bits |= marks.UNATTENDED
    if thread.request_at and row.requestRef in (thread.request, None):
        started = thread.request_at
        bits |= marks.REQUEST_LOGGED
    if not started or 0 < at < started:
        started = at
    ttl = REQUESTED_TTL.get(row.promptCacheRequested or "", thread.ttl)
    model, version = message.model or "unknown", row.version or ""
    call = Call(
        key, model, at or started, started, bits, thread.name, version, thread.blocks, row.requestRef or "", ttl=ttl
    )
    if thread.closed_at or thread.opened_at:
        call.closed_at, call.opened_at = thread.closed_at, thread.opened_at
        thread.closed_at = thread.opened_at = 0
    thread.marks = thread.blocks = thread.open_tools = 0
    thread.user_at = thread.request_at = thread.unlogged_at = 0
    thread.awaits_reply = False
    thread.recent_rows = []
    return call


def _tool_use(block: Block, thread: Thread) -> None:
    thread.open_tools += 1
    if block.name == "Skill":
        thread.marks |= marks.SKILL
    elif block.name == "ToolSearch" and not thread.searched_tools:
        thread.searched_tools = True
        thread.marks |= marks.FIRST_TOOL_SEARCH


def _synthetic(row: Row, message: Message, thread: Thread) -> None:
    thread.marks |= marks.SYNTHETIC
    if not row.isApiErrorMessage and _opening(message).startswith("No response requested"):
        thread.marks |= marks.RESUMED
    thread.awaits_reply = False
    thread.request_at = 0  # a refused request does not touch the cache


def _opening(message: Message) -> str:
    """The first characters of a message's text."""
    content = message.content
    if isinstance(content, list) and content:
        return bytes(memoryview(content[0].text)[1:40]).decode(errors="replace")
    return content[:40] if isinstance(content, str) else ""


def _user(row: Row, message: Message, thread: Thread) -> None:
    at = _seconds(row)
    if at > thread.user_at:
        thread.user_at = at
    content = message.content
    if type(content) is list and content:
        thread.blocks += len(content)
        if content[0].type == "tool_result":
            thread.marks |= marks.TOOL_RESULT
            thread.open_tools -= len(content)
            thread.awaits_reply = True
            return
    else:
        thread.blocks += 1
    if row.isMeta or row.isCompactSummary:
        return
    opening, thread.open_tools = _opening(message), 0
    thread.awaits_reply = not opening.startswith(NO_REQUEST_FOLLOWS)
    if opening.startswith(INTERRUPTED):
        thread.unlogged_at, thread.request_at = max(thread.unlogged_at, thread.request_at), 0
    elif opening.startswith("<command-name>/exit<"):
        thread.marks |= marks.RESUMED
        _closed(at, thread)
    elif opening.startswith("<command-message>"):
        thread.marks |= marks.SKILL
    if thread.awaits_reply and not opening.startswith("<task-notification>"):
        thread.marks |= marks.PROMPT
        if row.parentUuid and thread.recent_rows and row.parentUuid not in reversed(thread.recent_rows):
            thread.marks |= marks.REWOUND


def _closed(at: float, thread: Thread) -> None:
    thread.closed_at = thread.closed_at or max(1, at)


def _resumed(row: Row, thread: Thread) -> None:
    thread.marks |= marks.RESUMED
    thread.opened_at = _seconds(row)


def _event(row: Row, thread: Thread) -> None:
    if row.attachment:
        thread.marks |= ATTACHMENT_MARKS.get(row.attachment.type or "", 0)
        if row.attachment.hookName in RESUME_HOOKS:
            _resumed(row, thread)
    elif row.type == "cost-state":  # written as the client leaves a session; it has no time of its own
        _closed((row.startTime + row.totalDuration) / 1000, thread)
    elif row.type == "api-request":
        thread.request, thread.request_at = row.id or "", _seconds(row)
        if not row.base:
            thread.marks |= marks.RESTARTED
    elif row.subtype == "compact_boundary":
        thread.marks = thread.marks & ~marks.TRIMMED | marks.COMPACTED
        thread.size_after_compaction = (row.compactMetadata and row.compactMetadata.postTokens) or 0
    elif row.subtype == "microcompact_boundary":
        thread.marks |= marks.PRUNED
    elif row.subtype == "away_summary":
        thread.unlogged_at = _seconds(row)
