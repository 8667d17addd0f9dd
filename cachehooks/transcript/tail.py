"""The two ends of a transcript, at a cost that does not grow with its size."""

from __future__ import annotations

import contextlib
import os
from math import inf
from typing import BinaryIO, NamedTuple

from cachehooks.system.files import stamp
from cachehooks.system.json_text import parse_object
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, main_thread
from cachehooks.transcript.clearable import read_result
from cachehooks.transcript.lines import line_start, lines_backwards, open_transcript
from cachehooks.transcript.rows import Row
from cachehooks.transcript.scan import Scan
from cachehooks.transcript.sizes import bytes_per_token
from cachehooks.transcript.thread import Thread

FIRST_WINDOW_BYTES = 32 * 1024
LONGEST_SENT_BYTES = 2**20  # the client puts anything longer in a file
LAST_CALL_WITHIN_BYTES = 64 * 2**20
CONTEXT_WITHIN_BYTES = 4 * 2**20  # how far to look for the first call, the turn's start and the title


class Tail(NamedTuple):
    calls: list[Call]  # the latest of the main thread
    since: Thread  # what came after the last of them
    first: Call | None
    size: int
    session_id: str = ""
    folder: str = ""
    first_session_id: str = ""
    unsent_tokens: int = 0  # an estimate, for what was added after the last call
    is_damaged: bool = False  # a line after the last call is unreadable
    cut_off_at: float = 0  # when the file was last written, if its last line is unfinished


def read_tail(path: str, whole_turn: bool = False, end: float = inf) -> Tail:
    """As if the file stopped at `end`. A missing or unreadable file gives a tail with no calls."""
    try:
        with open(path, "rb", buffering=FIRST_WINDOW_BYTES) as file:
            last, head = _scan_end(file, whole_turn, end), _scan_head(file)
            unsent = _unsent_bytes(file, last)
    except (OSError, ValueError):
        return Tail([], Thread(), None, 0)
    first = next(iter(main_thread(head.calls)), None)
    calls, folder = main_thread(last.calls), head.folder or last.folder
    tail = Tail(calls, last.main, first, last.offset, last.session_id, folder, head.first_session_id)
    is_damaged = any(offset > last.last_call_offset for offset in last.unreadable)
    tail = tail._replace(unsent_tokens=int(unsent / bytes_per_token(calls[-1].model)) if calls else 0)
    return tail._replace(is_damaged=is_damaged, cut_off_at=stamp(path)[1] / 1e9 if last.unfinished else 0)


def calls_since(path: str, moment: float) -> list[Call]:
    """The main thread's calls from then on, with the one before them."""
    with contextlib.suppress(OSError), open_transcript(path) as file:
        size, window = os.fstat(file.fileno()).st_size, CONTEXT_WITHIN_BYTES // 4
        while True:
            scan = Scan(offset=line_start(file, max(0, size - window)))
            scan.read(file)
            calls = main_thread(scan.calls)
            if (len(calls) > 1 and calls[1].started < moment) or window >= min(size, LAST_CALL_WITHIN_BYTES):
                return calls[max(0, sum(call.started < moment for call in calls) - 1) :]
            window *= 4
    return []


def _scan_end(file: BinaryIO, whole_turn: bool, end: float) -> Scan:
    size, window = int(min(end, os.fstat(file.fileno()).st_size)), FIRST_WINDOW_BYTES
    while True:
        begin = line_start(file, max(0, size - window))
        scan = Scan(offset=begin)
        scan.read(file, end)
        calls = main_thread(scan.calls)
        # The window may cut into its first call, so that one's start time is not to be trusted.
        enough = len(calls) > 1 and bool(calls[-1].ttl or not calls[-1].cached)
        if enough and whole_turn and window < CONTEXT_WITHIN_BYTES:
            enough = any(call.marks & marks.PROMPT for call in calls[2:])
        if enough or begin == 0 or window >= LAST_CALL_WITHIN_BYTES:
            if begin and len(calls) > 1:
                scan.calls.remove(calls[0])
            return scan
        window *= 4


def _unsent_bytes(file: BinaryIO, last: Scan) -> int:
    """Of a turn that was cut short. A prompt with no reply of any kind may have been taken back."""
    if not last.main.marks & (marks.TOOL_RESULT | marks.PROMPT):
        return 0
    lengths: list[int] = []

    def measure(row: Row, thread: Thread, offset: int, line: bytes) -> None:
        content = row.message.content if row.type == "user" and row.message and not thread.name else None
        if isinstance(content, list):
            lengths.extend(read_result(block, "")[0] for block in content if block.type == "tool_result")
        elif content and not last.main.awaits_reply:
            lengths.append(len(content))

    Scan(offset=last.last_call_offset).read(file, last.offset, measure)
    return sum(length for length in lengths if length < LONGEST_SENT_BYTES)


def _scan_head(file: BinaryIO) -> Scan:
    scan, reached = Scan(), -1
    while not main_thread(scan.calls) and reached < scan.offset < CONTEXT_WITHIN_BYTES:
        reached = scan.offset
        scan.read(file, until=reached + 4096)
    return scan


def read_branch(path: str) -> str:
    """The git branch of the latest row. Like the title, it is read when shown."""
    with contextlib.suppress(OSError):
        for _, line in lines_backwards(path, b'"gitBranch"', CONTEXT_WITHIN_BYTES):
            if isinstance(branch := (parse_object(line) or {}).get("gitBranch"), str):
                return "" if branch == "HEAD" else branch  # HEAD is also what the client writes outside a repository
    return ""


def read_title(path: str) -> str:
    """The session's title. It is conversation text, so it is read when shown and never stored."""
    generated = ""
    try:
        for _, line in lines_backwards(path, b'-title"', CONTEXT_WITHIN_BYTES):
            row = parse_object(line) or {}
            if row.get("type") == "custom-title" and row.get("customTitle"):
                return str(row["customTitle"])
            if row.get("type") == "ai-title":
                generated = generated or str(row.get("aiTitle") or "")
    except OSError:
        return ""
    return generated
