"""Finds the transcript behind a fork. The client copies the calls, names no parent, and leaves the request rows."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from functools import cached_property

from cachehooks.system.files import stamp
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import ID_SUFFIX, Call
from cachehooks.transcript.find import changed_at, session_id_of, sessions_in
from cachehooks.transcript.lines import lines_backwards
from cachehooks.transcript.requests import RequestLog
from cachehooks.transcript.tail import read_tail

MOST_NEIGHBOURS = 200
SEARCHED_BYTES = 256 * 2**20
SLACK_SECONDS = 60
Seniority = tuple[bool, bool, float, str]


def seniority(path: str, first: Call, first_session_id: str, last: Call) -> Seniority:
    """Of files that share calls, the original logged their requests, or has their session id, or ended sooner."""
    is_renamed = first_session_id != session_id_of(path, first_session_id)
    return not first.marks & marks.REQUEST_LOGGED, is_renamed, last.at, path


def _neighbours(path: str, since: float) -> list[str]:
    """The other sessions in the folder that were written to at or after that time, the nearest first."""
    changed = sorted((changed_at(other), other) for other in sessions_in(os.path.dirname(path)) if other != path)
    return [other for at, other in changed if at >= since - SLACK_SECONDS][:MOST_NEIGHBOURS]


def _holds(path: str, call: Call) -> bool:
    needle = f'"{call.id.rpartition(ID_SUFFIX)[2]}"'.encode()
    with contextlib.suppress(OSError):
        return any(b'"usage"' in line for _, line in lines_backwards(path, needle, SEARCHED_BYTES))
    return False


def _seniority_of(path: str) -> Seniority:
    tail = read_tail(path)
    if not (tail.first and tail.calls):
        return True, True, float("inf"), path
    return seniority(path, tail.first, tail.first_session_id, tail.calls[-1])


class Lineage:
    """A transcript and those that it may have been copied from. Unless they are given, its folder is searched."""

    def __init__(self, path: str, elders: Sequence[str] | None = None) -> None:
        self.path, self._given = path, elders
        self._logs: dict[str, RequestLog] = {}

    @cached_property
    def _elders(self) -> Sequence[str]:
        if self._given is not None:
            return self._given
        first, room, relatives = read_tail(self.path).first, SEARCHED_BYTES, []
        for other in _neighbours(self.path, first.at) if first else ():
            if room > 0 and first and _holds(other, first):
                relatives.append(other)
            room -= stamp(other)[0]
        ranked = sorted([self.path, *relatives], key=_seniority_of)
        return ranked[: ranked.index(self.path)]

    def origin(self, call: Call) -> str:
        """The transcript in which the call was made."""
        if call.marks & marks.REQUEST_LOGGED or call.thread:
            return self.path
        return next((elder for elder in self._elders if _holds(elder, call)), self.path)

    def requests(self, call: Call) -> RequestLog:
        path = self.origin(call)
        if path not in self._logs:
            self._logs[path] = RequestLog(path)
        return self._logs[path]

    def forks_between(self, previous: Call, call: Call) -> bool:
        return self.origin(previous) != self.origin(call)


def parent_of_unwritten_fork(path: str, context_tokens: int, last_response_at: float) -> str:
    """A fork has no file until its first prompt, so this goes by the size and time that the client reports."""
    matches = []
    for other in _neighbours(path, last_response_at):
        for call in read_tail(other).calls[-1:]:
            if context_tokens in (call.context + call.output, call.context):
                if abs(call.at - last_response_at) < 2:
                    return other
                matches.append((abs(call.at - last_response_at), other))
    return min(matches)[1] if matches else ""
